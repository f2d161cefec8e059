//! What the user chooses.

use anyhow::{Result, bail};
use hauberk_driver::{Libc, Processor};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// x86_64-linux-musl or aarch64-linux-musl
    #[arg(long = "target", value_name = "TRIPLE", value_parser = processor_of)]
    pub processor: &'static Processor,
    /// The protections, as for -fhauberk=
    #[arg(long, value_name = "LIST", default_value = "default")]
    pub preset: String,
    /// Build with plain clang and no protection, for comparison
    #[arg(long, conflicts_with = "preset")]
    pub plain: bool,
    /// More flags for each compilation, such as '-g -march=x86-64-v3'
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    pub flags: String,
    /// A tarball or folder of musl's source, instead of Debian's
    #[arg(long, value_name = "PATH")]
    pub musl: Option<PathBuf>,
    /// The same for llvm-project, from version 22 up to clang's
    #[arg(long, value_name = "PATH")]
    pub llvm: Option<PathBuf>,
    /// The same for Linux, or for its installed headers
    #[arg(long, value_name = "PATH")]
    pub linux: Option<PathBuf>,
    /// Fetch Debian's packages again, to get their updates
    #[arg(long)]
    pub update: bool,
}

impl Options {
    pub(crate) fn triple(&self) -> String {
        self.processor.triple(Libc::MUSL)
    }
}

fn processor_of(triple: &str) -> Result<&'static Processor> {
    if let [name, "linux", "musl"] | [name, _, "linux", "musl"] =
        Vec::from_iter(triple.split('-'))[..]
    {
        let mut all = Processor::ALL.into_iter();
        if let Some(processor) = all.find(|it| it.name == name || it.debian_name == name) {
            return Ok(processor);
        }
    }
    let known = Processor::ALL.map(|it| it.triple(Libc::MUSL));
    bail!("choose {}", known.join(" or "))
}
