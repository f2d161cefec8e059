//! A root file system: this machine's, or one that lies in a folder.

use std::ffi::OsString;
use std::fs;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};

/// As in Linux.
const MOST_LINKS: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Root(Option<PathBuf>);

impl Root {
    pub const HOST: Self = Self(None);

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(Some(folder.into()))
    }

    pub fn is_host(&self) -> bool {
        self.0.is_none()
    }

    /// Puts the root's folder before a path inside it. This follows no link.
    pub fn outside(&self, path: &Path) -> PathBuf {
        match &self.0 {
            Some(folder) => folder.join(path.strip_prefix("/").unwrap_or(path)),
            None => path.to_owned(),
        }
    }

    /// Where this machine has what a process in the root would find at `path`.
    pub fn locate(&self, path: &Path) -> Result<PathBuf> {
        match self.0 {
            Some(_) => Ok(self.outside(&self.canonicalize(path)?)),
            None => Ok(path.to_owned()),
        }
    }

    /// The absolute path inside the root, without links. Neither a link nor `..` leads out.
    pub fn canonicalize(&self, path: &Path) -> Result<PathBuf> {
        if self.is_host() {
            return fs::canonicalize(path);
        }
        let last_first = |path: &Path| Vec::from_iter(path.iter().rev().map(OsString::from));
        let (mut real, mut rest, mut links) = (PathBuf::from("/"), last_first(path), 0);
        while let Some(part) = rest.pop() {
            if part == ".." {
                real.pop();
            } else if part == "/" {
                real = part.into();
            } else if part != "." {
                let place = self.outside(&real.join(&part));
                if !place.symlink_metadata()?.is_symlink() {
                    real.push(part);
                    continue;
                }
                links += 1;
                if links > MOST_LINKS {
                    return Err(Error::other("too many levels of symbolic links"));
                }
                rest.extend(last_first(&place.read_link()?));
            }
        }
        Ok(real)
    }
}
