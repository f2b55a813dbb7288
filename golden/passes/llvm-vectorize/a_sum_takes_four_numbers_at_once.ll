; after llvm-loops
define hidden i32 @"main::sum"(ptr %0) {
  br label %2

2:
  %3 = phi i64 [ 0, %1 ], [ %8, %2 ]
  %4 = phi i32 [ 0, %1 ], [ %7, %2 ]
  %5 = getelementptr inbounds i32, ptr %0, i64 %3
  %6 = load i32, ptr %5, align 4
  %7 = add i32 %4, %6
  %8 = add i64 %3, 1
  %9 = icmp eq i64 %8, 1024
  br i1 %9, label %10, label %2

10:
  ret i32 %7
}
