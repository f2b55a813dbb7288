//! The table of passes is in good order.

use std::collections::BTreeSet;

use libtest_mimic::Trial;
use vx_ir::Stage;
use vxc::Pipeline;

use crate::support::trials;

pub fn tests() -> Vec<Trial> {
    trials![
        each_level_gives_every_pass_what_it_needs,
        a_pass_that_comes_too_early_is_refused,
        names_are_unique,
        each_pass_opens_with_one_sentence_on_one_line,
    ]
}

fn each_level_gives_every_pass_what_it_needs() {
    for level in 0..=3 {
        let pipeline = Pipeline::at_level(level);
        assert_eq!(pipeline.check(), Ok(()), "at -O{level}");
        assert_eq!(pipeline.steps.last().map(|step| step.stages().1), Some(Stage::Assembly));
    }
}

fn a_pass_that_comes_too_early_is_refused() {
    let complaint = |first, second| {
        let mut pipeline = Pipeline::full();
        let [first, second] = [first, second].map(|name| *pipeline.find(name).expect(name).start());
        pipeline.steps.swap(first, second);
        pipeline.check().expect_err("the order is wrong")
    };
    assert_eq!(
        complaint("convert-closures", "lift"),
        "`lift` needs \"no closures, only closed lambdas\", which no pass before it ensures"
    );
    assert_eq!(
        complaint("infer", "lift"),
        "`lift` reads Core, but at that point the program is Surface"
    );
}

fn names_are_unique() {
    let steps = Pipeline::full().steps;
    // `--dump-after` takes all of these too.
    let mut taken: BTreeSet<_> =
        steps.iter().filter_map(|step| step.group).chain(["all"]).collect();
    let passes: BTreeSet<_> = steps.iter().map(|step| (step.pass.name, step.pass.source)).collect();
    for (name, _) in passes {
        assert!(taken.insert(name), "`{name}` means two things");
    }
}

fn each_pass_opens_with_one_sentence_on_one_line() {
    for step in Pipeline::full().steps {
        let (name, purpose) = (step.pass.name, step.purpose());
        assert_eq!(step.pass.explanation().next(), Some(&*purpose), "of `{name}`");
        let is_sentence = purpose.starts_with(char::is_uppercase) && purpose.ends_with('.');
        assert!(is_sentence, "`{name}` opens with {purpose:?}");
        let declaration = format!("name: \"{name}\"");
        assert!(step.pass.source.contains(&declaration), "`{name}` shows another pass's file");
    }
}
