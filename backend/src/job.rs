//! What the units of one program share.

use melior::Context;
use melior::ir::Location;
use vx_ir::decls::FnId;
use vx_ir::{Sources, Span, cfg};
use vx_passes::pass::Config;

use crate::partition::Partition;
use crate::symbols::Symbols;
use crate::target::Target;

/// A program to be turned into machine code. Units on any number of threads can share it.
pub struct Job<'a> {
    pub(crate) program: &'a cfg::Program,
    pub(crate) sources: &'a Sources,
    pub(crate) target: Target,
    pub(crate) symbols: Symbols,
    pub(crate) partition: Partition,
    /// Those of all the units.
    pub(crate) functions: Vec<FnId>,
    /// The PTX that the host's code carries.
    pub kernel_code: String,
    /// Whether [`Unit::listing`](crate::Unit::listing) is to know where its lines came from.
    pub follows: bool,
    debug_info: bool,
}

impl<'a> Job<'a> {
    /// Fails, with a message for the user, if `config` names a target or CPU that we do not know.
    pub fn new(
        program: &'a cfg::Program,
        sources: &'a Sources,
        config: &Config,
    ) -> Result<Job<'a>, String> {
        // Units have copies of one another's small functions, and cannot share repeated code.
        let partition = match config.prefers_size {
            true => Partition::whole(program),
            false => Partition::new(program, config.opt_level > 0),
        };
        Ok(Job {
            debug_info: config.debug_info,
            ..Job::of(program, sources, Target::new(config)?, partition)
        })
    }

    /// The job for the GPU's part of a program, which is one unit. Its object file is PTX.
    pub fn for_gpu(
        program: &'a cfg::Program,
        sources: &'a Sources,
        config: &Config,
    ) -> Result<Job<'a>, String> {
        let target = Target::gpu(config, program.decls.machine.oldest_chip())?;
        Ok(Job::of(program, sources, target, Partition::whole(program)))
    }

    fn of(
        program: &'a cfg::Program,
        sources: &'a Sources,
        target: Target,
        partition: Partition,
    ) -> Job<'a> {
        let functions = program.functions().map(|(function, _)| function).collect();
        let (symbols, kernel_code) = (Symbols::new(program, target.is_gpu), String::new());
        Job {
            program,
            sources,
            target,
            symbols,
            partition,
            functions,
            kernel_code,
            follows: false,
            debug_info: false,
        }
    }

    /// Following takes the locations for itself.
    pub(crate) fn has_debug_info(&self) -> bool {
        self.debug_info && !self.follows
    }

    pub(crate) fn location<'c>(&self, context: &'c Context, span: Span) -> Location<'c> {
        let at = self.sources.position(span);
        Location::new(context, at.path, at.line as usize, at.column as usize)
    }

    /// At least one.
    pub fn unit_count(&self) -> usize {
        self.partition.units.len()
    }
}
