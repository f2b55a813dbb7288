//! The options that `vxc` and `vx-explore` share.

use std::num::NonZeroUsize;

use clap::Args;

use crate::{Config, Pipeline, Request};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Building")]
pub struct BuildOptions {
    /// How hard to optimise, from -O0 to -O3
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    pub opt_level: u8,

    /// Use this many threads; the result is the same for any number [default: all cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// An LLVM CPU name, or `native` [default: `native` for a run, else a portable baseline]
    #[arg(long, value_name = "NAME")]
    pub cpu: Option<String>,

    /// Check the IR after every pass
    #[arg(long)]
    pub verify_each: bool,
}

impl BuildOptions {
    /// A request to run the whole pipeline and watch nothing.
    pub fn request(&self) -> Request {
        let (opt_level, cpu) = (self.opt_level, self.cpu.clone());
        let config =
            Config { opt_level, cpu, triple: None, check_all: false, export_public: false };
        let request = Request::new(Pipeline::at_level(opt_level), config);
        Request { jobs: self.jobs, verify_each: self.verify_each, ..request }
    }
}
