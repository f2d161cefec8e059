//! Targets and flags with which a protection cannot work.

use crate::job::Job;
use crate::protections::{DIVERSIFY, JITTER, POINTERS, RETURNS};
use crate::settings::Settings;
use anyhow::{Result, bail, ensure};

const INTERCEPTS: &str = "its runtime must see every libc call and own the address space, \
                          but fortified calls and Hauberk's runtime go around it";
const MOVES_FRAMES: &str = "it is a rival defence of return addresses, with its own stack layout";

/// Sanitizers that only add checks to the code, such as `undefined` and `cfi`, do not clash.
const CLASHING_SANITIZERS: [(&str, &str); 13] = [
    ("address", INTERCEPTS),
    ("kernel-address", INTERCEPTS),
    ("hwaddress", INTERCEPTS),
    ("kernel-hwaddress", INTERCEPTS),
    ("memory", INTERCEPTS),
    ("kernel-memory", INTERCEPTS),
    ("thread", INTERCEPTS),
    ("dataflow", INTERCEPTS),
    ("type", INTERCEPTS),
    ("numerical", INTERCEPTS),
    ("realtime", INTERCEPTS),
    ("safe-stack", MOVES_FRAMES),
    ("shadow-call-stack", MOVES_FRAMES),
];

pub fn check(job: &Job, settings: &Settings) -> Result<()> {
    // No protection applies to hand-written assembly, so none can be lost there.
    if settings.protections.is_empty() || job.only_assembles() {
        return Ok(());
    }
    if let Some(flag) = foreign_target(job) {
        bail!(
            "{flag} is not supported: Hauberk protects only 64-bit x86 Linux with glibc; \
             remove it, or build this part unprotected with -fhauberk=none"
        );
    }
    for (sanitizer, reason) in CLASHING_SANITIZERS {
        if sanitizes(job, sanitizer) {
            bail!(
                "-fsanitize={sanitizer} cannot be combined with Hauberk: {reason}; \
                 remove it, or add -fhauberk=none to the sanitizer build"
            );
        }
    }
    if let Some(flag) = skips_the_plugin(job) {
        bail!(
            "{flag} keeps Hauberk's passes from running; \
             remove it, or build this part unprotected with -fhauberk=none"
        );
    }
    refuse(
        clash_with_runtime(job),
        &[RETURNS, POINTERS, JITTER],
        settings,
    )?;
    refuse(clash_with_diversify(job), &[DIVERSIFY], settings)?;
    refuse(clash_with_jitter(job), &[JITTER], settings)?;
    refuse(clash_with_returns(job), &[RETURNS], settings)
}

/// A flag, and why it cannot work.
type Clash<'a> = Option<(&'a str, &'static str)>;

/// Fails if there is a clash and one of the `affected` protections is on.
fn refuse(clash: Clash, affected: &[&str], settings: &Settings) -> Result<()> {
    let Some((flag, reason)) = clash else {
        return Ok(());
    };
    let mut names = affected.to_vec();
    names.retain(|name| settings.protections.has(name));
    ensure!(
        names.is_empty(),
        "{flag} cannot be combined with the '{}' protection{}: {reason}; \
         remove it, or build this part with -fno-hauberk={}",
        names.join("' and '"),
        if names.len() > 1 { "s" } else { "" },
        names.join(",")
    );
    Ok(())
}

/// The flag, if any, that selects a target other than x86-64 Linux with glibc.
pub fn foreign_target(job: &Job) -> Option<String> {
    let width = job.last(&["-m16", "-m32", "-mx32", "-m64"]);
    if let Some(flag) = width.filter(|&flag| flag != "-m64") {
        return Some(flag.into());
    }
    let triple = job.last_value(&["--target=", "-target"])?.to_string_lossy();
    let parts: Vec<_> = triple.split('-').collect();
    let is_x86_64 = match parts[0] {
        "x86_64" | "amd64" => true,
        "i386" | "i486" | "i586" | "i686" => width.is_some(),
        _ => false,
    };
    let is_glibc = matches!(parts[..], [.., "linux"] | [.., "linux", "gnu"]);
    (!is_x86_64 || !is_glibc).then(|| format!("the target '{triple}'"))
}

