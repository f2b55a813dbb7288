; after llvm-inline
define hidden void @"main::clear"(ptr %0) {
  br label %2

2:
  %3 = phi i64 [ 0, %1 ], [ %5, %2 ]
  %4 = getelementptr inbounds i32, ptr %0, i64 %3
  store i32 0, ptr %4, align 4
  %5 = add i64 %3, 1
  %6 = icmp eq i64 %5, 1000
  br i1 %6, label %7, label %2

7:
  ret void
}
