//! What tensors have built in, because it depends on their rank: constructors, `extent`, `for` and
//! views. The rest is in the library's `core::tensor`.

use vx_ir::Origin;
use vx_ir::core::{ExprId, ExprKind, LocalId, Pat};
use vx_ir::prim::{BinaryOp, Prim, Scalar};
use vx_ir::surface::{self, Ident, Literal, Path, Res};
use vx_ir::traits::Predicate;
use vx_ir::ty::{Mutability, Ty, TyKind};

use super::coerce::Site;
use super::obligations::{Cause, Reason};
use super::{Checker, Expect};
use crate::core::tensor_views::has_owner;
use crate::pass::prelude::*;

/// The methods that the public Vx compiler's tensors have, and ours lack.
const MISSING: [&str; 7] = ["as_mut_ptr", "as_ptr", "iter_mut", "map", "pad", "reduce", "reshape"];

impl Checker<'_> {
    /// `None` if the path is not a constructor of a tensor type.
    pub(super) fn tensor_constructor(
        &mut self,
        origin: Origin,
        path: &Path,
        args: &[surface::ExprId],
    ) -> Option<ExprId> {
        let (Some(Res::Member(ty)), name) = (path.res, path.last().name) else { return None };
        let wanted = match (ty.kind(), name.name.as_str()) {
            (TyKind::Array(..), "new" | "uninit") => 0,
            (TyKind::Array(..), "fill" | "from") => 1,
            _ => return None,
        };
        if args.len() != wanted || !path.last().args.is_empty() {
            let headline =
                format!("`{}` takes {}", name.name, ["no arguments", "one argument"][wanted]);
            self.report(Diagnostic::new(Code::ArgumentCount, origin.span, headline));
            return Some(self.error_with(origin, args));
        }
        let ty = self.instantiate_holes(ty, path.span);
        let (element, lengths) = ty.axes();
        let value = match args.first() {
            Some(&values) if name.name == "from" => {
                return Some(self.check_as(values, ty, Site::Argument));
            }
            Some(&value) => self.check_as(value, element, Site::Argument),
            None => {
                let zero = if element == Ty::BOOL {
                    Literal::Bool(false)
                } else {
                    Literal::Integer(Scalar::ZERO, None)
                };
                let zero = self.literal(origin, zero, false, Some(element));
                self.try_coerce(zero, element).unwrap_or_else(|| {
                    let headline =
                        format!("a `{}` has no zero to fill a tensor with", self.show(element));
                    self.fail(
                        Diagnostic::new(Code::BadArrayLiteral, origin.span, headline)
                            .help("use `fill(value)`"),
                    )
                })
            }
        };
        let cause = Cause { origin, reason: Reason::Type, may_infer: true };
        self.require(Predicate::Holds(self.solver.goal(Lang::Copy, element)), cause);
        let (filled, _) = lengths.into_iter().rfold((value, element), |(part, ty), length| {
            let ty = Ty::new(TyKind::Array(ty, length));
            (self.add(origin, ExprKind::Repeat(part), ty), ty)
        });
        Some(if name.name == "uninit" {
            self.call_library(origin, Lang::uninit, &[ty], filled)
        } else {
            filled
        })
    }

    /// `None` unless this is `extent` on a tensor.
    pub(super) fn tensor_extent(
        &mut self,
        origin: Origin,
        receiver: ExprId,
        name: Ident,
        args: &[surface::ExprId],
    ) -> Option<ExprId> {
        if name.name != "extent" {
            return None;
        }
        let (tensor, ty) = self.borrow_tensor(receiver)?;
        let (_, lengths) = ty.axes();
        let length = match *args {
            [axis] if let Some(Literal::Integer(axis, _)) = self.as_number(axis) => {
                usize::try_from(axis.bits()).ok().and_then(|axis| lengths.get(axis))
            }
            _ => None,
        };
        let Some(&length) = length else {
            let headline = format!(
                "`extent` takes a literal axis, which for this tensor is below {}",
                lengths.len()
            );
            return Some(self.fail(Diagnostic::new(Code::BadAxis, origin.span, headline)));
        };
        let size = self.decls.const_value(length, Ty::prim(Prim::I64));
        let size = self.add(origin, ExprKind::NamedConst(size), Ty::prim(Prim::I64));
        let size = self.add(origin, ExprKind::Cast(size), Ty::I32);
        Some(self.add(origin, ExprKind::Block(vec![tensor], Some(size)), Ty::I32))
    }

    /// `let row = m[i];` means `let row = &m[i];`, and with `mut` it takes `&mut`. So does a `let` of
    /// a struct's tensor field. Gives the borrow, if this is such a `let`.
    pub(super) fn bind_view(
        &mut self,
        origin: Origin,
        pat: &mut Pat,
        value: ExprId,
    ) -> Option<ExprId> {
        let local = pat.as_plain_binding()?;
        let TyKind::Array(..) = self.type_of(value).kind() else { return None };
        let is_part = match self.exprs[value].kind {
            ExprKind::Index(base, _) => self.type_of(base).pointee().is_none(),
            ExprKind::Field(..) => true,
            _ => self.exprs.origin(value).sugar == Some(Sugar::View),
        };
        let is_users = origin.sugar.is_none() && !self.decls.is_library(self.decl.module);
        if !is_part || !is_users || !has_owner(&self.exprs, value) {
            return None;
        }
        let is_mutable = std::mem::take(&mut self.locals[local].mutable);
        let borrow =
            self.borrow(value, if is_mutable { Mutability::Mut } else { Mutability::Shared });
        pat.ty = self.exprs[borrow].ty;
        self.locals[local].ty = pat.ty;
        self.views.insert(local);
        Some(borrow)
    }

    /// A use of a variable that is a view: `row` means `*row`.
    pub(super) fn view(&mut self, origin: Origin, local: LocalId) -> ExprId {
        let origin = Origin { sugar: Some(Sugar::View), ..origin };
        let reference = self.add(origin, ExprKind::Local(local), self.locals[local].ty);
        self.deref(reference)
    }

    /// Whether this call is the one that starts a `for` loop.
    pub(super) fn starts_loop(&self, origin: Origin, path: &Path) -> bool {
        let into_iterator = vx_ir::decls::Owner::Trait(self.decls.lang_trait(Lang::IntoIterator));
        origin.sugar == Some(Sugar::For)
            && matches!(path.res, Some(Res::TraitMember(it, _)) if self.decls.functions[it].owner == into_iterator)
    }

    /// A `for` over a tensor borrows it, and copies its elements. Anything else is `IntoIterator`.
    pub(super) fn start_loop(
        &mut self,
        origin: Origin,
        path: &Path,
        source: surface::ExprId,
    ) -> ExprId {
        let source = self.check(source, Expect::Anything);
        if let Some((tensor, ty)) = self.borrow_tensor(source) {
            let (element, lengths) = ty.axes();
            let count =
                lengths.into_iter().fold(Ty::number(1), |a, b| Ty::arithmetic(BinaryOp::Mul, a, b));
            return self.call_library(origin, Lang::tensor_elements, &[ty, element, count], tensor);
        }
        let function =
            self.function_named(path, origin).expect("the path names a trait's function");
        let source = self.coerce(source, function.signature.params[0], Site::Argument);
        self.apply(origin, function, vec![source], &[], None)
    }

    /// If `value` is a tensor, or a reference to one: a shared reference to that, and its type.
    fn borrow_tensor(&mut self, mut value: ExprId) -> Option<(ExprId, Ty)> {
        let (mut ty, mut layers) = (self.unknowns.resolve(self.exprs[value].ty), 0);
        while let TyKind::Ref(_, target) = ty.kind() {
            (ty, layers) = (target, layers + 1);
        }
        let TyKind::Array(..) = ty.kind() else { return None };
        value = (0..layers).fold(value, |reference, _| self.deref(reference));
        Some((self.borrow(value, Mutability::Shared), ty))
    }

    fn call_library(
        &mut self,
        origin: Origin,
        lang: Lang,
        types: &[Ty],
        argument: ExprId,
    ) -> ExprId {
        let name = Ident::new(lang.into(), origin.span).into();
        let function = self.instantiate(self.decls.lang_fn(lang), types, &name, origin);
        self.apply(origin, function, vec![argument], &[], None)
    }
}

/// The error if a tensor lacks this method only because it is not supported.
pub(super) fn unsupported_method(ty: Ty, name: Ident) -> Option<Diagnostic> {
    (matches!(ty.kind(), TyKind::Array(..)) && MISSING.contains(&name.name.as_str()))
        .then(|| Diagnostic::unsupported(name.span, &format!("`{}` on tensors", name.name)))
}
