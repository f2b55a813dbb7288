//! Says why a run stopped, in terms of the user's own source.

use indexmap::IndexSet;

use super::End;
use super::code::Halt;
use super::machine::Machine;
use super::memory::{Access, Allocation, Kind, Misuse, Problem};
use crate::diagnostic::counted;
use crate::{Code, Diagnostic, Span};

/// A pointer below this is taken for a field or element of a null pointer.
const NULL_PAGE: u64 = 4096;

/// How many of the places that leaked are shown.
const MAX_LEAK_SITES: usize = 4;

impl Machine<'_> {
    /// The innermost place in the running calls that is not in the library. A fault in there is
    /// nearly always its caller's.
    pub fn user_span(&self) -> Span {
        let entry = self.routines.solver.decls.functions[self.entry].span;
        let mut spans = self.backtrace();
        let innermost = || self.backtrace().next().unwrap_or(entry);
        spans.find(|&span| self.is_users(span)).unwrap_or_else(innermost)
    }

    fn is_users(&self, span: Span) -> bool {
        !self.interpreter.subject.library_files.contains(&span.file)
    }

    pub fn explain(&self, halt: Halt) -> End {
        let undefined = |what| self.here(Code::Undefined, format!("undefined behaviour: {what}"));
        match halt {
            Halt::Exit(status) => End::Exited(status),
            Halt::Abort => End::Aborted,
            Halt::StackOverflow => End::StackOverflow,
            Halt::Refused | Halt::Overflow | Halt::TooManyCalls | Halt::TooManyLoopPasses => {
                End::Refused
            }
            Halt::Misuse(Misuse { problem: Problem::NoAllocation, pointer, .. })
                if pointer.0 >= NULL_PAGE && self.routines.solver.decls.target.is_firmware() =>
            {
                self.explain(Halt::Unsupported("an access to a fixed address".into()))
            }
            Halt::Misuse(misuse) => End::Fault(self.misuse(misuse)),
            Halt::Leak => End::Fault(self.leak()),
            Halt::Unset => {
                End::Fault(self.here(Code::Uninitialised, "use of an uninitialised value".into()))
            }
            Halt::Trap(trap) => End::Fault(undefined(format!("{trap}, with no check before it"))),
            Halt::Undefined(what) => End::Fault(undefined(what.to_string())),
            Halt::Unsupported(what) => End::CannotInterpret(
                self.here(Code::CannotInterpret, format!("{what} cannot be interpreted")),
            ),
            Halt::OutOfSteps => {
                let steps = counted(self.max_steps as usize, "step");
                let headline = format!("the program did not end within {steps}");
                End::OutOfSteps(self.here(Code::PastLimit, headline).label("it had got to here"))
            }
        }
    }

    fn here(&self, code: Code, headline: String) -> Diagnostic {
        let diagnostic = Diagnostic::new(code, self.user_span(), headline);
        match self.backtrace().next().filter(|&innermost| innermost != diagnostic.span) {
            Some(innermost) => {
                let at = self.interpreter.sources.position(innermost);
                diagnostic.note(format!("this happened in the library, at {}:{}", at.path, at.line))
            }
            None => diagnostic,
        }
    }

    fn misuse(&self, Misuse { problem, access, pointer, size }: Misuse) -> Diagnostic {
        let allocation = self.memory.allocation(pointer);
        let is_variable = allocation.is_some_and(|it| matches!(it.kind, Kind::Variable { .. }));
        let of = if access == Access::Write { "to" } else { "of" };
        let (code, headline) = match (problem, access) {
            (Problem::NoAllocation | Problem::Forbidden, Access::Free) => {
                (Code::BadFree, "free of a pointer that is not the start of a heap block".into())
            }
            (Problem::NoAllocation, _) => {
                let kind = if pointer.0 < NULL_PAGE { "null" } else { "made-up" };
                (Code::NullPointer, format!("{access} through a {kind} pointer"))
            }
            (Problem::Freed, _) if is_variable => (
                Code::UseAfterFree,
                format!("{access} {of} a variable whose function has returned"),
            ),
            (Problem::Freed, Access::Free) => (Code::BadFree, "this memory is freed twice".into()),
            (Problem::Freed, _) => (Code::UseAfterFree, format!("{access} {of} freed memory")),
            (Problem::OutOfBounds, _) => (Code::OutOfBounds, format!("{access} out of bounds")),
            (Problem::Unset, _) => (Code::Uninitialised, "read of uninitialised memory".into()),
            (Problem::Forbidden, Access::Call) => {
                (Code::Undefined, "undefined behaviour: a call of what is not a function".into())
            }
            (Problem::Forbidden, _) => (Code::WriteToConstant, "write to a constant".into()),
        };
        let mut diagnostic = self.here(code, headline);
        let Some(allocation) = allocation else { return diagnostic };
        if let Problem::OutOfBounds | Problem::Unset = problem {
            let (bytes, whole) = (counted(size, "byte"), counted(allocation.size, "byte"));
            let offset = pointer.offset();
            diagnostic = diagnostic.label(format!("{bytes} at offset {offset}, in {whole}"));
        }
        let made = if is_variable { "the variable is here" } else { "allocated here" };
        for (span, label) in [(allocation.made_at, made), (allocation.freed_at, "freed here")] {
            if let Some(span) = span.filter(|&span| self.is_users(span)) {
                diagnostic = diagnostic.secondary(span, label);
            }
        }
        diagnostic
    }

    fn leak(&self) -> Diagnostic {
        let blocks: Vec<&Allocation> = self.memory.heap_blocks().collect();
        let bytes = counted(blocks.iter().map(|block| block.size).sum(), "byte");
        let headline = format!("memory leak: {bytes} in {}", counted(blocks.len(), "block"));
        let sites: IndexSet<Span> = blocks.iter().filter_map(|block| block.made_at).collect();
        let label = "allocated here, and never freed";
        let first = Diagnostic::new(Code::Leak, sites[0], headline).label(label);
        let others = sites.into_iter().take(MAX_LEAK_SITES).skip(1);
        others.fold(first, |diagnostic, site| diagnostic.secondary(site, label))
    }
}
