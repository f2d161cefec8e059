//! Builds on a folder that `hauberk sysroot` has made, whose programs start like any other.

use crate::cache::Key;
use crate::tree::Tree;
use anyhow::{Context, Result};
use hauberk_driver::sysroot::{FLAGS, Record};
use std::path::{Path, PathBuf};

const OPTION: &str = "--sysroot=";

pub struct Sysroot {
    /// Its full path.
    pub folder: PathBuf,
    target: String,
}

impl Sysroot {
    /// What the last `--sysroot=` names, if that is one of Hauberk's.
    pub(crate) fn of(flags: &[String]) -> Result<Option<Self>> {
        let Some(folder) = flags.iter().rev().find_map(|it| it.strip_prefix(OPTION)) else {
            return Ok(None);
        };
        let Some(record) = Record::read(Path::new(folder))? else {
            return Ok(None);
        };
        Ok(Some(Self {
            folder: std::fs::canonicalize(folder)?,
            target: record.target().to_owned(),
        }))
    }

    /// The flags with the sysroot's own. Plain clang knows none of its defaults. A shared program
    /// names the sysroot's loader, or it would run on this machine's musl.
    pub(crate) fn complete(&self, flags: &[String]) -> Vec<String> {
        let (folder, target) = (self.folder.display(), &self.target);
        let mut all = vec![format!("--target={target}"), format!("{OPTION}{folder}")];
        all.extend(FLAGS.map(String::from));
        if !flags
            .iter()
            .any(|it| it == "-static" || it == "-static-pie")
        {
            let processor = target.split('-').next().unwrap_or_default();
            all.push(format!(
                "-Wl,--dynamic-linker={folder}/lib/ld-musl-{processor}.so.1,-rpath,{folder}/usr/lib"
            ));
        }
        all.extend(flags.iter().filter(|it| !it.starts_with(OPTION)).cloned());
        all
    }

    pub(crate) fn digest(&self) -> Result<Key> {
        let digest = Tree::list(&self.folder, |_| false).and_then(|tree| tree.digest());
        digest.with_context(|| format!("cannot read the sysroot {}", self.folder.display()))
    }
}
