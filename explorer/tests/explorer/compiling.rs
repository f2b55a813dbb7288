//! The explorer over the real compiler.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use vx_explore::{News, Trace, Worker};
use vxc::{Action, BuildOptions, Request, Run};

use crate::support::{User, file_of};

const COUNT: &str = "fn main() -> i32 { let mut n = 0; while n < 3 { n += 1; } n }";

struct Session {
    user: User,
    worker: Worker,
    news: Receiver<News>,
}

fn request() -> Request {
    #[derive(clap::Parser)]
    struct Defaults {
        #[command(flatten)]
        build: BuildOptions,
    }
    <Defaults as clap::Parser>::parse_from(["vx-explore"])
        .build
        .request_from_source()
        .expect("the defaults are valid")
}

impl Session {
    fn new(source: &str, request: Request) -> Session {
        let (_folder, path) = file_of(source);
        let mut user = User::new(Trace::new("prog.vx".into(), &request.pipeline));
        user.resizes(200, 60);
        let (sender, news) = mpsc::channel();
        let worker = Worker::start(&path, request, move |news| _ = sender.send(news));
        Session { user, worker: worker.expect("the file is there"), news }
    }

    /// Types, and then waits for the compilation and for what is to be shown.
    fn types(&mut self, keys: &str) -> &mut User {
        let user = self.user.types(keys);
        while user.app.is_waiting() || user.app.trace().report.is_none() {
            self.worker.look_at(user.app.selected());
            user.app.learn(
                self.news.recv_timeout(Duration::from_secs(120)).expect("the worker answers"),
            );
        }
        user
    }
}

#[test]
fn a_program_is_followed_from_source_to_assembly() {
    let mut session = Session::new(COUNT, request());
    session.types("").sees(COUNT).types("d");
    for (pass, line) in
        [("imports", "no change"), ("while-loops", "-   while n < 3"), ("llvm", "+ define ")]
    {
        let step = request().pipeline.find(pass).expect("it is a pass").end() + 1;
        session.types(&format!("g{}", "j".repeat(step))).sees(line);
    }
    session.types("Gd").sees("Assembly after asm").sees("ret");
}

#[test]
fn firmware_is_followed_to_thumb_assembly() {
    let options = BuildOptions { target: "cortex-m7".parse().ok(), ..BuildOptions::default() };
    let request = options.request_from_source().expect("the options are valid");
    Session::new(COUNT, request).types("G").sees("Assembly after asm").sees("bx");
}

#[test]
fn a_type_error_opens_at_infer_with_the_earlier_passes_to_browse() {
    let mut session = Session::new("fn main() -> i32 { true }", request());
    assert_eq!(session.types("").sees("error[E").sees("prog.vx:1:20").pass(), "infer");
    session.types("k").sees("fn main() -> i32").does_not_see("error[E");
}

#[test]
fn a_pass_that_panics_is_shown_as_a_bug() {
    let mut request = request();
    request.pipeline.steps[0].pass.run = Action::Front(Run::Parse(|_| panic!("out of cheese")));
    let mut session = Session::new(COUNT, request);
    assert_eq!(session.types("").sees("a bug in vxc").sees("out of cheese").pass(), "parse");
}
