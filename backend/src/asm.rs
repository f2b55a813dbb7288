//! Generates machine code.
//!
//! ```llvm-before
//! %2 = add i32 %0, 1
//! ret i32 %2
//! ```
//! ```asm-after
//! leal 1(%rdi), %eax
//! retq
//! ```
//!
//! LLVM's code generator selects instructions, allocates registers and writes an object file
//! directly. Assembly text is made only for someone who wants to read it. For a GPU the text, PTX,
//! is all there is: the host's code carries it, and the driver finishes it.

use std::ffi::c_void;

use inkwell::context::Context;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, core};
use inkwell::module::Module;
use inkwell::targets::{FileType, TargetMachine};
use vx_ir::{Diagnostic, Stage};
use vx_passes::pass::{Pass, Role};

use crate::mlir_support::Complaint;
use crate::unit::Form;
use crate::{Run, Unit};

pub const PASS: Pass<Run> = Pass {
    name: "asm",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("asm.rs"),
    run: Run { from: Stage::Llvm, to: Stage::Assembly, apply },
};

fn apply(unit: &mut Unit) -> Result<(), Diagnostic> {
    let Form::Llvm(llvm) = &unit.form else { panic!("`asm` follows `llvm`") };
    let machine = unit.job.target.machine();
    let object = llvm.with_dependent(|context, module| {
        first_error(context, || {
            if unit.job.target.is_gpu {
                let bytes = emit(&machine, module, FileType::Assembly);
                return Form::Object {
                    assembly: Some(String::from_utf8_lossy(&bytes).into_owned()),
                    bytes,
                };
            }
            if unit.job.target.is_firmware {
                crate::firmware::prepare(module);
            }
            // The code generator rewrites the module as it goes, so the text comes from a copy.
            let text =
                unit.keeps_assembly.then(|| emit(&machine, &module.clone(), FileType::Assembly));
            let assembly = text.map(|text| String::from_utf8_lossy(&text).into_owned());
            Form::Object { bytes: emit(&machine, module, FileType::Object), assembly }
        })
    });
    unit.form = object.map_err(|message| unit.blame(Complaint { message, place: None }))?;
    Ok(())
}

fn emit(machine: &TargetMachine, module: &Module, kind: FileType) -> Vec<u8> {
    let buffer = machine.write_to_memory_buffer(module, kind);
    buffer.expect("each of our targets writes both kinds of file").as_slice().to_vec()
}

/// Runs `action` with LLVM kept off stderr. Left alone, it ends the process on an error in inline
/// assembly.
#[allow(unsafe_code, reason = "inkwell cannot set a diagnostic handler")]
pub(crate) fn first_error<T>(context: &Context, action: impl FnOnce() -> T) -> Result<T, String> {
    extern "C" fn record(info: LLVMDiagnosticInfoRef, first: *mut c_void) {
        // SAFETY: LLVM passes a live diagnostic and the pointer given below, and the description
        // is ours to free.
        unsafe {
            if core::LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
                let description = core::LLVMGetDiagInfoDescription(info);
                let text = std::ffi::CStr::from_ptr(description).to_string_lossy();
                let line = text.lines().next().unwrap_or_default().to_owned();
                (*first.cast::<Option<String>>()).get_or_insert(line);
                core::LLVMDisposeMessage(description);
            }
        }
    }

    let mut first: Option<String> = None;
    // SAFETY: the handler is removed again while `first` is still alive.
    let result = unsafe {
        core::LLVMContextSetDiagnosticHandler(context.raw(), Some(record), (&raw mut first).cast());
        let result = action();
        core::LLVMContextSetDiagnosticHandler(context.raw(), None, std::ptr::null_mut());
        result
    };
    first.map_or(Ok(result), Err)
}
