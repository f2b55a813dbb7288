//! Builds Cfg programs, and takes them through the back end.

use std::sync::Arc;

use vx_backend::{Job, Unit, asm, llvm, llvm_opt, lower_mlir, mlir};
use vx_ir::cfg::{self, BlockId, Body, LocalId, Operand, Place, Rvalue, Statement, Terminator};
use vx_ir::decls::*;
use vx_ir::prim::{BinaryOp, Prim};
use vx_ir::print::Filter;
use vx_ir::ty::{Signature, Ty};
use vx_ir::{Diagnostic, EntityRef, Origin, PrimaryMap, Sources, Span};
use vx_passes::pass::{Config, Role};

pub struct Program {
    pub decls: Decls,
    pub sources: Sources,
    /// All of the file, and the origin of everything.
    pub span: Span,
    bodies: Vec<(FnId, Body)>,
}

pub fn config(opt_level: u8) -> Config {
    Config { opt_level, ..Config::default() }
}

pub fn int(value: i32) -> Operand {
    Operand::scalar(Prim::I32.wrap(value as u128), Prim::I32)
}

pub fn copy(place: impl Into<Place>) -> Operand {
    Operand::Copy(place.into())
}

pub fn param(index: usize) -> LocalId {
    LocalId::new(index)
}

impl Program {
    pub fn new(text: &str) -> Program {
        let (mut decls, mut sources) = (Decls::default(), Sources::default());
        let file = sources.add("test.vx".into(), text);
        let (path, sees) = ("test".into(), Default::default());
        decls.modules.push(ModuleDecl { path, package: Package::Program, file, sees });
        let span = Span { file, start: 0, end: text.len() as u32 };
        Program { decls, sources, span, bodies: Vec::new() }
    }

    pub fn declare(&mut self, name: &str, kind: FnKind, params: &[Ty], result: Ty) -> FnId {
        self.decls.functions.push(FnDecl {
            name: name.into(),
            module: self.decls.entry_module(),
            span: self.span,
            owner: Owner::Module,
            kind,
            linkage: if name == "main" { Linkage::Exported } else { Linkage::Internal },
            visibility: Visibility::Private,
            is_unsafe: false,
            has_self: false,
            generics: Vec::new(),
            bounds: Vec::new(),
            signature: Signature { params: params.into(), result },
        })
    }

    /// `write` gives what the function returns.
    pub fn define(
        &mut self,
        name: &str,
        params: &[Ty],
        result: Ty,
        write: impl FnOnce(&mut Function) -> Operand,
    ) -> FnId {
        let id = self.declare(name, FnKind::Defined, params, result);
        let (locals, blocks, origin) = (PrimaryMap::new(), PrimaryMap::new(), self.span.into());
        let mut body = Body { param_count: params.len(), locals, blocks };
        params.iter().for_each(|&ty| _ = body.add_temporary(ty, origin));
        let block = body.add_block(origin);
        let mut function = Function { decls: &self.decls, body, block, origin, checks: 0 };
        let returned = write(&mut function);
        function.end(Terminator::Return(returned), block);
        self.bodies.push((id, function.body));
        id
    }

    /// A `main` that returns 0, or the number of the first of its checks that fails.
    pub fn main(&mut self, write: impl FnOnce(&mut Function)) {
        self.define("main", &[], Ty::I32, |f| {
            write(f);
            int(0)
        });
    }

    pub fn cfg(&self) -> cfg::Program {
        let mut program = cfg::Program::new(Arc::new(self.decls.clone()));
        for (id, body) in &self.bodies {
            program.bodies[*id] = Some(Arc::new(body.clone()));
        }
        program
    }

    /// Verifies each unit after each pass, and shows it to `watch`.
    fn compile(
        &self,
        config: &Config,
        printing: bool,
        mut watch: impl FnMut(&Unit),
    ) -> Result<Vec<Vec<u8>>, Diagnostic> {
        let program = self.cfg();
        let job = Job::new(&program, &self.sources, config).expect("the target is a known one");
        let compile_unit = |index| {
            let mut unit = Unit::new(&job, index);
            if printing {
                unit.keep_assembly();
            }
            let lowering = [mlir::PASS, lower_mlir::PASS, llvm::PASS];
            for pass in [&lowering, llvm_opt::PASSES, &[asm::PASS]].concat() {
                if pass.role == Role::Required || config.opt_level > 0 {
                    (pass.run.apply)(&mut unit)?;
                    assert_eq!(unit.verify(), Ok(()), "after `{}`", pass.name);
                    watch(&unit);
                }
            }
            Ok(unit.into_object().expect("`asm` has run"))
        };
        (0..job.unit_count()).map(compile_unit).collect()
    }

    pub fn objects(&self, opt_level: u8) -> Result<Vec<Vec<u8>>, Diagnostic> {
        self.compile(&config(opt_level), false, |_| {})
    }

    /// The text after each pass, and the objects.
    pub fn dumps(&self, config: &Config, filter: &Filter) -> (Vec<String>, Vec<Vec<u8>>) {
        let mut dumps = Vec::new();
        let objects = self.compile(config, true, |unit| dumps.push(unit.print(filter)));
        (dumps, objects.expect("the program compiles"))
    }

    /// What `main` returns at -O0 and at -O2.
    pub fn statuses(&self) -> [i32; 2] {
        [0, 2].map(|level| {
            let objects = self.objects(level).expect("the program compiles");
            vx_backend::run(&objects, &["test"]).expect("the program loads")
        })
    }
}

pub struct Function<'a> {
    decls: &'a Decls,
    body: Body,
    block: BlockId,
    origin: Origin,
    checks: i32,
}

impl Function<'_> {
    pub fn assign(&mut self, target: impl Into<Place>, value: Rvalue) {
        let target = target.into();
        let ty = self.body.place_type(&target, self.decls);
        let statement = Statement { target: Some(target), value, ty, origin: self.origin };
        self.body.blocks[self.block].statements.push(statement);
    }

    pub fn bind(&mut self, ty: Ty, value: Rvalue) -> LocalId {
        let local = self.body.add_temporary(ty, self.origin);
        self.assign(local, value);
        local
    }

    pub fn call<const N: usize>(&mut self, function: FnId, arguments: [Operand; N]) -> LocalId {
        let result = self.decls.functions[function].signature.result;
        self.bind(result, Rvalue::Call(function.into(), arguments.into()))
    }

    pub fn new_block(&mut self) -> BlockId {
        self.body.add_block(self.origin)
    }

    /// Ends the current block and goes on in `next`.
    pub fn end(&mut self, terminator: Terminator, next: BlockId) {
        self.body.blocks[std::mem::replace(&mut self.block, next)].terminator = terminator;
    }

    /// Returns this check's number, counted from 1, unless the two are equal.
    pub fn check(&mut self, actual: Operand, expected: Operand) {
        self.checks += 1;
        let equal = self.bind(Ty::BOOL, Rvalue::Binary(BinaryOp::Eq, actual, expected));
        let (pass, fail) = (self.new_block(), self.new_block());
        self.end(Terminator::If(copy(equal), pass, fail), fail);
        self.end(Terminator::Return(int(self.checks)), pass);
    }
}
