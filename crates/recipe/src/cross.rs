//! Builds for another processor, whose programs run under an emulator.

use crate::cache::{Cache, Entry, Key};
use crate::format::Package;
use crate::tree::Tree;
use crate::{Progress, debian};
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::time::Duration;
use walkdir::WalkDir;

/// Debian's name for each processor.
const DEBIAN_NAMES: [(&str, &str); 2] = [("x86_64", "amd64"), ("aarch64", "arm64")];
/// How much slower than the machine the emulator may be.
const SLOWDOWN: u32 = 10;

/// A processor that is not this machine's.
#[derive(Clone, Copy)]
pub struct Target {
    pub processor: &'static str,
    debian_name: &'static str,
}

/// Debian's libraries for a target, unpacked in the cache.
pub(crate) struct Libraries {
    target: Target,
    root: Entry,
}

impl Target {
    /// What the last `--target=` names, unless that is this machine.
    pub(crate) fn of(flags: &[String]) -> Option<Self> {
        let mut triples = flags.iter().filter_map(|it| it.strip_prefix("--target="));
        let wanted = triples.next_back()?.split('-').next()?;
        let is_foreign =
            |(name, _): &(&str, _)| *name == wanted && wanted != std::env::consts::ARCH;
        let (processor, debian_name) = DEBIAN_NAMES.into_iter().find(is_foreign)?;
        Some(Self {
            processor,
            debian_name,
        })
    }

    /// Stretches a time limit for a run under the emulator.
    pub fn stretch(target: Option<Self>, time: Duration) -> Duration {
        time.saturating_mul(target.map_or(1, |_| SLOWDOWN))
    }

    pub(crate) fn fetch(
        self,
        cache: &Cache,
        packages: &[Package],
        progress: Progress,
    ) -> Result<Libraries> {
        let qualify = |package: &Package| format!("{}:{}", package.0, self.debian_name);
        let names = Vec::from_iter(packages.iter().map(qualify));
        let slot = Key::default().with_all(&names).hex();
        let root = cache.entry("libraries", &slot, &Key::default(), |root| {
            for name in &names {
                progress(&format!("fetching Debian's package {name}"));
                let unpacked = debian::unpack_binary_package(cache, name)
                    .with_context(|| format!("cannot fetch {name}"))?;
                Tree::list(unpacked.path(), |it| it.ends_with("usr/share"))?.copy_to(root)?;
            }
            confine_links(root)
        })?;
        Ok(Libraries { target: self, root })
    }
}

impl Libraries {
    /// What lets the compiler, the linker and the loader find them.
    pub fn flags(&self) -> Vec<String> {
        let root = self.root.path.display();
        let triple = format!("{}-linux-gnu", self.target.processor);
        let mut flags = vec![
            format!("-isystem{root}/usr/include/{triple}"),
            format!("-isystem{root}/usr/include"),
        ];
        for folder in ["usr/lib", "lib"] {
            flags.push(format!("-L{root}/{folder}/{triple}"));
            flags.push(format!("-Wl,-rpath,{root}/{folder}/{triple}"));
        }
        flags
    }
}

/// Debian's links to libraries may be absolute, and would lead to this machine's files.
fn confine_links(root: &Path) -> Result<()> {
    for entry in WalkDir::new(root).into_iter().collect::<Vec<_>>() {
        let link = entry?.into_path();
        let target = fs::read_link(&link).unwrap_or_default();
        if let Ok(inside) = target.strip_prefix("/") {
            fs::remove_file(&link)?;
            std::os::unix::fs::symlink(root.join(inside), link)?;
        }
    }
    Ok(())
}
