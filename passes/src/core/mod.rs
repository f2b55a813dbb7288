//! The passes that read Core.
