//! What the signer knows of glibc's insides.

/// A symbol that only the loader defines.
pub const LOADER_SYMBOL: &str = "_rtld_global";
