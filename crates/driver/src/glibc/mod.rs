//! What the driver knows of glibc.

use crate::job::Job;
use crate::libc::Libc;
use hauberk_elf::abi;
use std::path::PathBuf;

pub const LIBC: Libc = Libc {
    environment: "gnu",
    folder_suffix: "",
    archives: "libc libc_nonshared libm libmvec libpthread libdl librt libutil libanl libresolv",
    // Level 3 aborts programs that use all of `malloc_usable_size`, as glibc 2.36 allows.
    fortify: Some("-D_FORTIFY_SOURCE=2"),
    takes_marks: true,
    wanted: &[],
    guard: Some,
    signals_hooks: None,
};

/// The word that sends libstdc++'s assertions to the runtime, if the `files` of a link lack that library.
pub(crate) fn assertions_word(job: &Job, files: &[PathBuf]) -> Option<String> {
    let mut names = files.iter().filter_map(|it| it.file_name()?.to_str());
    let is_needed = job.libc.environment == LIBC.environment
        && !job.is_partial_link()
        && !job.links_without_libc()
        && !names.any(|name| name.starts_with("libstdc++"));
    is_needed.then(|| format!("--wrap={}", abi::glibc::GNU_CXX_ASSERTION))
}
