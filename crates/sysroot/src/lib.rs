//! Builds a sysroot: musl, Linux's headers and LLVM's runtime libraries, all hardened (docs/sysroot.md).
//!
//! `sources` brings the three sources into the cache. Each of the `parts` is compiled from them by the
//! `toolchain` in a `workshop`, and is cached too. `output` then lays the parts into the user's folder,
//! beside the files of `describe`. The settings for each project's own build system are in
//! `share/hauberk/sysroot`.

mod assembly;
mod describe;
mod files;
mod options;
mod output;
mod parts;
mod sources;
mod toolchain;
mod workshop;

pub use options::Options;

use anyhow::Result;
use hauberk_recipe::cache::Cache;
use sources::Sources;
use std::path::{Path, PathBuf};
use toolchain::Toolchain;

/// Hears how a build gets on.
pub trait Observer {
    fn step(&self, step: &str);
    /// The step has run `done` of its `total` commands.
    fn advance(&self, done: usize, total: usize);
}

pub struct Built {
    pub target: String,
    /// The log of each part.
    pub logs: Vec<PathBuf>,
}

/// `prefix` is the install tree that holds `bin/hauberk-cc`.
pub fn build(
    prefix: &Path,
    options: &Options,
    folder: &Path,
    observer: &dyn Observer,
) -> Result<Built> {
    let target = options.triple();
    output::check(folder, &target)?;
    let cache = Cache::open()?;
    let toolchain = Toolchain::open(&cache, prefix, options)?;
    let sources = Sources::fetch(&cache, options, observer)?;
    let parts = parts::build(&cache, &toolchain, &sources, observer)?;
    output::write(folder, &target, |staged| {
        for part in &parts {
            files::copy(&part.root(), staged)?;
        }
        describe::write(staged, &toolchain, &sources)
    })?;
    let logs = parts.iter().map(parts::Part::log).collect();
    Ok(Built { target, logs })
}

/// The name of each source, and the folder of the cache that has it unpacked.
pub fn sources(options: &Options, observer: &dyn Observer) -> Result<Vec<(&'static str, PathBuf)>> {
    let sources = Sources::fetch(&Cache::open()?, options, observer)?;
    Ok(sources.all().map(|it| (it.name, it.tree())).into())
}
