//! The attributes of the `llvm` dialect that become DWARF. Each method makes one.

#![allow(unsafe_code, reason = "melior has no bindings for these attributes")]

use std::ptr::null;

use melior::Context;
use melior::ir::attribute::StringAttribute;
use melior::ir::{Attribute, AttributeLike};
use mlir_sys::{self as sys, MlirAttribute};
use vx_ir::prim::Prim;

// From the DWARF 5 standard, section 7.
const TAG_ARRAY: u32 = 0x01;
const TAG_MEMBER: u32 = 0x0d;
const TAG_POINTER: u32 = 0x0f;
const TAG_STRUCTURE: u32 = 0x13;
const TAG_BASE: u32 = 0x24;
/// Vx has no number of its own, and a debugger's Rust is the nearest in how it reads and prints.
const LANGUAGE_RUST: u32 = 0x1c;

// From LLVM's `DebugInfoFlags.def`.
const FORWARD_DECLARATION: i64 = 1 << 2;
const DEFINITION: u64 = 1 << 3;
const OPTIMISED: u64 = 1 << 4;
const MAIN: u64 = 1 << 8;

const NONE: MlirAttribute = MlirAttribute { ptr: null() };

/// A file and a line in it.
pub type Place<'c> = (Attribute<'c>, u32);

#[derive(Clone, Copy)]
pub struct Dwarf<'c> {
    pub context: &'c Context,
    pub is_optimised: bool,
}

/// Calls one of MLIR's constructors with the context, and then these arguments.
macro_rules! make {
    ($dwarf:expr, $constructor:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: each attribute is of the kind that MLIR asks for, or null where it may be, and
        // belongs to this context, as the result does. MLIR copies the arrays.
        unsafe { Attribute::from_raw(sys::$constructor($dwarf.context.to_raw(), $($argument),*)) }
    };
}

impl<'c> Dwarf<'c> {
    fn text(self, text: &str) -> MlirAttribute {
        StringAttribute::new(self.context, text).to_raw()
    }

    /// Keeps what holds it apart from all that looks the same.
    fn identity(self) -> MlirAttribute {
        // SAFETY: the attribute is alive.
        unsafe { sys::mlirDisctinctAttrCreate(Attribute::unit(self.context).to_raw()) }
    }

