//! Runs a pipeline over one program.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use vx_ir::cfg::Rvalue;
use vx_ir::decls::{Decls, FnId, MissingLang};
use vx_ir::print::Filter;
use vx_ir::remark::Remark;
use vx_ir::{Diagnostic, Sources};
use vx_passes::pass::Cx;

use crate::{Action, Config, Ir, Pipeline, Snapshot, Step, back, front, resume};

/// Passes recurse over expressions, and the parser allows very deep ones. Only the part of a stack
/// that is used takes memory.
const STACK_BYTES: usize = 1 << 30;

pub(crate) const MAX_THREADS: usize = 256;

/// What to run, and what to watch. Watching changes no result, and costs nothing when off.
#[derive(Clone)]
pub struct Request {
    pub pipeline: Pipeline,
    pub config: Config,
    /// How many of the pipeline's steps are already done: the input is the dump of that state.
    pub start: usize,
    /// How many of the pipeline's steps are done at the end.
    pub steps: usize,
    /// The states that the watcher gets. State 0 is the source, and state `n` follows step `n - 1`.
    pub watched: Vec<usize>,
    /// The steps whose remarks are wanted.
    pub remarked: Vec<usize>,
    /// What is printed of the back end's states, and which functions the remarks are about.
    pub filter: Filter,
    /// Whether the back end's states know where their lines came from: see [`Snapshot::listing`].
    /// It takes the place of `-g`, and changes nothing else that is built.
    pub follows: bool,
    pub verify_each: bool,
    pub timed: bool,
    /// For whoever reports the outcome: whether to write JSON too, and to which file if to one.
    pub diagnostics_json: Option<Option<PathBuf>>,
    pub jobs: Option<NonZeroUsize>,
    /// The options that a dump records.
    pub options: Vec<String>,
    /// The passes that those options stand for, before any were run out of turn.
    pub planned: Vec<&'static str>,
}

/// Is given each watched state, in order, as soon as it exists.
pub type Watcher<'a> = dyn FnMut(usize, Snapshot) + Send + 'a;

pub struct Outcome {
    pub sources: Sources,
    /// In the order of their positions.
    pub diagnostics: Vec<Diagnostic>,
    /// For each step, the time that all threads spent in it. Zero unless the request is timed.
    pub times: Vec<Duration>,
    /// For each step, the sums of what it counted. Empty unless the request is timed.
    pub counters: Vec<BTreeMap<&'static str, usize>>,
    /// In the order of their steps, and then of their functions.
    pub remarks: Vec<Remarked>,
    pub result: Result<Built, Failure>,
}

/// A remark, with the step that made it and the function that it is about, as a dump names it.
#[derive(Clone, Debug)]
pub struct Remarked {
    pub step: usize,
    pub function: String,
    pub remark: Remark,
}

#[derive(Default)]
pub struct Built {
    /// One for each unit of the back end, if the whole pipeline ran.
    pub objects: Vec<Vec<u8>>,
    /// The kernels, if there are any and the back end ran.
    pub ptx: String,
    pub has_main: bool,
    /// Whether it stopped short of the back end, with `mlir!` blocks of the program's own.
    pub has_unread_mlir: bool,
    /// Whether it is firmware, or names a memory or a topology. What either reaches is checked only in
    /// instances.
    pub uses_devices: bool,
}

#[derive(Debug)]
pub enum Failure {
    /// The compilation could not start or go on, for this reason.
    Setup(String),
    /// The program has errors, and this step reported the first.
    Refused { step: usize },
    /// A fault of the compiler's own: a panic, or IR that does not verify.
    Bug { step: usize, pass: &'static str, message: String },
}

impl Failure {
    /// Says in which function a bug showed.
    pub(crate) fn inside(mut self, function: String) -> Failure {
        if let Failure::Bug { message, .. } = &mut self {
            *message = format!("in `{function}`, {message}");
        }
        self
    }
}

impl Request {
    pub fn new(pipeline: Pipeline, config: Config) -> Request {
        let (steps, watched, filter) = (pipeline.steps.len(), Vec::new(), Filter::default());
        Request {
            options: vec![config.level_option()],
            planned: pipeline.steps.iter().map(|step| step.pass.name).collect(),
            pipeline,
            config,
            start: 0,
            steps,
            watched,
            remarked: Vec::new(),
            filter,
            follows: false,
            verify_each: false,
            timed: false,
            diagnostics_json: None,
            jobs: None,
        }
    }
}

/// Compiles the program whose entry file is at `path`.
pub fn compile(path: &Path, request: &Request, watcher: &mut Watcher) -> Outcome {
    let shown = path.display().to_string();
    let text = vx_ir::source::read(path)
        .map_err(|why| format!("cannot read `{}`: {why}", shown.escape_debug()));
    finish(text.and_then(|text| start(shown, &text, request)), request, watcher)
}

/// The same for an entry file that is not on any disk.
pub(crate) fn compile_text(name: &str, text: &str, request: &Request) -> Outcome {
    finish(start(name.into(), text, request), request, &mut |_, _| {})
}

type Started = Result<(Cx, rayon::ThreadPool), String>;

fn finish(started: Started, request: &Request, watcher: &mut Watcher) -> Outcome {
    let runner = Runner::new(request);
    let (sources, mut diagnostics, result) = match started {
        Ok((mut cx, threads)) => {
            let result = threads.install(|| runner.run(&mut cx, watcher));
            (cx.sources, cx.diagnostics, result)
        }
        Err(reason) => (Sources::default(), Vec::new(), Err(Failure::Setup(reason))),
    };
    if diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.retain(|it| !it.code.is_lint());
    }
    vx_ir::diagnostic::sort(&mut diagnostics, &sources);
    let times =
        runner.nanoseconds.into_iter().map(|it| Duration::from_nanos(it.into_inner())).collect();
    let counters = runner.counters.into_iter().flat_map(Mutex::into_inner).collect();
    let mut remarks = runner.remarks.into_inner().expect("adding cannot panic");
    remarks.sort_by_key(|it| it.step);
    Outcome { sources, diagnostics, times, counters, remarks, result }
}

