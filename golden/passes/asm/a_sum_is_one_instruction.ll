; after llvm-opt
define hidden i32 @"main::next"(i32 %0) nounwind {
  %2 = add i32 %0, 1
  ret i32 %2
}