fn skips_the_plugin(job: &Job) -> Option<&'static str> {
    let embeds = job
        .flags()
        .rfind(|flag| flag.starts_with("-fembed-bitcode"));
    if embeds.is_some_and(|flag| !flag.ends_with("=off")) {
        return Some("-fembed-bitcode");
    }
    let disables = |value| value == "-disable-llvm-passes" || value == "-disable-llvm-optzns";
    (job.values(&["-Xclang"]).any(disables)).then_some("-Xclang -disable-llvm-passes")
}

fn sanitizes(job: &Job, sanitizer: &str) -> bool {
    let verdict = |flag: &str| {
        let (option, list) = flag.split_once('=')?;
        let names = |wanted| list.split(',').any(|name| name == wanted);
        match option {
            "-fsanitize" if names(sanitizer) => Some(true),
            "-fno-sanitize" if names(sanitizer) || names("all") => Some(false),
            _ => None,
        }
    };
    job.flags().rev().find_map(verdict).unwrap_or(false)
}

/// The first of some rival flags, if it comes last.
fn winner<'a>(job: &Job<'a>, rivals: &[&str]) -> Option<&'a str> {
    job.last(rivals).filter(|&flag| flag == rivals[0])
}

/// What keeps code from calling the runtime for a MAC.
fn clash_with_runtime<'a>(job: &Job<'a>) -> Clash<'a> {
    let soft_float = winner(job, &["-msoft-float", "-mno-soft-float", "-mhard-float"]);
    if let Some(flag) = disables_sse2(job).or(soft_float) {
        return Some((flag, "the MAC is computed in SSE registers"));
    }
    let reason = match job.last_value(&["-mcmodel="])?.to_str()? {
        "large" => "the checks call the runtime directly, which must be within 2 GiB",
        "kernel" => "the runtime works only in user space",
        _ => return None,
    };
    let flag = job.flags().rfind(|flag| flag.starts_with("-mcmodel="))?;
    Some((flag, reason))
}

fn clash_with_diversify<'a>(job: &Job<'a>) -> Clash<'a> {
    if let Some(flag) = winner(job, &["-fsplit-stack", "-fno-split-stack"]) {
        return Some((flag, "the linker rewrites each prologue, by its bytes"));
    }
    (job.last_value(&["-mcmodel="])? == "kernel").then_some((
        "-mcmodel=kernel",
        "a kernel's build checks and patches its code, by section",
    ))
}

fn clash_with_jitter<'a>(job: &Job<'a>) -> Clash<'a> {
    let flag = winner(job, &["-fsplit-stack", "-fno-split-stack"])?;
    Some((flag, "a split stack has no room for a frame to move in"))
}

fn clash_with_returns<'a>(job: &Job<'a>) -> Clash<'a> {
    if let Some(flag) = winner(job, &["-fsplit-stack", "-fno-split-stack"]) {
        return Some((
            flag,
            "a split stack returns through __morestack, with no check",
        ));
    }
    let flag = winner(job, &["-fxray-instrument", "-fno-xray-instrument"])?;
    Some((
        flag,
        "XRay replaces returns with code that is patched at run time",
    ))
}

/// The flag that turns SSE2 off, unless a later one turns on SSE2 or something built on it.
fn disables_sse2<'a>(job: &Job<'a>) -> Option<&'a str> {
    const OFF: [&str; 3] = ["-mno-sse", "-mno-sse2", "-mgeneral-regs-only"];
    const ON: [&str; 8] = [
        "-msse3", "-mssse3", "-msse4", "-mavx", "-maes", "-mpclmul", "-mfma", "-mf16c",
    ];
    let enables = |flag: &str| flag == "-msse2" || ON.iter().any(|stem| flag.starts_with(stem));
    let last = job
        .flags()
        .rfind(|flag| OFF.contains(flag) || enables(flag));
    last.filter(|flag| OFF.contains(flag))
}
