//! All that one compile needs, as one file.

use anyhow::{Context, Result};
use std::path::{Component, Path, PathBuf};

/// Any other compiler stops at this line.
const MAGIC: &[u8] = b"#error only the same version of hauberk-cc can compile this (parcel 1)\n";

#[derive(Debug, Default, PartialEq)]
pub struct Parcel {
    pub toolchain: String,
    /// The client's working directory.
    pub folder: String,
    /// Empty without `diversify`.
    pub seed: String,
    pub loads_plugin: bool,
    /// What follows `clang -cc1`, less the output and the plugin's path.
    pub words: Vec<String>,
    /// What the front end wrote on the client for `dependency_flags`.
    pub dependencies: String,
    pub files: Vec<File>,
}

/// One file with two names must stay one, for `#pragma once`.
#[derive(Debug, PartialEq)]
pub struct File {
    /// As `virtual_name` gives them.
    pub names: Vec<String>,
    pub content: Vec<u8>,
}

impl Parcel {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer(MAGIC.into());
        for text in [
            &self.toolchain,
            &self.folder,
            &self.seed,
            &self.dependencies,
        ] {
            out.bytes(text.as_bytes());
        }
        out.number(self.loads_plugin.into());
        out.texts(&self.words);
        out.number(self.files.len());
        for file in &self.files {
            out.texts(&file.names);
            out.bytes(&file.content);
        }
        out.0
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut input = Reader(bytes.strip_prefix(MAGIC)?);
        let parcel = Self {
            toolchain: input.text()?,
            folder: input.text()?,
            seed: input.text()?,
            dependencies: input.text()?,
            loads_plugin: input.number()? != 0,
            words: input.list(Reader::text)?,
            files: input.list(|input| {
                Some(File {
                    names: input.list(Reader::text)?,
                    content: input.bytes()?.into(),
                })
            })?,
        };
        input.0.is_empty().then_some(parcel)
    }

    /// Where clang's virtual file system seeks a path: it resolves `..` without following links.
    pub fn virtual_name(&self, path: &str) -> Result<String> {
        let mut name = PathBuf::new();
        for part in Path::new(&self.folder).join(path).components() {
            match part {
                Component::ParentDir => _ = name.pop(),
                _ => name.push(part),
            }
        }
        text(name.as_os_str())
    }
}

/// Clang's description of a virtual file system is text.
pub fn text(word: impl AsRef<std::ffi::OsStr>) -> Result<String> {
    let word = word.as_ref();
    let text = word.to_str().map(String::from);
    text.with_context(|| format!("{word:?} is not UTF-8"))
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: usize) {
        self.0.extend((number as u64).to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.extend(bytes);
    }

    fn texts(&mut self, texts: &[String]) {
        self.number(texts.len());
        texts.iter().for_each(|text| self.bytes(text.as_bytes()));
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<usize> {
        let (number, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        u64::from_le_bytes(*number).try_into().ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        let (bytes, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(bytes)
    }

    fn text(&mut self) -> Option<String> {
        String::from_utf8(self.bytes()?.into()).ok()
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }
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
        let bytes = parcel.encode();
        assert_eq!(Parcel::decode(&bytes), Some(parcel));
        assert!((0..bytes.len()).all(|end| Parcel::decode(&bytes[..end]).is_none()));
    }
}
