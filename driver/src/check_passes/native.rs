//! The native run: comparing it, finding which pass of the back end is at fault, and finishing a
//! program that the interpreter could not.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;

use vx_backend::{Host, Intercepted, NativeEnd, Playback};
use vx_ir::interpret::STACK_OVERFLOW_MESSAGE;
use vx_ir::interpret::world::{self, Effect, Reply, World};

use super::behaviour::{Behaviour, Comparison, Difference, Ending, Reference};
use super::recording::{CALLS, ERRORS, Recording, Replay, STREAMS, as_output};
use super::{Input, Mismatch, Trace, emulated};
use crate::firmware::{self, Image};
use crate::{Built, Failure, Request, Role, compile};

/// Machine code that is ready to run.
pub(super) enum Native {
    Process(Intercepted),
    Firmware(Image),
}

impl Native {
    pub(super) fn load(built: &Built, request: &Request, input: &Input) -> Result<Native, Failure> {
        let loaded = match request.config.target.is_firmware() {
            true => {
                firmware::link(&built.objects, request, &Default::default()).map(Native::Firmware)
            }
            false => Intercepted::load(&built.objects, &input.args).map(Native::Process),
        };
        loaded.map_err(Failure::Setup)
    }
}

pub(super) fn compare(native: &Native, reference: &Reference) -> Result<Comparison, Failure> {
    let failure = |why| Failure::Setup(format!("cannot run the native program: {why}"));
    let behaviour = match native {
        Native::Process(it) => observe(it, reference).map_err(|why| why.to_string()),
        Native::Firmware(it) => observe_firmware(it, reference),
    };
    Ok(reference.compare(&behaviour.map_err(failure)?))
}

fn observe_firmware(image: &Image, reference: &Reference) -> Result<Behaviour, String> {
    let (replay, seconds) =
        (Replay::new(reference.recording.clone(), Default::default()), reference.time_allowance());
    let (end, replay) = emulated::run::<Replay<Vec<u8>>>(image, replay, Some(seconds))?;
    // A program may also give the status of an abort, and only the reference can tell which it did.
    let end = match (end, &reference.ending) {
        (NativeEnd::Aborted, Ending::Exited(status @ 134)) => NativeEnd::Exited(*status),
        (end, _) => end,
    };
    Ok(behaviour(replay.into_streams(), Ending::of_native(end, seconds), &firmware::FAULTS))
}

/// The streams are files, so that they are there however the child ends.
fn observe(native: &Intercepted, reference: &Reference) -> io::Result<Behaviour> {
    let files = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?].map(Arc::new);
    let (replay, seconds) =
        (Replay::new(reference.recording.clone(), files.clone()), reference.time_allowance());
    let end = native.run_apart(replay, [&files[0], &files[1]], seconds)?;

    let mut streams: [Vec<u8>; 3] = Default::default();
    for (file, stream) in files.iter().zip(&mut streams) {
        let mut file: &File = file;
        file.rewind().and_then(|()| file.read_to_end(stream))?;
    }
    Ok(behaviour(streams, Ending::of_native(end, seconds), &[STACK_OVERFLOW_MESSAGE]))
}

/// The runtime aborts after a crash too, with one of these `reports`.
fn behaviour(mut streams: [Vec<u8>; 3], mut ending: Ending, reports: &[&str]) -> Behaviour {
    let before_report = reports.iter().find_map(|it| streams[ERRORS].strip_suffix(it.as_bytes()));
    if let (Ending::Aborted, Some(own)) = (&ending, before_report) {
        ending = Ending::Crashed;
        streams[ERRORS] = own.to_vec();
    }
    Behaviour { streams, ending }
}

