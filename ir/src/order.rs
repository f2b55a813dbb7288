//! The order of a program's functions, in dumps and in what is built.
//!
//! Reading a dump gives its functions new ids. This order survives that, so whatever follows it
//! comes out the same after a dump as without one.

use smallvec::{SmallVec, smallvec};

use crate::decls::{Decls, FnId, FnKind, ModuleId, Owner};

impl Decls {
    /// Sorts the entry file first, and the library last.
    pub fn module_rank(&self, module: ModuleId) -> impl Ord + use<> {
        (self.is_library(module), module != self.entry_module(), module)
    }

    /// Sorts by module, and then as declared. Instances follow their generic function, and lambdas
    /// their parent, so that `lift` and `monomorphize` show up in a diff as local changes.
    pub fn sort_functions(&self, functions: &mut [FnId]) {
        functions.sort_by_cached_key(|&function| {
            let (module, ancestry) = (self.functions[function].module, self.ancestry(function));
            // Drop glue is an instance of an intrinsic, but stands in the module of its type.
            let is_intrinsic = matches!(self.functions[ancestry[0].1].kind, FnKind::Intrinsic(_));
            (self.module_rank(module), is_intrinsic, ancestry)
        });
    }

    fn ancestry(&self, function: FnId) -> SmallVec<[(bool, FnId); 2]> {
        let (mut path, is_lambda) = match self.functions[function].owner {
            Owner::Instance(of) => (self.ancestry(of.function), false),
            Owner::Function(parent) => (self.ancestry(parent), true),
            Owner::Module | Owner::Trait(_) | Owner::Impl(_) => (smallvec![], false),
        };
        path.push((is_lambda, function));
        path
    }
}
