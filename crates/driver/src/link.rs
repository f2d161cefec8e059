//! The flags that follow the user's in a link: the linker for LTO, the guards and the runtime.

use crate::args::joined;
use crate::conflicts;
use crate::job::Job;
use crate::protections::{JITTER, POINTERS, RETURNS};
use crate::seed::Seed;
use crate::settings::Settings;
use crate::toolchain::{Clang, Install, LLVM_VERSION};
use anyhow::{Result, ensure};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// These are added with no protection asked for too, since the inputs may be hardened.
pub fn flags(
    job: &Job,
    settings: &Settings,
    install: &Install,
    clang: &Clang,
) -> Result<Vec<OsString>> {
    let mut flags = Vec::new();
    if conflicts::foreign_target(job).is_some() {
        return Ok(flags);
    }
    let hardens = !settings.protections.is_empty();

    let runs_lld = match chosen_linker(job) {
        Some((flag, program)) => {
            let is_lld = resolve(job, clang, &program).is_some_and(|path| clang.matches_lld(&path));
            ensure!(
                is_lld || !hardens || !job.uses_lto(),
                "link-time optimization needs lld {LLVM_VERSION}, the only linker that can load \
                 Hauberk's passes, but {flag} selects another or a missing one; \
                 remove that flag, or -flto"
            );
            is_lld
        }
        None if job.uses_lto() => {
            flags.extend(["-fuse-ld=lld".into(), joined("--ld-path=", clang.lld()?)]);
            true
        }
        None => false,
    };

    let mut linker_words = Vec::new();
    if runs_lld {
        linker_words.push(joined("--load-pass-plugin=", install.plugin()?));
        let flags = settings.seed.into_iter().flat_map(Seed::lld_flags);
        linker_words.extend(flags.map(OsString::from));
    }
    if !job.is_partial_link() {
        let has_key = [RETURNS, POINTERS, JITTER]
            .iter()
            .any(|name| settings.protections.has(name));
        let options = [
            (
                "require_execute_only",
                hardens && settings.require_execute_only,
            ),
            ("undumpable", hardens && settings.is_undumpable()),
            ("with_recover", has_key && settings.recover),
        ];
        for (option, _) in options.iter().filter(|option| option.1) {
            linker_words.extend(["-u".into(), joined("__hauberk_", option)]);
        }
        if has_key {
            linker_words.extend(settings.guards.linker_words(job, install)?);
        }
        linker_words.extend([
            "--push-state".into(),
            "--no-whole-archive".into(),
            install.runtime()?.into(),
            "--pop-state".into(),
        ]);
    }
    // Unlike an input, -Xlinker is not subject to -x; unlike -Wl, it leaves commas alone.
    for word in linker_words {
        flags.extend(["-Xlinker".into(), word]);
    }
    Ok(flags)
}

/// The flag with which the user chose a linker, and the program that it names.
fn chosen_linker(job: &Job) -> Option<(String, PathBuf)> {
    let value = |option| job.last_value(&[option]).filter(|value| !value.is_empty());
    let spell = |option, value: &OsStr| format!("{option}{}", value.to_string_lossy());
    if let Some(path) = value("--ld-path=") {
        return Some((spell("--ld-path=", path), path.into()));
    }
    let flavor = value("-fuse-ld=")?;
    let program = if flavor == "ld" || Path::new(flavor).is_absolute() {
        flavor.into()
    } else {
        joined("ld.", flavor)
    };
    Some((spell("-fuse-ld=", flavor), program.into()))
}

/// Looks for a linker where clang does.
fn resolve(job: &Job, clang: &Clang, program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return Some(program.into());
    }
    let prefixes = job.values(&["-B", "--prefix="]);
    let mut prefixed = prefixes.map(|prefix| Path::new(prefix).join(program));
    prefixed
        .find(|path| path.is_file())
        .or_else(|| clang.find_program(program))
}