impl Trace<'_> {
    /// Only machine code can be run. So this builds the program without the back end's optional
    /// passes, and puts them back one by one. If it is wrong with none, the others are all suspect.
    pub(super) fn blame_back_end(
        &self,
        reference: &Reference,
        input: &Input,
        differences: Vec<Difference>,
    ) -> Result<Mismatch, Failure> {
        let last_cfg = self.states.last().expect("the program was built");
        let steps = &self.request.pipeline.steps;
        let (optional, required): (Vec<_>, Vec<_>) = (last_cfg.0..steps.len())
            .partition(|&step| steps[step].pass.role == Role::Optimisation);

        let suspects = required.iter().map(|&step| steps[step].pass.name).collect();
        let mut mismatch = Mismatch { suspects, differences, ..Mismatch::after(last_cfg) };
        for (kept, &next) in optional.iter().enumerate() {
            let mut request = Request { watched: vec![next], ..self.request.clone() };
            optional[kept..].iter().rev().for_each(|&step| _ = request.pipeline.steps.remove(step));
            (request.steps, request.filter.library) = (request.pipeline.steps.len(), true);
            let mut given = None;
            let built = compile(self.path, &request, &mut |_, state| given = Some(state)).result?;
            let native = Native::load(&built, &request, input)?;
            match compare(&native, reference)? {
                Comparison::Different(differences) => {
                    return Ok(Mismatch { differences, ..mismatch });
                }
                Comparison::Unknown(_) => mismatch.suspects.push(steps[next].pass.name),
                Comparison::Same => {
                    (mismatch.suspects, mismatch.step) = (vec![steps[next].pass.name], next);
                    mismatch.input = given.expect("the state before it was watched");
                }
            }
        }
        Ok(mismatch)
    }
}

/// A program that the interpreter left part way. The world has seen that part already.
pub struct Unfinished {
    native: Native,
    recording: Arc<Recording>,
}

impl Unfinished {
    pub(super) fn new(native: Native, recording: Arc<Recording>) -> Unfinished {
        Unfinished { native, recording }
    }

    /// Runs the program natively in this process, and gives its status. It has no effect until it
    /// is past the recording, so nothing happens twice. If it strays before then, `differs` is called.
    pub fn finish(self, host: Host, differs: fn(Difference) -> !) -> Result<i32, String> {
        let Unfinished { native, recording } = self;
        let world = CatchUp { recording, host, differs, replayed: 0, written: [0; 2] };
        Ok(match native {
            Native::Process(native) => native.run_here(world),
            Native::Firmware(image) => match emulated::run(&image, world, None)?.0 {
                NativeEnd::Exited(status) => status.into(),
                _ => 134,
            },
        })
    }
}

struct CatchUp {
    recording: Arc<Recording>,
    host: Host,
    differs: fn(Difference) -> !,
    replayed: usize,
    /// How much of each recorded output the native program has repeated.
    written: [usize; 2],
}

impl CatchUp {
    fn strayed(&self, stream: usize, agreed: usize, instead: &[u8]) -> ! {
        let recorded = &self.recording.streams[stream];
        let difference = Difference::in_stream(
            STREAMS[stream],
            recorded,
            &[&recorded[..agreed], instead].concat(),
        );
        (self.differs)(difference.expect("the caller saw a difference"))
    }
}

impl World for CatchUp {
    fn perform(&mut self, effect: &Effect) -> Option<Reply> {
        if let (Some((stream, bytes)), &Effect::Write { descriptor, .. }) =
            (as_output(effect), effect)
        {
            let expected = &self.recording.streams[stream][self.written[stream]..];
            let (old, new) = bytes.split_at(bytes.len().min(expected.len()));
            if !expected.starts_with(old) {
                self.strayed(stream, self.written[stream], old);
            }
            self.written[stream] += old.len();
            return world::write_all(&mut self.host, descriptor, new).map(|errno| {
                let result = if errno == 0 { bytes.len() as i64 } else { -1 };
                Reply { errno, ..result.into() }
            });
        }
        let Some((recorded, reply)) = self.recording.effects.get(self.replayed) else {
            return self.host.perform(effect);
        };
        if recorded != effect {
            let lines = self.recording.streams[CALLS].split_inclusive(|&byte| byte == b'\n');
            let agreed = lines.take(self.replayed).map(<[u8]>::len).sum();
            self.strayed(CALLS, agreed, format!("{effect}\n").as_bytes());
        }
        self.replayed += 1;
        Some(reply.clone())
    }
}

impl Playback for CatchUp {
    fn is_over(&self) -> bool {
        let mut outputs = self.recording.streams.iter().zip(self.written);
        self.replayed == self.recording.effects.len()
            && outputs.all(|(all, done)| all.len() == done)
    }
}
