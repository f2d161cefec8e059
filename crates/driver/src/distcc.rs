//! Lets distcc make, on another machine, the very object that this one would make.
//!
//! distcc runs the compiler twice: here with `-E`, and on the server with that output. Preprocessed
//! source is not enough for us. It lacks `HAUBERK_FLAGS`, the seed and the ignore lists; the macros
//! from which the plugin learns FORTIFY's level; and the files, by which it tells a library's types
//! from the program's. So in distcc's `-E` run, and in no other, `send` writes a `Parcel` instead:
//! the command of clang's front end, and each file that it reads. On the server, `receive` runs that
//! command in a virtual file system that has only those files.
//!
//! Whatever goes wrong is an error, upon which distcc compiles on the client.

mod parcel;
mod receive;
mod send;

pub use receive::receive;
pub use send::send;

use crate::job::Job;
use crate::toolchain::Install;
use anyhow::{Context, Result, bail};
use sha2::{Digest, Sha256};
use std::fs;
use std::path::Path;

/// Front-end options, less their dashes, that load other code, or use files that we cannot follow.
const STAYS_LOCAL: &str = "\
    load plugin add-plugin fpass-plugin ivfsoverlay vfsoverlay working-directory include-pch \
    fmodules fmodule-file fmodule-output fprofile-instrument-use fprofile-sample-use \
    coverage-notes-file dependency-dot dependency-file header-include-file opt-record-file \
    serialize-diagnostic-file split-dwarf stack-usage-file stats-file ftime-trace \
    fthin-link-bitcode fthinlto-index frandomize-layout-seed-file fbasic-block-sections=list \
    fmemory-profile-use fprofile-remapping-file fcodegen-data-use foverride-record-layout \
    mlink-bitcode-file mlink-builtin-bitcode fembed-offload-object";

/// Makes the front end print each file that it reads, or finds with `__has_include`.
const LIST_FILES: [&str; 5] = ["-dependency-file", "-", "-MT", "parcel", "-sys-header-deps"];

/// Whether this is the run whose output distcc sends to a server.
pub fn is_client(job: &Job) -> bool {
    job.has(&["-E"])
        && job.output().is_none()
        && fs::read_link("/proc/self/fd/1").is_ok_and(|output| is_temporary(&output, "distcc_"))
}

pub fn is_server(job: &Job) -> bool {
    (job.output()).is_some_and(|output| is_temporary(output, "distccd_"))
}

fn is_temporary(path: &Path, prefix: &str) -> bool {
    const DIGITS: usize = 8;
    let number = (path.file_stem()).and_then(|stem| stem.to_str()?.strip_prefix(prefix));
    number.is_some_and(|it| it.len() == DIGITS && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Both sides ask, so that a server keeps distccd's rule against plugins whatever a parcel says.
fn check_portable(words: &[String]) -> Result<()> {
    for word in words {
        let name = word.trim_start_matches('-');
        let is_listed = || STAYS_LOCAL.split(' ').any(|stem| name.starts_with(stem));
        if word.starts_with('@') || (name != word && is_listed()) {
            bail!("clang's option '{word}' works only on the client");
        }
    }
    Ok(())
}

/// What must be the same on both sides. `banner` is what clang prints for `--version` or `-###`.
fn toolchain(install: &Install, banner: &str) -> Result<String> {
    let clang = banner.lines().find(|line| line.contains("clang version"));
    let clang = clang.context("clang does not tell its version")?;
    let plugin = Sha256::digest(crate::read(&install.plugin()?)?);
    let hauberk = env!("CARGO_PKG_VERSION");
    Ok(format!("Hauberk {hauberk} (plugin {plugin:.16x}), {clang}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_distccs_own_names_are_temporary() {
        assert!(is_temporary("/tmp/distccd_0a1b2c3d.o".as_ref(), "distccd_"));
        assert!(!is_temporary("distccd_options1.o".as_ref(), "distccd_"));
        assert!(!is_temporary("distccd_add.o".as_ref(), "distccd_"));
    }

    #[test]
    fn other_plugins_stay_local() {
        for word in ["-load", "--load=x.so", "-fpass-plugin=x.so", "@more"] {
            assert!(check_portable(&[word.into()]).is_err(), "{word}");
        }
        assert!(check_portable(&["-O2".into(), "load.c".into()]).is_ok());
    }
}
