//! Response files (`@file`), read as clang and the GNU tools read them.

use crate::args::joined;
use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, memfd_create};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Command;

/// Deeper nesting than this is taken for a cycle.
const MAX_DEPTH: usize = 64;
/// Half of the room that Linux always grants to the arguments and the environment.
const MAX_EXEC_BYTES: usize = 64 * 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Replaces each `@file` with the words in that file. One that names no file stays as it is.
pub fn expand(words: Vec<OsString>) -> Result<Vec<OsString>> {
    ensure!(
        !words.iter().any(|word| word == "--rsp-quoting=windows"),
        "--rsp-quoting=windows is not supported; quote response files as a POSIX shell would"
    );
    let mut expanded = Vec::with_capacity(words.len());
    expand_into(&mut expanded, words, 0)?;
    Ok(expanded)
}

fn expand_into(expanded: &mut Vec<OsString>, words: Vec<OsString>, depth: usize) -> Result<()> {
    for word in words {
        let Some(path) = word.as_bytes().strip_prefix(b"@") else {
            expanded.push(word);
            continue;
        };
        let path = Path::new(OsStr::from_bytes(path));
        ensure!(
            depth < MAX_DEPTH,
            "response file '{}' includes itself",
            path.display()
        );
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => expanded.push(word),
            text => {
                let text = text
                    .with_context(|| format!("cannot read response file '{}'", path.display()))?;
                let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
                expand_into(expanded, split(text), depth + 1)?;
            }
        }
    }
    Ok(())
}

/// Splits text into words. Unlike in a shell, a backslash escapes inside single quotes too.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word
                .get_or_insert_default()
                .push(bytes.next().unwrap_or(byte)),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words.into_iter().map(OsString::from_vec).collect()
}

fn join(words: &[OsString]) -> Vec<u8> {
    Vec::from_iter(words.iter().flat_map(|word| quoted_line(word, b"\"\\")))
}

/// A word in double quotes, with C's escape for each `special` byte, and a line break.
pub fn quoted_line(word: &OsStr, special: &[u8]) -> Vec<u8> {
    let mut line = vec![b'"'];
    for byte in word.as_bytes() {
        match special.contains(byte) {
            true => line.extend(byte.escape_ascii()),
            false => line.push(*byte),
        }
    }
    line.extend(b"\"\n");
    line
}

/// The words go into a response file if they may be too long for `execve`.
pub fn command(program: &Path, words: impl IntoIterator<Item: Into<OsString>>) -> Result<Command> {
    let mut words = Vec::from_iter(words.into_iter().map(Into::into));
    let size = |word: &OsString| word.len() + 1 + size_of::<usize>();
    if words.iter().map(size).sum::<usize>() > MAX_EXEC_BYTES {
        words = vec![joined("@", store(&words)?)];
    }
    let mut command = Command::new(program);
    command.args(words);
    Ok(command)
}

/// Gives the name under which clang can read these words. The file lives in memory, since nothing of
/// ours runs after clang to delete it.
pub fn store(words: &[OsString]) -> Result<OsString> {
    store_bytes(&join(words))
}

/// The same for any content. The programs that clang runs can read it too.
pub fn store_bytes(content: &[u8]) -> Result<OsString> {
    let descriptor = memory_file(content)?.into_raw_fd();
    Ok(format!("/proc/self/fd/{descriptor}").into())
}

pub fn memory_file(content: &[u8]) -> Result<File> {
    let write = || -> std::io::Result<_> {
        let file = File::from(memfd_create("hauberk-arguments", MemfdFlags::empty())?);
        file.write_all_at(content, 0).map(|()| file)
    };
    write().context("cannot make a file in memory for clang's arguments")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_follows_gnu_quoting() {
        let words = split(b"a\\ b 'c \\' d'\r\n\t-D\"x y\"z \"open");
        assert_eq!(words, ["a b", "c ' d", "-Dx yz", "open"]);
    }

    #[test]
    fn split_undoes_join() {
        let words = [&b"a b"[..], b"", b"\"'\\", b"\n", b"\xff"]
            .map(|word| OsString::from_vec(word.into()));
        assert_eq!(split(&join(&words)), words);
    }
}
