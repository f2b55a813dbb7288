//! What stands in for the library in a *fragment*: a dump that has no library module.
//!
//! It declares what the solver and the passes ask for by name, and has no bodies. So every pass can
//! run on a fragment, but a fragment cannot be linked.

use crate::Sources;
use crate::decls::{Decls, FnId, ModuleId};
use crate::syntax::token::Token;

const PATH: &str = "prelude";

/// The tokens to read along with those of `dump`. There are none if it has its own library.
pub fn tokens_for(dump: &[Token], sources: &mut Sources) -> Vec<Token> {
    if dump.windows(2).any(|pair| pair[0].is("library") && pair[1].is("module")) {
        return Vec::new();
    }
    let file = sources.add("prelude.vxir".into(), include_str!("prelude.vxir"));
    super::tokens_of(sources, file).expect("the prelude is well formed").0
}

impl Decls {
    /// Whether the program was read from a dump that had no library, and so cannot be linked.
    pub fn is_fragment(&self) -> bool {
        self.modules.keys().any(|module| self.is_prelude(module))
    }

    pub fn is_prelude(&self, module: ModuleId) -> bool {
        self.is_library(module) && self.modules[module].path == PATH
    }

    /// Whether a fragment may use this function although it has no body.
    pub fn is_in_prelude(&self, function: FnId) -> bool {
        self.is_prelude(self.functions[function].module)
    }
}
