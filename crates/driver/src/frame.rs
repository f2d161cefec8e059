//! Puts our flags around the build's own.
//!
//! Clang and the linkers let the last of two rival flags win, so our defaults come first, and the
//! runtime must follow each input. But clang puts the flags of its configuration files before the
//! whole command line, and those with a `$` after it. So where there are such files, our flags go
//! into two more: one before the build's files, and one after them.

use crate::args::{self, Arg, joined};
use crate::job::Job;
use crate::response;
use anyhow::Result;
use std::ffi::OsString;

pub struct Frame {
    head: Vec<OsString>,
    tail: Vec<OsString>,
    names_config_files: bool,
}

impl Frame {
    /// `after` holds only words for the linker: clang passes over any other flag with a `$`.
    pub fn new(job: &Job, before: Vec<OsString>, after: Vec<OsString>) -> Result<Self> {
        let mut head = Vec::new();
        let files = &job.plan.config_files;
        let names_config_files = !files.is_empty() && !job.plan.fails && !job.is_query();
        let tail = if names_config_files {
            let after = Vec::from_iter(after.iter().map(|word| joined("$", word)));
            let (first, last) = (response::store(&before)?, response::store(&after)?);
            let files = [&first].into_iter().chain(files).chain([&last]);
            head.push("--no-default-config".into());
            head.extend(files.map(|file| joined("--config=", file)));
            Vec::new()
        } else {
            head.extend(never_unused(before));
            never_unused(after)
        };
        Ok(Self {
            head,
            tail,
            names_config_files,
        })
    }

    pub fn around<'a>(&self, args: impl IntoIterator<Item = &'a Arg>) -> Vec<OsString> {
        let is_needed = |arg: &&Arg| !self.names_config_files || arg.option != "--config=";
        let words = args::words(args.into_iter().filter(is_needed));
        [&self.head[..], &Vec::from_iter(words), &self.tail].concat()
    }
}

/// Keeps clang from warning about those of our flags that a job has no use for.
pub fn never_unused(mut flags: Vec<OsString>) -> Vec<OsString> {
    if !flags.is_empty() {
        flags.insert(0, "--start-no-unused-arguments".into());
        flags.push("--end-no-unused-arguments".into());
    }
    flags
}
