//! How a value of each type is held, passed and returned.

use melior::dialect::llvm;
use melior::ir::attribute::{ArrayAttribute, DictionaryAttribute};
use melior::ir::{Attribute, Identifier, Type};
use smallvec::SmallVec;
use vx_ir::prim::Prim;
use vx_ir::ty::{Signature, Ty, TyKind};

use super::builder::Attributes;
use super::items::Items;

/// How the values of a type are held.
#[derive(Clone, Copy, PartialEq)]
pub enum Repr<'c> {
    /// They have no size.
    Nothing,
    /// In one SSA value of this type.
    Scalar(Type<'c>),
    Memory,
}

/// A signature as LLVM sees it. Every pointer looks alike here, which is what lets a function that
/// takes `&Closure` be called through the `func` of a `|A| -> R`.
pub struct Abi<'c> {
    /// The pointer to the result if that is in memory, then each parameter that has a size.
    pub params: SmallVec<[Type<'c>; 8]>,
    pub result: Option<Type<'c>>,
    /// For the function, and for a call that does not name it.
    pub attributes: SmallVec<[(&'static str, Attribute<'c>); 8]>,
}

impl<'c> Items<'c> {
    pub fn repr(&mut self, ty: Ty) -> Repr<'c> {
        match ty.kind() {
            TyKind::Prim(prim) => Repr::Scalar(self.build.prim(prim)),
            TyKind::Ref(..) | TyKind::Ptr(..) | TyKind::FnPtr(_) => {
                Repr::Scalar(self.build.pointer)
            }
            _ => {
                let layout = self.layouts.of(ty);
                match layout.tag {
                    _ if layout.size == 0 => Repr::Nothing,
                    Some(tag) if layout.size * 8 == tag.bits().into() => {
                        Repr::Scalar(self.build.prim(tag))
                    }
                    _ => Repr::Memory,
                }
            }
        }
    }

    /// The type of memory that holds one `ty`.
    pub fn storage_type(&mut self, ty: Ty) -> Type<'c> {
        match self.repr(ty) {
            Repr::Scalar(scalar) => self.build.in_memory(scalar),
            Repr::Nothing | Repr::Memory => self.build.bytes(self.layouts.of(ty).size),
        }
    }

    pub fn abi(&mut self, signature: Signature) -> Abi<'c> {
        let (result, through_pointer) = match self.repr(signature.result) {
            Repr::Nothing => (None, None),
            Repr::Scalar(ty) => (Some(ty), None),
            Repr::Memory => (None, Some(signature.result)),
        };
        let (mut params, mut promises) = (SmallVec::new(), SmallVec::<[_; 8]>::new());
        for ty in through_pointer.into_iter().chain(signature.params) {
            let (param, promise) = match self.repr(ty) {
                Repr::Nothing => continue,
                Repr::Scalar(scalar) => (scalar, self.extension(ty)),
                Repr::Memory => (self.build.pointer, Some(self.private_copy(ty))),
            };
            params.push(param);
            promises.push(promise);
        }
        let attributes = [
            ("arg_attrs", self.for_each_value(&promises)),
            ("res_attrs", self.for_each_value(&[self.extension(signature.result)])),
        ];
        let present = attributes.into_iter().filter_map(|(name, list)| Some((name, list?)));
        Abi { params, result, attributes: present.collect() }
    }

    pub fn function_type(&self, abi: &Abi<'c>) -> Type<'c> {
        let result = abi.result.unwrap_or_else(|| llvm::r#type::void(self.build.context));
        llvm::r#type::function(result, &abi.params, false)
    }

    /// C passes a small integer extended to 32 bits. All functions do, since a function pointer
    /// can come from C or go to it.
    fn extension(&self, ty: Ty) -> Option<Attribute<'c>> {
        let name = match ty.as_prim()? {
            Prim::I8 | Prim::I16 => "llvm.signext",
            Prim::Bool | Prim::U8 | Prim::U16 => "llvm.zeroext",
            _ => return None,
        };
        Some(self.dictionary(&[(name, self.build.flag())]))
    }

    /// What a function may assume of memory that the caller has set aside for it.
    fn private_copy(&mut self, ty: Ty) -> Attribute<'c> {
        let layout = self.layouts.of(ty);
        self.dictionary(&[
            ("llvm.noalias", self.build.flag()),
            ("llvm.align", self.build.number(layout.align)),
            ("llvm.dereferenceable", self.build.number(layout.size)),
        ])
    }

    /// A list with a dictionary for each value, unless all would be empty.
    fn for_each_value(&self, dictionaries: &[Option<Attribute<'c>>]) -> Option<Attribute<'c>> {
        dictionaries.iter().any(Option::is_some).then(|| {
            let empty = self.dictionary(&[]);
            let all: Vec<_> = dictionaries.iter().map(|it| it.unwrap_or(empty)).collect();
            ArrayAttribute::new(self.build.context, &all).into()
        })
    }

    fn dictionary(&self, entries: Attributes<'_, 'c>) -> Attribute<'c> {
        let context = self.build.context;
        let entry = |&(name, value)| (Identifier::new(context, name), value);
        let entries: SmallVec<[_; 3]> = entries.iter().map(entry).collect();
        DictionaryAttribute::new(context, &entries).into()
    }
}
