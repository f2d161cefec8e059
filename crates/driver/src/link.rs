//! The flags of a link: the linker for LTO, the shared symbols, the guards and the runtime.

use crate::args::joined;
use crate::frame::Frame;
use crate::job::Job;
use crate::protections::KEYED;
use crate::seed::Seed;
use crate::settings::Settings;
use crate::toolchain::{Clang, Install, LLVM_VERSION};
use crate::{shares, x86_64};
use anyhow::{Result, bail, ensure};
use hauberk_elf::abi;
use std::ffi::OsString;
use std::path::Path;

/// The flags that choose the linker, and those that must follow the inputs. They are added with no
/// protection asked for too, since the inputs may be hardened.
pub fn flags(
    job: &Job,
    linker: &Path,
    settings: &Settings,
    install: &Install,
    clang: &Clang,
) -> Result<(Vec<OsString>, Vec<OsString>)> {
    let (mut choice, mut flags) = (Vec::new(), Vec::new());
    if !x86_64::is_supported(&job.plan.target) {
        return Ok((choice, flags));
    }
    let files = job.linker_files();
    if let Some(name) = files
        .iter()
        .find_map(|path| hauberk_elf::find_other_format(path))
    {
        bail!(
            "{name} was compiled for another format of the runtime; rebuild it with this hauberk-cc"
        );
    }
    let hardens = !settings.protections.is_empty();

    let mut runs_lld = clang.matches_lld(linker);
    if !runs_lld && job.links_with_lto() {
        if chooses_linker(job, install, clang)? {
            ensure!(
                !hardens,
                "link-time optimization needs lld {LLVM_VERSION}, the only linker that can load \
                 Hauberk's passes, but -fuse-ld or --ld-path selects another or a missing one; \
                 remove that flag, or -flto"
            );
        } else {
            choice.extend(["-fuse-ld=lld".into(), joined("--ld-path=", clang.lld()?)]);
            runs_lld = true;
        }
    }

    let mut linker_words = Vec::new();
    if runs_lld {
        linker_words.push(joined("--load-pass-plugin=", install.plugin()?));
        let flags = settings.seed.into_iter().flat_map(Seed::lld_flags);
        linker_words.extend(flags.map(OsString::from));
    }
    linker_words.extend(shares::object(job, files, settings, install, clang)?);
    if !job.is_partial_link() {
        let has_key = KEYED.iter().any(|name| settings.protections.has(name));
        let options = [
            (
                abi::EXECUTE_ONLY_SYMBOL,
                hardens && settings.require_execute_only,
            ),
            (abi::UNDUMPABLE_SYMBOL, hardens && settings.is_undumpable()),
            (
                abi::WITH_RECOVER_SYMBOL,
                has_key && settings.recover.has_guards(),
            ),
        ];
        for (option, _) in options.iter().filter(|option| option.1) {
            linker_words.extend(["-u".into(), option.into()]);
        }
        // The runtime refers to it weakly, and trusts no environment without it.
        if hardens && job.links_libc_statically() && !job.links_without_libc() {
            linker_words.extend(["-u".into(), "getauxval".into()]);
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
    Ok((choice, flags))
}

/// Offers clang a default, for which any program will do, and sees whether the build overrides it.
fn chooses_linker(job: &Job, install: &Install, clang: &Clang) -> Result<bool> {
    let offer = install.planner()?;
    let frame = Frame::new(job, vec![joined("-fuse-ld=", &offer)], Vec::new())?;
    let job = Job::ask(&frame.around(&job.args), install, clang)?;
    Ok(job.linker() != Some(&offer))
}
