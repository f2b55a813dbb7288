//! The passes of the Vx compiler that use MLIR and LLVM.
