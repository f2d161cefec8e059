//! The installed copy of `kernel/`: series, fragments, variants and guest tests.

use crate::arch::{ARCHITECTURES, Arch};
use crate::series::Series;
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The version of Linux that guests run.
pub const GUEST_VERSION: &str = "6.12";

/// The fragments name it as a file beside `.config`.
pub(crate) const PLUGIN: &str = "hauberk.so";

pub struct Kit {
    pub(crate) root: PathBuf,
    pub(crate) plugin: PathBuf,
}

/// One way to build the guest's kernel.
pub struct Variant {
    pub name: String,
    pub arch: &'static Arch,
    pub(crate) series: Series,
    pub(crate) config: String,
    pub(crate) compiler: Compiler,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Compiler {
    Clang,
    Gcc,
}

/// A table of `variants.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    architectures: Vec<String>,
    patches: Vec<String>,
    fragments: Vec<String>,
    compiler: Compiler,
}

impl Kit {
    /// `prefix` is the install tree that holds `bin/hauberk`.
    pub fn open(prefix: &Path) -> Result<Self> {
        let root = prefix.join("share/hauberk/kernel");
        let root = root
            .canonicalize()
            .with_context(|| format!("cannot open {}; install Hauberk again", root.display()))?;
        let plugin = hauberk_host::install::library_folder(prefix).join(PLUGIN);
        Ok(Self { root, plugin })
    }

    pub(crate) fn series(&self, version: &str) -> Result<Series> {
        Series::read(&self.root.join(version).join("patches"))
    }

    /// `NAME.config`, followed by `NAME-ARCH.config`. There must be one for some architecture.
    pub(crate) fn fragment(&self, name: &str, arch: &Arch) -> Result<String> {
        let folder = self.root.join(GUEST_VERSION).join("config");
        let present = |arch: &Arch| {
            let files = [name.to_owned(), format!("{name}-{}", arch.name)];
            let files = files.map(|file| folder.join(file + ".config"));
            Vec::from_iter(files.into_iter().filter(|file| file.exists()))
        };
        if ARCHITECTURES.iter().all(|arch| present(arch).is_empty()) {
            bail!("there is no fragment {name}.config in {}", folder.display());
        }
        present(arch).iter().map(|file| read(file)).collect()
    }

    pub fn variant(&self, name: &str, arch: &'static Arch) -> Result<Variant> {
        let file = self.root.join(GUEST_VERSION).join("variants.toml");
        let mut all: BTreeMap<String, Description> = toml::from_str(&read(&file)?)
            .with_context(|| format!("cannot read {}", file.display()))?;
        all.retain(|_, variant| variant.architectures.iter().any(|name| name == arch.name));
        let Some(description) = all.remove(name) else {
            let known = Vec::from_iter(all.into_keys()).join(", ");
            bail!("{} has no variant `{name}`, only: {known}", arch.name);
        };
        let fragments = description.fragments.iter();
        Ok(Variant {
            name: name.to_owned(),
            arch,
            series: self.series(GUEST_VERSION)?.only(&description.patches)?,
            config: fragments
                .map(|name| self.fragment(name, arch))
                .collect::<Result<_>>()?,
            compiler: description.compiler,
        })
    }
}

pub(crate) fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// The sorted names of the folders in `parent` that hold `file`.
pub(crate) fn folders_with(parent: &Path, file: &str) -> Result<Vec<String>> {
    let entries =
        fs::read_dir(parent).with_context(|| format!("cannot list {}", parent.display()))?;
    let mut names: Vec<_> = entries
        .flatten()
        .filter(|entry| entry.path().join(file).is_file())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    Ok(names)
}
