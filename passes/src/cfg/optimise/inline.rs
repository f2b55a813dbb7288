//! Replaces a call by the body of the function that it calls.
//!
//! ```vx-before
//! let area: i32 = square(side)
//! ```
//! ```vx-after
//!   let x: i32 = side
//!   goto bb2
//! bb2:
//!   let _0: i32 = x * x
//!   let area: i32 = _0
//! ```
//!
//! The call itself costs little. The gain is that the passes after this one see the caller and the callee
//! together: an iterator, its adaptors and their closures become one loop.
//!
//! Callees are finished before their callers, so each is weighed with all that it has taken in, and what is
//! copied is never looked at again. A callee must weigh less than a fixed limit. So the work for each call is
//! bounded, however deep the calls go. Calls within a cycle of the call graph stay.
//!
//! Scheifler, "An Analysis of Inline Substitution for a Structured Programming Language" (CACM 1977).

mod cost;

use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use vx_ir::cfg::{Block, BlockId, Body, LocalId, Program, Rvalue, Statement, Terminator};
use vx_ir::decls::FnId;
use vx_ir::source::FileId;
use vx_ir::{EntitySet, Origin, SecondaryMap};

use self::cost::Judge;
use crate::cfg::rebuild::Writer;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "inline",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks, Fact::NoDrops, Fact::NoCallables],
    ensures: &[],
    source: include_str!("inline.rs"),
    run: Run::CfgProgram(run),
};

fn run(program: &mut Program, cx: &mut Cx) {
    let decls = program.decls.clone();
    let mut library = EntitySet::new();
    library.extend(decls.modules.iter().filter(|it| decls.is_library(it.0)).map(|it| it.1.file));
    let mut judge = Judge::new(program, &decls, &cx.config);
    for layer in layers(program) {
        let finish = |&function: &FnId| {
            let mut remarks = cx.remarks.is_some().then(Vec::new);
            let caller = Caller { program, judge: &judge, library: &library, function };
            let body = caller.inline_calls(&mut remarks);
            let weight =
                judge.weigh(body.as_ref().or(program.body(function)).expect("it is in a layer"));
            (body, weight, remarks)
        };
        let finished: Vec<_> = layer.par_iter().with_min_len(16).map(finish).collect();
        for (function, (body, weight, remarks)) in layer.into_iter().zip(finished) {
            judge.finish(function, weight);
            body.into_iter().for_each(|body| program.bodies[function] = Some(Arc::new(body)));
            if let Some((all, own)) = cx.remarks.as_mut().zip(remarks) {
                all.extend(own.into_iter().map(|remark| (function, remark)));
            }
        }
    }
}

/// The functions, in groups that call only into earlier groups or round a cycle of their own.
fn layers(program: &Program) -> Vec<Vec<FnId>> {
    let mut graph = DiGraph::<(), ()>::new();
    program.decls.functions.keys().for_each(|_| _ = graph.add_node(()));
    for (function, body) in program.functions() {
        for statement in body.statements() {
            if let Rvalue::Call(callee, _) = statement.value {
                graph.add_edge(
                    NodeIndex::new(function.index()),
                    NodeIndex::new(callee.function.index()),
                    (),
                );
            }
        }
    }
    let (mut layers, mut above) = (Vec::<Vec<FnId>>::new(), vec![0; graph.node_count()]);
    for cycle in kosaraju_scc(&graph) {
        let callees = cycle.iter().flat_map(|&it| graph.neighbors(it));
        let layer = callees.map(|it| above[it.index()]).max().unwrap_or(0);
        layers.resize(layers.len().max(layer + 1), Vec::new());
        for function in
            cycle.iter().map(|it| FnId::new(it.index())).filter(|&it| program.body(it).is_some())
        {
            above[function.index()] = layer + 1;
            layers[layer].push(function);
        }
    }
    layers
}

struct Caller<'a> {
    program: &'a Program,
    judge: &'a Judge<'a>,
    library: &'a EntitySet<FileId>,
    function: FnId,
}

impl Caller<'_> {
    /// The new body, unless every call stays.
    fn inline_calls(&self, remarks: &mut Option<Vec<Remark>>) -> Option<Body> {
        let old = self.program.body(self.function).expect("it is in a layer");
        let mut chosen = self.judge.choose(old, remarks).into_iter().peekable();
        chosen.peek()?;
        let mut body = old.clone();
        while let Some(&(block, _)) = chosen.peek() {
            let (mut writer, old) = Writer::reopen(&mut body, block);
            for (number, statement) in old.statements.into_iter().enumerate() {
                match chosen.next_if_eq(&(block, number)) {
                    Some(_) => self.splice(statement, &mut writer),
                    None => writer.keep(statement),
                }
            }
            writer.close(old.terminator, old.origin);
        }
        Some(body)
    }

    fn splice(&self, call: Statement, writer: &mut Writer) {
        let Rvalue::Call(callee, arguments) = call.value else {
            unreachable!("only calls are chosen")
        };
        let callee =
            self.program.body(callee.function).expect("only callees with bodies are chosen");
        // To the user, the library's code is all one step of the line that calls it.
        let is_library = |origin: Origin| self.library.contains(origin.span.file);
        let locate = |origin: &mut Origin| {
            if is_library(*origin) && !is_library(call.origin) {
                *origin = call.origin;
            }
        };

        let mut locals =
            SecondaryMap::<LocalId, Option<LocalId>>::with_capacity(callee.locals.len());
        for (id, &(mut local)) in &callee.locals {
            locate(&mut local.origin);
            locals[id] = Some(writer.body.locals.push(local));
        }
        let rename = |local: &mut LocalId| *local = locals[*local].expect("each local was copied");
        writer.origin = call.origin;
        for (mut param, argument) in callee.params().zip(arguments) {
            rename(&mut param);
            writer.push(Some(param.into()), Rvalue::Use(argument), writer.body.locals[param].ty);
        }

        let after = writer.new_block();
        let first = writer.body.blocks.next_key();
        writer.end(Terminator::goto(first), after);
        for mut block in callee.blocks.values().map(Block::clone) {
            block.params.iter_mut().for_each(rename);
            block.for_each_place_mut(|place, _| place.locals_mut().for_each(rename));
            block
                .terminator
                .successors_mut()
                .for_each(|it| *it = BlockId::new(first.index() + it.index()));
            block.statements.iter_mut().for_each(|statement| locate(&mut statement.origin));
            locate(&mut block.origin);
            if let Terminator::Return(result) = block.terminator {
                let (target, value) = (call.target.clone(), Rvalue::Use(result));
                let assignment = Statement { target, value, ty: call.ty, origin: call.origin };
                block.statements.extend(call.target.is_some().then_some(assignment));
                block.terminator = Terminator::goto(after);
            }
            writer.body.blocks.push(block);
        }
    }
}
