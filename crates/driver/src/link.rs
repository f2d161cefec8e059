//! The flags of a link: the linker for LTO, the shared symbols, the guards and the runtime.

use crate::args::joined;
use crate::frame::Frame;
use crate::job::Job;
use crate::processor::Processor;
use crate::protections::KEYED;
use crate::settings::Settings;
use crate::toolchain::LLVM_VERSION;
use crate::{cross, glibc, seed, shares, sysroot};
use anyhow::{Result, bail, ensure};
use hauberk_elf::abi;
use std::ffi::OsString;
use std::path::Path;

/// The flags that choose and set up the linker, and those that must follow the inputs. They are added with no
/// protection asked for too, since the inputs may be hardened.
pub fn flags(job: &Job, linker: &Path, settings: &Settings) -> Result<[Vec<OsString>; 2]> {
    let (mut choice, mut flags) = (Vec::new(), Vec::new());
    let hardens = !settings.protections.is_empty();
    // Nothing can have been hardened for a processor whose runtime was never built.
    let is_served =
        |it: &&Processor| hardens || it.is_host() || job.install.runtime(it, job.libc).is_ok();
    let Some(processor) = job.processor.filter(is_served) else {
        return Ok([choice, flags]);
    };
    let files = job.linker_files();
    if let Some(name) = files
        .iter()
        .find_map(|path| hauberk_elf::find_other_format(path))
    {
        bail!(
            "{name} was compiled for another format of the runtime; rebuild it with this hauberk-cc"
        );
    }

    let mut runs_lld = job.clang.matches_lld(linker);
    let is_unfit = cross::has_hosts_linker(job);
    if !runs_lld && (job.links_with_lto() || is_unfit) {
        if chooses_linker(job)? {
            ensure!(
                !(hardens && job.links_with_lto()),
                "link-time optimization needs lld {LLVM_VERSION}, the only linker that can load \
                 Hauberk's passes, but -fuse-ld or --ld-path selects another or a missing one; \
                 remove that flag, or -flto"
            );
            ensure!(!(hardens && is_unfit), cross::no_linker(processor));
        } else {
            let lld = job
                .clang
                .lld()
                .map_err(|problem| match job.links_with_lto() {
                    true => problem,
                    false => cross::no_linker(processor),
                })?;
            choice.extend(["-fuse-ld=lld".into(), joined("--ld-path=", lld)]);
            runs_lld = true;
        }
    }
    if hardens && !job.is_partial_link() {
        choice.extend((processor.link_flag)(job).map(OsString::from));
    }

    let has_hardened_libc = sysroot::is_hardened(job)?;
    let mut linker_words = Vec::new();
    if runs_lld {
        linker_words.push(joined("--load-pass-plugin=", job.install.plugin()?));
        let flags = settings.seed.into_iter().flat_map(seed::lld_flags);
        linker_words.extend(flags.map(OsString::from));
    }
    linker_words.extend(glibc::assertions_word(job, &files).map(OsString::from));
    linker_words.extend(shares::object(job, processor, files, settings)?);
    if !job.is_partial_link() {
        let has_key = KEYED.iter().any(|name| settings.protections.has(name));
        let mut require = |symbol: &str| linker_words.extend(["-u".into(), symbol.into()]);
        if hardens && settings.require_execute_only {
            require(abi::EXECUTE_ONLY_SYMBOL);
        }
        if hardens && settings.is_undumpable() {
            require(abi::UNDUMPABLE_SYMBOL);
        }
        if has_key && settings.recover.has_guards() {
            require(abi::WITH_RECOVER_SYMBOL);
        }
        // The runtime refers to it weakly, and trusts no environment without it.
        if (hardens || has_hardened_libc)
            && job.links_libc_statically()
            && !job.links_without_libc()
        {
            require("getauxval");
            for (protections, functions) in job.libc.wanted {
                if has_hardened_libc || protections.iter().any(|it| settings.protections.has(it)) {
                    functions.iter().copied().for_each(&mut require);
                }
            }
        }
        if has_key {
            linker_words.extend(settings.guards.linker_words(job, processor)?);
        }
        linker_words.extend([
            "--push-state".into(),
            "--no-whole-archive".into(),
            job.install.runtime(processor, job.libc)?.into(),
            "--pop-state".into(),
        ]);
    }
    // Unlike an input, -Xlinker is not subject to -x; unlike -Wl, it leaves commas alone.
    for word in linker_words {
        flags.extend(["-Xlinker".into(), word]);
    }
    Ok([choice, flags])
}

/// Offers clang a default, for which any program will do, and sees whether the build overrides it.
fn chooses_linker(job: &Job) -> Result<bool> {
    let offer = job.install.planner()?;
    let frame = Frame::new(job, vec![joined("-fuse-ld=", &offer)], Vec::new())?;
    let job = Job::ask(&frame.around(&job.args), &job.install, &job.clang)?;
    Ok(job.linker() != Some(&offer))
}
