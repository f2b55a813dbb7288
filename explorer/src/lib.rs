//! A terminal explorer for the passes of the Vx compiler.
