//! The passes that read Cfg.
