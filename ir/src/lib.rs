//! The intermediate representations of the Vx compiler.
