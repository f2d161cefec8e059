//! The client's side: packs a compile, where distcc asks for preprocessed source.

use super::parcel::{File, Parcel, text};
use super::{LIST_FILES, check_portable, toolchain};
use crate::args::Arg;
use crate::frame::Frame;
use crate::job::Job;
use crate::planner::{self, Plan};
use crate::response;
use crate::settings::Settings;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{Write, stderr};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Output;
use std::{env, fs, mem};

/// distcc does not tell us the object's name. An option that shows this one depends on it.
const OBJECT: &str = "hauberk-unknown-object";
const ACTIONS: [&str; 2] = ["-emit-obj", "-emit-llvm-bc"];

/// The parcel for the compile that the job preprocesses.
pub fn send(job: &Job, frame: &Frame, settings: &Settings) -> Result<Vec<u8>> {
    let is_kept = |arg: &&Arg| arg.option != "-E" && !arg.lists_dependencies();
    let parcel = pack(job, frame.around(job.args.iter().filter(is_kept)), settings);
    let parcel = parcel.context("distcc cannot send this compile")?;
    // Only distcc's own command writes the dependency file that the build asked for.
    if job.args.iter().any(Arg::lists_dependencies) {
        run(job, frame.around(&job.args))?;
    }
    parcel.encode()
}

fn pack(job: &Job, mut compile: Vec<OsString>, settings: &Settings) -> Result<Parcel> {
    for (what, path) in settings.files() {
        ensure!(path.is_file(), "the {what} {path:?} is no regular file");
    }
    compile.extend(["-###", "-c", "-o", OBJECT].map(OsString::from));
    let plan = run(job, compile)?.stderr;
    let plan = String::from_utf8(plan).context("the command is not UTF-8")?;
    let whole = front_end_words(&plan)?;

    let mut words = whole.clone();
    let plugin = text(job.install.plugin()?)?;
    let loads_plugin = remove(&mut words, &["-load", &plugin]);
    remove(&mut words, &[&format!("-fpass-plugin={plugin}")]);
    check_portable(&words)?;
    ensure!(
        !words.iter().any(|word| word.contains(OBJECT)),
        "a flag, such as -frecord-command-line, needs the object's name"
    );

    let seed = settings.seed.map(|seed| seed.to_string());
    let mut parcel = Parcel {
        toolchain: toolchain(&job.install, &plan)?,
        folder: text(env::current_dir()?)?,
        seed: seed.unwrap_or_default(),
        loads_plugin,
        words,
        dependencies: list_dependencies(job, whole)?,
        files: Vec::new(),
    };
    parcel.files = gather(&parcel)?;
    Ok(parcel)
}

fn list_dependencies(job: &Job, mut words: Vec<String>) -> Result<String> {
    let action = words.iter_mut().find(|it| ACTIONS.contains(&it.as_str()));
    *action.context("it makes no object")? = "-Eonly".into();
    words.insert(0, "-cc1".into());
    words.extend(LIST_FILES.map(String::from));
    String::from_utf8(run(job, words)?.stdout).context("cannot read the list of its files")
}

/// Warnings are not shown, since the server will give them again.
fn run(job: &Job, words: Vec<impl Into<OsString>>) -> Result<Output> {
    let output = planner::output(&mut response::command(&job.clang.path, words)?)?;
    if !output.status.success() {
        stderr().write_all(&output.stderr)?;
        bail!("clang failed");
    }
    Ok(output)
}

/// What follows `clang -cc1` in the answer to `-###`, less the output.
fn front_end_words(plan: &str) -> Result<Vec<String>> {
    let commands = Plan::read(plan.as_bytes()).commands;
    let [words] = &commands[..] else {
        bail!("it takes more than clang's front end");
    };
    let mut words: Vec<_> = words.iter().skip(1).map(text).collect::<Result<_>>()?;
    ensure!(
        remove(&mut words, &["-cc1"]) && remove(&mut words, &["-o", OBJECT]),
        "it is no compile of C or C++"
    );
    Ok(words)
}

/// Removes the first such run of words, and tells whether there was one.
fn remove(words: &mut Vec<String>, run: &[&str]) -> bool {
    let found = words.windows(run.len()).position(|window| window == run);
    found.map(|at| words.drain(at..at + run.len())).is_some()
}

fn gather(parcel: &Parcel) -> Result<Vec<File>> {
    let mut files = Vec::new();
    let (mut by_inode, mut by_name) = (HashMap::new(), HashMap::new());
    for path in prerequisites(&parcel.dependencies) {
        let status = fs::metadata(&path).with_context(|| format!("cannot read '{path}'"))?;
        ensure!(status.is_file(), "'{path}' is no regular file");
        let index = *(by_inode.entry((status.dev(), status.ino()))).or_insert(files.len());
        if index == files.len() {
            files.push(File {
                names: Vec::new(),
                content: crate::read(Path::new(&path))?,
            });
        }
        let name = parcel.virtual_name(&path)?;
        match by_name.insert(name.clone(), index) {
            None => files[index].names.push(name),
            Some(other) => ensure!(
                other == index,
                "a symbolic link makes '{path}' look like another file, '{name}'"
            ),
        }
    }
    Ok(files)
}

/// The names after the target of a rule that clang wrote for make.
fn prerequisites(rule: &str) -> Vec<String> {
    let (mut names, mut name) = (Vec::new(), String::new());
    let mut rest = rule.chars().peekable();
    while let Some(next) = rest.next() {
        match (next, rest.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => name.extend(rest.next()),
            ('\\', Some('\n')) => {}
            (' ' | '\n', _) => names.push(mem::take(&mut name)),
            _ => name.push(next),
        }
    }
    let names = names.into_iter().filter(|name| !name.is_empty());
    names.skip(1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prerequisites_lose_their_escapes() {
        let names = prerequisites("parcel: a\\ b.c \\\n  c\\#$$.h d:e.h\n");
        assert_eq!(names, ["a b.c", "c#$.h", "d:e.h"]);
    }
}
