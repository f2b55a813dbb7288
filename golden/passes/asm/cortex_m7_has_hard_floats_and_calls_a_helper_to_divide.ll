; after llvm-opt --target=cortex-m7
define double @"main::scale"(double %0, double %1) nounwind {
  %3 = fmul double %0, %1
  ret double %3
}

define i64 @"main::share"(i64 %0, i64 %1) nounwind {
  %3 = udiv i64 %0, %1
  ret i64 %3
}
