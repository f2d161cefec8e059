//! All that one compile needs, as one file.

use anyhow::{Context, Result};
use hauberk_host::files::normalized;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Any other compiler stops at this line.
const MAGIC: &[u8] = b"#error only the same version of hauberk-cc can compile this (parcel 2)\n";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    pub toolchain: String,
    /// The client's working directory.
    pub folder: String,
    /// Empty without `diversify`.
    pub seed: String,
    pub loads_plugin: bool,
    /// What follows `clang -cc1`, less the output and the plugin's path.
    pub words: Vec<String>,
    /// What the front end wrote on the client for `LIST_FILES`.
    pub dependencies: String,
    pub files: Vec<File>,
}

/// One file with two names must stay one, for `#pragma once`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// As `virtual_name` gives them.
    pub names: Vec<String>,
    pub content: Vec<u8>,
}

impl Parcel {
    pub fn encode(&self) -> Result<Vec<u8>> {
        Ok(postcard::to_extend(self, MAGIC.to_vec())?)
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes.strip_prefix(MAGIC)?).ok()
    }

    /// Where clang's virtual file system seeks a path: it resolves `..` without following links.
    pub fn virtual_name(&self, path: &str) -> Result<String> {
        text(normalized(&Path::new(&self.folder).join(path)))
    }
}

/// Clang's description of a virtual file system is text.
pub fn text(word: impl AsRef<std::ffi::OsStr>) -> Result<String> {
    let word = word.as_ref();
    let text = word.to_str().map(String::from);
    text.with_context(|| format!("{word:?} is not UTF-8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_parcel_decodes() {
        let parcel = Parcel {
            seed: "7".into(),
            loads_plugin: true,
            words: vec!["-O2".into(), String::new()],
            files: vec![File {
                names: vec!["/a.h".into(), "/b.h".into()],
                content: vec![0, 255],
            }],
            ..Parcel::default()
        };
        let bytes = parcel.encode().unwrap();
        assert_eq!(Parcel::decode(&bytes), Some(parcel));
        assert!((0..bytes.len()).all(|end| Parcel::decode(&bytes[..end]).is_none()));
    }
}
