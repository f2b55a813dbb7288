//! The passes of the Vx compiler, from source text to an optimised control-flow graph.
