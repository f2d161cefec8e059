//! `hauberk-cc` and `hauberk-c++`: clang with Hauberk's protections.

use anyhow::{Context, Result};
use hauberk_driver::Action;
use hauberk_host::{ending, memory};
use std::ffi::OsString;
use std::io::{Write, stdout};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    ending::guard();
    ending::own_children();
    // A parent may have left SIGCHLD ignored, and then the planner's status could not be read.
    ending::set_ignored(libc::SIGCHLD, false);
    let mut words = std::env::args_os();
    let program = PathBuf::from(words.next().unwrap_or_default());
    let is_cxx = (program.file_name()).is_some_and(|name| name.to_string_lossy().contains("++"));
    let name = if is_cxx { "hauberk-c++" } else { "hauberk-cc" };
    match run(name, is_cxx, words.collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{name}: error: {error:#}");
            match error.is::<memory::Limited>() {
                true => ExitCode::from(ending::FAILED),
                false => ExitCode::FAILURE,
            }
        }
    }
}

fn run(name: &str, is_cxx: bool, words: Vec<OsString>) -> Result<()> {
    let remark = |text: &str| eprintln!("{name}: remark: {text}");
    match hauberk_driver::plan(is_cxx, words, remark)? {
        Action::Exec(mut clang) => {
            Err(clang.exec()).with_context(|| format!("cannot run {:?}", clang.get_program()))
        }
        Action::Print(bytes) => Ok(stdout().write_all(&bytes).and_then(|()| stdout().flush())?),
    }
}
