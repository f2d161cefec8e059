//! Names each missing tool with its Debian package.

use anyhow::{Result, bail};
use std::collections::BTreeSet;
use std::path::Path;

/// A program on the `PATH` or an absolute path, and the package that has it.
#[derive(Clone, Copy)]
pub struct Tool(pub &'static str, pub &'static str);

impl Tool {
    fn exists(&self) -> bool {
        let path = Path::new(self.0);
        path.is_absolute() && path.exists() || which::which(path).is_ok()
    }
}

pub fn require<'a>(tools: impl IntoIterator<Item = &'a Tool>) -> Result<()> {
    let missing: Vec<_> = tools.into_iter().filter(|tool| !tool.exists()).collect();
    if !missing.is_empty() {
        let names: Vec<_> = missing.iter().map(|tool| tool.0).collect();
        let packages: BTreeSet<_> = missing.iter().map(|tool| tool.1).collect();
        let (names, packages) = (names.join(", "), Vec::from_iter(packages).join(" "));
        bail!("cannot find {names}; run: apt-get install {packages}");
    }
    Ok(())
}