    /// It has no folder, so the output is the same wherever it is built.
    pub fn file(self, path: &str) -> Attribute<'c> {
        make!(self, mlirLLVMDIFileAttrGet(self.text(path), self.text("")))
    }

    pub fn unit(self, file: Attribute<'c>) -> Attribute<'c> {
        let kind = sys::MlirLLVMDIEmissionKind_MlirLLVMDIEmissionKindFull;
        let index = sys::MlirLLVMDINameTableKind_MlirLLVMDINameTableKindNone;
        let (id, file, producer) = (self.identity(), file.to_raw(), self.text("vxc"));
        make!(
            self,
            mlirLLVMDICompileUnitAttrGet(
                id,
                LANGUAGE_RUST,
                file,
                producer,
                self.is_optimised,
                kind,
                index,
                NONE
            )
        )
    }

    /// It has no linkage name, or a debugger would show that.
    pub fn function(
        self,
        unit: Attribute<'c>,
        name: &str,
        (file, line): Place<'c>,
        result: Option<Attribute<'c>>,
        is_main: bool,
    ) -> Attribute<'c> {
        let result = result.unwrap_or_else(|| make!(self, mlirLLVMDINullTypeAttrGet())).to_raw();
        let ty = make!(self, mlirLLVMDISubroutineTypeAttrGet(0, 1, &result)).to_raw();
        let flags = DEFINITION | if self.is_optimised { OPTIMISED } else { 0 };
        let flags = flags | if is_main { MAIN } else { 0 };
        let (id, unit, file, name) =
            (self.identity(), unit.to_raw(), file.to_raw(), self.text(name));
        make!(
            self,
            mlirLLVMDISubprogramAttrGet(
                NONE,
                false,
                id,
                unit,
                file,
                name,
                NONE,
                file,
                line,
                line,
                flags,
                ty,
                0,
                null(),
                0,
                null()
            )
        )
    }

    /// A scope inside `parent`. Those that start at different places are different.
    pub fn scope(
        self,
        parent: Attribute<'c>,
        (file, line): Place<'c>,
        column: u32,
    ) -> Attribute<'c> {
        make!(self, mlirLLVMDILexicalBlockAttrGet(parent.to_raw(), file.to_raw(), line, column))
    }

    /// The same scope, for lines of another file.
    pub fn in_file(self, scope: Attribute<'c>, file: Attribute<'c>) -> Attribute<'c> {
        make!(self, mlirLLVMDILexicalBlockFileAttrGet(scope.to_raw(), file.to_raw(), 0))
    }

    /// `position` counts the parameters from 1, and is 0 for any other variable.
    pub fn variable(
        self,
        scope: Attribute<'c>,
        name: &str,
        (file, line): Place<'c>,
        position: u32,
        ty: Attribute<'c>,
    ) -> Attribute<'c> {
        let (scope, name, file, ty) = (scope.to_raw(), self.text(name), file.to_raw(), ty.to_raw());
        make!(self, mlirLLVMDILocalVariableAttrGet(scope, name, file, line, position, 0, ty, 0))
    }

    pub fn number(self, prim: Prim, bytes: u64) -> Attribute<'c> {
        let encoding = match prim {
            Prim::Bool => sys::MlirLLVMTypeEncoding_MlirLLVMTypeEncodingBoolean,
            // A debugger would take a `bf16` for an `f16`, so it is shown the bits.
            _ if prim.is_float() && prim != Prim::Bf16 => {
                sys::MlirLLVMTypeEncoding_MlirLLVMTypeEncodingFloatT
            }
            _ if prim.is_signed() => sys::MlirLLVMTypeEncoding_MlirLLVMTypeEncodingSigned,
            _ => sys::MlirLLVMTypeEncoding_MlirLLVMTypeEncodingUnsigned,
        };
        let name = self.text(&prim.to_string());
        make!(self, mlirLLVMDIBasicTypeAttrGet(TAG_BASE, name, bytes * 8, encoding))
    }

    pub fn pointer(self, name: &str, to: Option<Attribute<'c>>, bytes: u64) -> Attribute<'c> {
        self.derived(TAG_POINTER, name, to.map_or(NONE, |it| it.to_raw()), bytes, 0)
    }

    pub fn field(self, name: &str, ty: Attribute<'c>, bytes: u64, offset: u64) -> Attribute<'c> {
        self.derived(TAG_MEMBER, name, ty.to_raw(), bytes, offset)
    }

    fn derived(
        self,
        tag: u32,
        name: &str,
        base: MlirAttribute,
        bytes: u64,
        offset: u64,
    ) -> Attribute<'c> {
        let (name, no_address_space) = (self.text(name), -1);
        make!(
            self,
            mlirLLVMDIDerivedTypeAttrGet(
                tag,
                name,
                base,
                bytes * 8,
                0,
                offset * 8,
                no_address_space,
                NONE
            )
        )
    }

    pub fn structure(self, name: &str, fields: &[Attribute<'c>], bytes: u64) -> Attribute<'c> {
        self.composite(TAG_STRUCTURE, self.text(name), NONE, 0, bytes, fields)
    }

    /// A struct that a debugger looks up by its name.
    pub fn declaration(self, name: &str) -> Attribute<'c> {
        self.composite(TAG_STRUCTURE, self.text(name), NONE, FORWARD_DECLARATION, 0, &[])
    }

    pub fn array(self, element: Attribute<'c>, length: u64, bytes: u64) -> Attribute<'c> {
        let range = format!("#llvm.di_subrange<count = {} : i64>", length.min(i64::MAX as u64));
        let range = Attribute::parse(self.context, &range).expect("it is well formed");
        self.composite(TAG_ARRAY, NONE, element.to_raw(), 0, bytes, &[range])
    }

    fn composite(
        self,
        tag: u32,
        name: MlirAttribute,
        base: MlirAttribute,
        flags: i64,
        bytes: u64,
        parts: &[Attribute<'c>],
    ) -> Attribute<'c> {
        let parts: Vec<_> = parts.iter().map(|it| it.to_raw()).collect();
        let (count, parts) = (parts.len() as isize, parts.as_ptr());
        make!(
            self,
            mlirLLVMDICompositeTypeAttrGet(
                NONE,
                false,
                tag,
                name,
                NONE,
                0,
                NONE,
                base,
                flags,
                bytes * 8,
                0,
                count,
                parts,
                NONE,
                NONE,
                NONE,
                NONE
            )
        )
    }
}
