//! Tells ccache about the inputs that it cannot see: `HAUBERK_FLAGS`, ignore lists, models, the
//! plugin, and the flags of clang's configuration files.
//!
//! ccache keys a result on the preprocessor's output, so in ccache's own `-E` run, and in no other,
//! we put line markers before that output:
//!
//! ```text
//! # 1 "main.c"
//! # 1 "<hauberk 5d1f0c9a7be34410>"    a digest of those inputs
//! # 1 "exempt.txt"                    each of those files, for the direct mode to watch
//! # 1 "/dev/null/no-direct-mode"
//! ```
//!
//! In direct mode ccache does not run the compiler at all, and would answer a build that sets
//! `HAUBERK_FLAGS` with an object from one that did not. A marker that names no file makes it fall
//! back to the preprocessor. We leave that one out when ccache asks for our fingerprint each time,
//! unless the seed was drawn or there are configuration files. Its depend mode never runs the
//! preprocessor, and is refused.

use crate::args::Arg;
use crate::job::Job;
use crate::settings::Settings;
use crate::{compile, response};
use anyhow::{Context, Result, ensure};
use hauberk_host::maps;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, time::SystemTime};

/// Makes the driver print its fingerprint, for ccache's `compiler_check`.
pub const FINGERPRINT_FLAG: &str = "--hauberk-fingerprint";
const NO_SUCH_FILE: &str = "/dev/null/no-direct-mode";

/// A digest of all that decides an object's bytes, apart from the source and clang's flags.
pub fn fingerprint(job: &Job, settings: &Settings) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    compile::plugin_options(settings).hash(&mut hasher);
    // A seed that was drawn makes each compile a miss, as it should be.
    settings.seed.hash(&mut hasher);
    env::var_os("CCC_OVERRIDE_OPTIONS").hash(&mut hasher);
    let programs = [env::current_exe()?, job.install.plugin()?];
    for path in programs.iter().chain(settings.files().map(|file| file.1)) {
        if path.is_file() {
            crate::read(path)?.hash(&mut hasher);
        } else {
            // A pipe can be read only once, so its content counts as new.
            SystemTime::now().hash(&mut hasher);
        }
    }
    // Clang may be hundreds of megabytes, so judge it as ccache would.
    let clang = job.clang.path.metadata()?;
    (clang.len(), clang.modified()?).hash(&mut hasher);
    Ok(format!("{:016x}", hasher.finish()))
}

/// If ccache is running the preprocessor, starts its output for clang to continue. That is a file, or
/// with a newer ccache the standard output.
pub fn start_output(job: &Job, settings: &Settings) -> Result<Option<File>> {
    let output = job.output().filter(|path| *path != Path::new("-"));
    if !job.has(&["-E"]) || !is_for_ccache(output) {
        return Ok(None);
    }

    let digest = fingerprint(job, settings)?;
    // A configuration file may include others, so its effect stands for it.
    let is_configured = !job.plan.config_files.is_empty();
    let commands = is_configured.then_some(&job.compiles);
    let commands = BuildHasherDefault::<DefaultHasher>::new().hash_one(commands);
    let digest = format!("<hauberk {digest}{commands:016x}>");
    // The first marker names the main file, should this output be compiled.
    let mut names: Vec<&Path> = job.inputs().take(1).collect();
    names.push(digest.as_ref());
    names.extend(settings.files().map(|file| file.1.as_path()));
    let asks = env::var("CCACHE_COMPILERCHECK").is_ok_and(|it| it.contains(FINGERPRINT_FLAG));
    if !asks || is_configured || settings.is_seed_drawn {
        names.push(NO_SUCH_FILE.as_ref());
    }

    let markers: Vec<u8> = names.into_iter().flat_map(line_marker).collect();
    let start = || {
        let mut file = match output {
            Some(path) => File::create(path)?,
            None => io::stdout().as_fd().try_clone_to_owned()?.into(),
        };
        file.write_all(&markers).map(|()| Some(file))
    };
    start().with_context(|| {
        format!(
            "cannot write '{}'",
            output.unwrap_or("-".as_ref()).display()
        )
    })
}

/// The mode may be set in a file, so ccache itself is asked.
pub fn refuse_depend_mode(job: &Job) -> Result<()> {
    let is_depending = |ccache: PathBuf| {
        let mut asking = Command::new(ccache);
        let answer = asking.args(["--get-config", "depend_mode"]).output();
        answer.is_ok_and(|it| it.stdout == b"true\n")
    };
    ensure!(
        !(job.args.iter().any(Arg::lists_dependencies)
            && running_ccache().is_some_and(is_depending)),
        "in its depend mode, ccache may answer with an object that has other protections; \
         set CCACHE_NODEPEND=1"
    );
    Ok(())
}

/// The ccache that started us, perhaps through prefix commands.
fn running_ccache() -> Option<PathBuf> {
    // ccache sets this for the compiler that it runs.
    env::var_os("CCACHE_DISABLE")?;
    let parent_of = |process: &u32| maps::status(*process, "PPid")?.parse().ok();
    std::iter::successors(Some(parent_id()), parent_of)
        .filter_map(|process| fs::read_link(format!("/proc/{process}/exe")).ok())
        .find(|program| program.ends_with("ccache"))
}

/// A miss here could end in a stale hit, so either sign will do.
fn is_for_ccache(output: Option<&Path>) -> bool {
    let name = output.and_then(Path::file_name).unwrap_or_default();
    name.as_bytes().starts_with(b"cpp_stdout.") || running_ccache().is_some()
}

fn line_marker(name: &Path) -> Vec<u8> {
    let quoted = response::quoted_line(name.as_os_str(), b"\"\\\n");
    [&b"# 1 "[..], &quoted].concat()
}
