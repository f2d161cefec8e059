//! Where the parts of an install tree are. `PREFIX` is the folder that holds `bin`.

use std::path::{Path, PathBuf};

/// The folder of the plugin and the runtime. An install with another `LIBDIR` has a link to it.
pub fn library_folder(prefix: &Path) -> PathBuf {
    (prefix.join("share/hauberk/lib").canonicalize()).unwrap_or_else(|_| prefix.join("lib/hauberk"))
}
