//! Asks clang's own driver what it makes of a command line. `planner/Planner.cpp` is the other side.

use crate::args::{self, Arg};
use crate::response;
use crate::toolchain::{Clang, Install};
use anyhow::{Context, Result, anyhow, bail};
use hauberk_host::memory;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Output};

/// What `clang -###` prints.
#[derive(Default)]
pub struct Plan {
    /// Clang will report an error, and run nothing.
    pub fails: bool,
    pub target: String,
    /// In the order in which clang reads them.
    pub config_files: Vec<OsString>,
    /// Each starts with its program.
    pub commands: Vec<Vec<OsString>>,
}

pub fn ask(words: &[OsString], install: &Install, clang: &Clang) -> Result<(Vec<Arg>, Plan)> {
    let input = words.iter().flat_map(|word| [word.as_bytes(), b"\0"]);
    let input = response::memory_file(&input.collect::<Vec<_>>().concat())?;
    let mut planner = Command::new(install.planner()?);
    let mut answer = run(planner.arg(&clang.path).stdin(input))?;
    let args = read_args(words, &answer.stdout)?;
    if !clang.is_planners() {
        // A wrapper may add flags, and another build of clang may have other defaults.
        let words = ["-###".into()].into_iter().chain(args::words(&args));
        answer = run(&mut response::command(&clang.path, words)?)?;
    }

    let text = String::from_utf8_lossy(&answer.stderr);
    let is_ours = |flag: &&str| flag.starts_with("-fhauberk") || flag.starts_with("-fno-hauberk");
    let unknown = text.lines().filter(|it| it.contains("unknown argument"));
    if let Some(flag) = (unknown.filter_map(|line| line.split('\'').nth(1))).find(is_ours) {
        bail!(
            "'{flag}' is in a configuration file or in CCC_OVERRIDE_OPTIONS, which only clang \
             reads; move it to the command line, a response file (@FILE) or HAUBERK_FLAGS"
        );
    }
    let mut plan = Plan::read(&answer.stderr);
    plan.fails = !answer.status.success();
    Ok((args, plan))
}

pub fn output(command: &mut Command) -> Result<Output> {
    let answer = command.output();
    answer.with_context(|| format!("cannot run {:?}", command.get_program()))
}

fn run(command: &mut Command) -> Result<Output> {
    let answer = output(command).map_err(memory::suspect)?;
    let program = command.get_program();
    if !matches!(answer.status.code(), Some(0 | 1)) {
        let (status, said) = (answer.status, String::from_utf8_lossy(&answer.stderr));
        let error = anyhow!(
            "{program:?} cannot tell what clang will do ({status}): {}",
            said.trim_end()
        );
        return Err(memory::suspect(error));
    }
    Ok(answer)
}

fn read_args(words: &[OsString], list: &[u8]) -> Result<Vec<Arg>> {
    let fields: Vec<_> = list.split(|&byte| byte == 0).collect();
    let entries = fields.chunks_exact(3).map_while(|entry| {
        let start: usize = String::from_utf8_lossy(entry[0]).parse().ok()?;
        Some((start, String::from_utf8_lossy(entry[1]), entry[2]))
    });
    let mut entries = entries.peekable();
    let mut args = Vec::new();
    while let Some((start, option, value)) = entries.next() {
        let words = &words[start..entries.peek().map_or(words.len(), |next| next.0)];
        match &*option {
            // It would take one of our flags for its value.
            "<incomplete>" => bail!("argument to '{}' is missing", words[0].to_string_lossy()),
            // Our link flags must follow the inputs, so `--` cannot stay.
            "--" => args.extend(words[1..].iter().map(|word| Arg::file(word))),
            _ => args.push(Arg {
                words: words.into(),
                option: option.into(),
                value: OsStr::from_bytes(value).into(),
            }),
        }
    }
    Ok(args)
}

impl Plan {
    pub fn read(mut text: &[u8]) -> Self {
        let mut plan = Self::default();
        while !text.is_empty() {
            let is_command = text.starts_with(b" \"");
            let (line, rest) = text.split_at(line_length(text, is_command));
            text = rest.get(1..).unwrap_or_default();
            if is_command {
                plan.commands.push(response::split(line));
            } else if let Some(target) = line.strip_prefix(b"Target: ") {
                plan.target = String::from_utf8_lossy(target).into();
            } else if let Some(path) = line.strip_prefix(b"Configuration file: ") {
                plan.config_files.push(OsStr::from_bytes(path).into());
            }
        }
        plan
    }
}

/// A quoted word of a command may hold line breaks.
fn line_length(text: &[u8], is_command: bool) -> usize {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let end = text.iter().position(|&byte| {
        is_quoted ^= is_command && byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b'\n' && !is_quoted
    });
    end.unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_cannot_pose_as_a_line() {
        let plan =
            Plan::read(b"Target: a\nsay \"\n \"cc\" \"\\\"\nTarget: b\n \" \"\\\\\"\n \"ld\"\n");
        assert_eq!(plan.target, "a");
        assert_eq!(
            plan.commands,
            [&["cc", "\"\nTarget: b\n ", "\\"][..], &["ld"]]
        );
    }
}
