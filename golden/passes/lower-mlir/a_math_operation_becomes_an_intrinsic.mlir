// after mlir
llvm.func hidden @"main::ones"(%arg0: i32) -> i32 {
  %0 = func.call @mlir.9d42d861(%arg0) : (i32) -> i32
  llvm.return %0 : i32
}

func.func private @mlir.9d42d861(%arg0: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<internal>} {
  %0 = math.ctpop %arg0 : i32
  return %0 : i32
}
