//! Finds what the kernel will load for a command line.

use anyhow::{Context, Result, bail, ensure};
use hauberk_elf::escape;
use hauberk_host::files::{self, shown};
use rustix::fs::{Access, access};
use std::ffi::{CString, OsStr, OsString};
use std::fmt;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The arguments of `execve`. The environment is this process's.
pub struct Command {
    pub path: CString,
    arguments: Vec<CString>,
}

impl Command {
    pub fn new(path: &Path, arguments: &[OsString]) -> Result<Command> {
        let convert = |text: &OsStr| CString::new(text.as_bytes());
        let arguments = arguments.iter().map(|argument| convert(argument));
        Ok(Command {
            path: convert(path.as_os_str())?,
            arguments: arguments.collect::<Result<_, _>>()?,
        })
    }

    /// They end with a null pointer.
    pub fn argument_pointers(&self) -> Vec<*const libc::c_char> {
        let pointers = self.arguments.iter().map(|argument| argument.as_ptr());
        pointers.chain([std::ptr::null()]).collect()
    }

    /// Becomes the program, and installs nothing. Returns only with the reason why not.
    #[allow(unsafe_code)]
    pub fn execute(&self) -> anyhow::Error {
        crate::inherited::restore();
        // SAFETY: the path and the arguments end with nulls, and outlive the call.
        unsafe { libc::execv(self.path.as_ptr(), self.argument_pointers().as_ptr()) };
        anyhow::Error::new(io::Error::last_os_error()).context(format!("cannot run {self}"))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&escape(self.path.as_bytes()))
    }
}

pub struct Program {
    /// The command as a shell would execute it.
    pub command: Command,
    /// The ELF file that then runs: the command itself, or a script's interpreter.
    pub executable: PathBuf,
    /// The arguments that this file gets, from its own name on.
    pub arguments: Vec<OsString>,
}

impl Program {
    pub fn find(line: &[OsString]) -> Result<Program> {
        /// As many as Linux follows.
        const MOST_INTERPRETERS: usize = 4;
        let mut executable = search(line.first().context("no command was given")?)?;
        let mut arguments = line.to_vec();
        let mut command = Command::new(&executable, line)?;
        for _ in 0..=MOST_INTERPRETERS {
            let head = read_head(&executable)
                .with_context(|| format!("cannot read {} to sign it", shown(&executable)))?;
            if head.starts_with(&object::elf::ELFMAG) {
                return Ok(Program {
                    command,
                    executable,
                    arguments,
                });
            }
            let named = interpreter(&head);
            let is_bare = named.is_none();
            ensure!(
                !is_bare || !head.contains(&0),
                "{} is neither an ELF program nor a script",
                shown(&executable)
            );
            let words = named.unwrap_or_else(|| vec!["/bin/sh".into()]);
            arguments[0] = std::mem::replace(&mut executable, words[0].clone().into()).into();
            arguments.splice(..0, words);
            if is_bare {
                command = Command::new(&executable, &arguments)?;
            }
        }
        bail!("{command} has too many levels of interpreters")
    }
}

fn search(name: &OsStr) -> Result<PathBuf> {
    let cannot_run = || format!("cannot run {}", shown(name.as_ref()));
    if name.as_bytes().contains(&b'/') {
        access(name, Access::EXEC_OK).with_context(cannot_run)?;
        return Ok(name.into());
    }
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let found = which::which_in_global(name, Some(folders)).ok();
    let first = found.and_then(|mut found| found.next());
    first.with_context(|| cannot_run() + ": no such program is on the PATH")
}

fn read_head(path: &Path) -> Result<Vec<u8>> {
    /// As much as Linux reads.
    const HEAD_SIZE: u64 = 256;
    let mut head = Vec::new();
    files::open(path)?.take(HEAD_SIZE).read_to_end(&mut head)?;
    Ok(head)
}

/// The program of a `#!` line, and its one argument if it has any.
fn interpreter(head: &[u8]) -> Option<Vec<OsString>> {
    let line = head.split(|&byte| byte == b'\n').next()?;
    let line = line.strip_prefix(b"#!")?;
    let parts = line.trim_ascii().splitn(2, |byte| b" \t".contains(byte));
    let words: Vec<_> = parts
        .map(|part| OsStr::from_bytes(part.trim_ascii()).to_owned())
        .collect();
    (!words[0].is_empty()).then_some(words)
}
