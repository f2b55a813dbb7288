//! Miscompiles that are planted on purpose, to show that the generated programs would catch them.
//!
//! Each stands for a mistake in one pass. It is an edit of the dump after that pass, from which vxc
//! then goes on, so no compiler has to be built. Only the code that the generator wrote at random is
//! edited: a mistake in the prelude or the library would show in any program.

use anyhow::{Result, ensure};
use regex_lite::{Captures, Regex};

use crate::hunt::Hunt;
use crate::run::{Outcome, in_rust};
use crate::text::Language;
use crate::write::Program;

pub struct Plant {
    pub pass: &'static str,
    pub mistake: &'static str,
    /// `PLACE` stands for an operand, and `TEMPORARY` for the start of a `let` that the compiler made.
    pattern: &'static str,
    replacement: &'static str,
}

/// In the order of their passes.
#[rustfmt::skip]
pub const PLANTS: [Plant; 10] = [
    Plant {
        pass: "infer",
        mistake: "`continue` leaves its loop",
        pattern: r"continue (?<label>'\S+);",
        replacement: "break $label;",
    },
    Plant {
        pass: "to-cfg",
        mistake: "`>>` fills a signed number with zeros",
        pattern: r"TEMPORARY i(?<bits>\d+) = (?<a>PLACE) >> (?<b>PLACE)",
        replacement: "let a$t: u$bits = $a as u$bits; let b$t: u$bits = $b as u$bits; \
                      let c$t: u$bits = a$t >> b$t; let $t: i$bits = c$t as i$bits",
    },
    Plant {
        pass: "check-moves",
        mistake: "`<=` of two variables is `<`",
        pattern: r"TEMPORARY bool = (?<a>v\d+) <= (?<b>v\d+)",
        replacement: "let $t: bool = $a < $b",
    },
    Plant {
        pass: "borrow-check",
        mistake: "a signed `/ 8` is `>> 3`",
        pattern: r" / 8(?<ty>i\d+)",
        replacement: " >> 3$ty",
    },
    Plant {
        pass: "elaborate-drops",
        mistake: "two variables are dropped in the wrong order",
        pattern: r"(?<first>  drop!\(v\d+\).*)\n(?<second>  drop!\(v\d+\).*)",
        replacement: "$second\n$first",
    },
    Plant {
        pass: "comptime",
        mistake: "a float times 0 is 0",
        pattern: r"= PLACE \* (?<zero>0\.0f\d+)",
        replacement: "= $zero",
    },
    Plant {
        pass: "monomorphize",
        mistake: "a sum of 128 bits loses its upper half",
        pattern: r"TEMPORARY (?<ty>[iu]128) = (?<sum>PLACE \+ PLACE)",
        replacement: "let a$t: $ty = $sum; let b$t: i64 = a$t as i64; let $t: $ty = b$t as $ty",
    },
    Plant {
        pass: "lower-callables",
        mistake: "a closure's write to a capture is lost",
        pattern: r"(?m)^  \*\(\*env\)\.v\d+ = (?<value>PLACE( [-+*&|^] PLACE)?) ",
        replacement: "  ",
    },
    Plant {
        pass: "drop-glue",
        mistake: "a variant's second field is not dropped",
        pattern: r"(?<borrow>&mut \(\*_0\)\.V\d\.f?1 .*)\n  drop_in_place.*",
        replacement: "$borrow",
    },
    Plant {
        pass: "insert-checks",
        mistake: "an array's index may equal its length",
        pattern: r"TEMPORARY bool = (?<index>_\d+) >= (?<rest>\du64 .*\n  if (.*\n){2,4}  fail\(.index)",
        replacement: "let $t: bool = $index > $rest",
    },
];

impl Plant {
    /// The dump with the mistake made wherever it can be, after the first `prelude_lines` of the source.
    fn apply(&self, dump: &str, prelude_lines: usize) -> String {
        let pattern =
            self.pattern.replace("PLACE", r"[^\s@]+").replace("TEMPORARY", r"let (?<t>_\d+):");
        let [pattern, origin] =
            [&pattern, r"@(\d+):"].map(|it| Regex::new(it).expect("it is valid"));
        let (own, library) = dump.split_at(dump.find("\nlibrary module").unwrap_or(dump.len()));
        let edited = pattern.replace_all(own, |found: &Captures| {
            let start = found.get(0).map_or(0, |whole| whole.start());
            let line = origin.captures_at(own, start).and_then(|mark| mark[1].parse().ok());
            let mut text = String::new();
            found.expand(
                if line > Some(prelude_lines) { self.replacement } else { "$0" },
                &mut text,
            );
            text
        });
        format!("{edited}{library}")
    }
}

impl Hunt {
    /// For each plant, the first of the programs that then differs from its Rust twin.
    pub fn try_plants(&self, programs: &[Program], plants: &[&Plant]) -> Result<Vec<Option<u64>>> {
        let mut caught = vec![None; plants.len()];
        for (program, right) in programs.iter().zip(in_rust(programs, self.dir())?) {
            let left: Vec<_> = plants.iter().zip(&mut caught).filter(|it| it.1.is_none()).collect();
            let dumps = self.dumps(program, left.iter().map(|(plant, _)| plant.pass))?;
            for ((plant, caught), dump) in left.into_iter().zip(dumps) {
                *caught = self.catches(program, &right, plant, &dump)?.then_some(program.seed);
            }
        }
        Ok(caught)
    }

    /// The program after each of these passes, which are in the pipeline's order.
    fn dumps<'a>(
        &self,
        program: &Program,
        passes: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<String>> {
        let passes: Vec<_> = passes.collect();
        if passes.is_empty() {
            return Ok(Vec::new());
        }
        let options = format!("-O0 --dump-std --dump-after={}", passes.join(","));
        let all = self.vxc("program.vx", &program.text(Language::Vx), &options)?;
        let dumps = all.stdout.split("// after ").skip(1).map(|dump| format!("// after {dump}"));
        let dumps: Vec<_> = dumps.collect();
        ensure!(
            dumps.len() == passes.len(),
            "seed {} has no dumps\n{}",
            program.seed,
            all.complaint()
        );
        Ok(dumps)
    }

    fn catches(
        &self,
        program: &Program,
        right: &Outcome,
        plant: &Plant,
        dump: &str,
    ) -> Result<bool> {
        let wrong =
            plant.apply(dump, program.text(Language::Vx).lines().count() - program.own_lines());
        if wrong == dump {
            return Ok(false);
        }
        let ours = self.vxc("planted.vxir", &wrong, "-O0")?;
        let (seed, mistake) = (program.seed, plant.mistake);
        // Otherwise it would be the verifier that caught it.
        let has_run = !ours.complaint().starts_with("error");
        ensure!(has_run, "seed {seed} {} when {mistake}\n{}", ours.end, ours.complaint());
        if ours.agrees_with(right) {
            return Ok(false);
        }
        let control = self.vxc("clean.vxir", dump, "-O0")?;
        ensure!(control.agrees_with(right), "seed {seed} differs from Rust with nothing planted");
        Ok(true)
    }
}
