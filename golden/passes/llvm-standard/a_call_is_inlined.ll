; after llvm (LLVM) -O3
define internal i32 @twice(i32 %0) {
  %2 = add i32 %0, %0
  ret i32 %2
}

define hidden i32 @"main::next"(i32 %0) {
  %2 = call i32 @twice(i32 %0)
  ret i32 %2
}