fn start(shown: String, text: &str, request: &Request) -> Started {
    request.pipeline.check()?;
    let mut sources = Sources::default();
    let entry = sources.add(shown, text);
    Ok((Cx::new(request.config.clone(), sources, entry), threads(request)?))
}

fn has_own_mlir(program: &vx_ir::cfg::Program) -> bool {
    let is_own = |id| !program.decls.is_library(program.decls.functions[id].module);
    let own = program.functions().filter(|&(id, _)| is_own(id));
    own.flat_map(|(_, body)| body.statements()).any(|it| matches!(it.value, Rvalue::Mlir(..)))
}

/// Threads with stacks deep enough for any expression.
pub(crate) fn threads(request: &Request) -> Result<rayon::ThreadPool, String> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(request.jobs.map_or(0, |jobs| jobs.get().min(MAX_THREADS)))
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|why| format!("cannot start the compiler's threads: {why}"))
}

/// What all threads share while a request runs.
pub(crate) struct Runner<'a> {
    pub request: &'a Request,
    nanoseconds: Vec<AtomicU64>,
    counters: Vec<Mutex<BTreeMap<&'static str, usize>>>,
    remarks: Mutex<Vec<Remarked>>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(request: &'a Request) -> Runner<'a> {
        let steps = request.pipeline.steps.iter();
        let nanoseconds = steps.clone().map(|_| 0.into()).collect();
        let counters = steps.map(|_| Mutex::default()).collect();
        Runner { request, nanoseconds, counters, remarks: Mutex::default() }
    }

    fn run(&self, cx: &mut Cx, watcher: &mut Watcher) -> Result<Built, Failure> {
        let Request { ref pipeline, start, steps: end, .. } = *self.request;
        let is_front = |step: &&Step| matches!(step.pass.run, Action::Front(_));
        let front_end = pipeline.steps[..end].iter().take_while(is_front).count();
        if start > front_end {
            return back::run(self, None, start..end, cx, watcher);
        }
        let input = resume::read(self.request, cx)?;
        let ir = front::run(self, input, start..front_end, cx, watcher)?;
        let built = match &ir {
            Ir::Cfg(it) if front_end < end => {
                back::run(self, Some(it), front_end..end, cx, watcher)
            }
            Ir::Cfg(it) => Ok(Built {
                has_main: it.decls.main.is_some(),
                has_unread_mlir: has_own_mlir(it),
                uses_devices: it.decls.lang.contains_key(&vx_ir::Lang::spawn)
                    || it.decls.target.is_firmware(),
                ..Built::default()
            }),
            _ => Ok(Built::default()),
        };
        // Nobody waits for this, and a process that is about to exit never finishes it.
        rayon::spawn(move || drop(ir));
        built
    }

    /// Runs one piece of a step's work. It counts the time, and makes a panic name the pass.
    pub(crate) fn work<T>(&self, step: usize, work: impl FnOnce() -> T) -> Result<T, Failure> {
        let start = self.request.timed.then(Instant::now);
        let result = catch_unwind(AssertUnwindSafe(work));
        if let Some(start) = start {
            self.nanoseconds[step].fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        }
        result.map_err(|panic| {
            if let Some(MissingLang(item)) = panic.downcast_ref() {
                return Failure::Setup(format!(
                    "this program's library lacks the `#[lang]` item `{item}`"
                ));
            }
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            self.bug(step, format!("it panicked: {}", text.unwrap_or("no message")))
        })
    }

    /// Moves what a step has just counted into its sums.
    pub(crate) fn tally(&self, step: usize, counts: &mut Vec<(&'static str, usize)>) {
        for (name, count) in counts.drain(..).filter(|_| self.request.timed) {
            *self.counters[step].lock().expect("adding cannot panic").entry(name).or_default() +=
                count;
        }
    }

    /// Where a step puts its remarks, if they are wanted.
    pub(crate) fn notebook<T>(&self, step: usize) -> Option<Vec<T>> {
        self.request.remarked.contains(&step).then(Vec::new)
    }

    pub(crate) fn keep_remark(&self, step: usize, decls: &Decls, function: FnId, remark: Remark) {
        if self.request.filter.shows(decls, function) {
            let remarked = Remarked { step, function: decls.show(function).to_string(), remark };
            self.remarks.lock().expect("adding cannot panic").push(remarked);
        }
    }

    pub(crate) fn bug(&self, step: usize, message: String) -> Failure {
        Failure::Bug { step, pass: self.request.pipeline.steps[step].pass.name, message }
    }
}
