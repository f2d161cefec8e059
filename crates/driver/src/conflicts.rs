//! Targets and flags with which a protection cannot work.

use crate::args::Arg;
use crate::job::Job;
use crate::processor::SUPPORTED;
use crate::protections::{DIVERSIFY, JITTER, KEYED, POINTERS, RETURNS};
use crate::settings::Settings;
use crate::{aarch64, x86_64};
use anyhow::{Result, bail, ensure};

const INTERCEPTS: &str = "its runtime must see every libc call and own the address space, \
                          but fortified calls and Hauberk's runtime go around it";
const MOVES_FRAMES: &str = "it is a rival defence of return addresses, with its own stack layout";

/// Each has the name of its runtime, if any. Sanitizers that only add checks to the code, such as
/// `undefined` and `cfi`, do not clash.
const CLASHING_SANITIZERS: [(&str, Option<&str>, &str); 13] = [
    ("address", Some("asan"), INTERCEPTS),
    ("kernel-address", None, INTERCEPTS),
    ("hwaddress", Some("hwasan"), INTERCEPTS),
    ("kernel-hwaddress", None, INTERCEPTS),
    ("memory", Some("msan"), INTERCEPTS),
    ("kernel-memory", None, INTERCEPTS),
    ("thread", Some("tsan"), INTERCEPTS),
    ("dataflow", Some("dfsan"), INTERCEPTS),
    ("type", Some("tysan"), INTERCEPTS),
    ("numerical", Some("nsan"), INTERCEPTS),
    ("realtime", Some("rtsan"), INTERCEPTS),
    ("safe-stack", Some("safestack"), MOVES_FRAMES),
    ("shadow-call-stack", None, MOVES_FRAMES),
];

/// A flag of clang's front end, the protections that it defeats, and how.
#[rustfmt::skip]
const CLASHING_FLAGS: [(&str, &[&str], &str); 8] = [
    ("-mcmodel=large", KEYED, "the checks call the runtime directly, which must be within 2 GiB"),
    ("-mcmodel=kernel", KEYED, "the runtime works only in user space"),
    ("-mcmodel=kernel", &[DIVERSIFY], "a kernel's build checks and patches its code, by section"),
    ("-fsplit-stack", &[DIVERSIFY], "the linker rewrites each prologue, by its bytes"),
    ("-fsplit-stack", &[JITTER], "a split stack has no room for a frame to move in"),
    ("-fsplit-stack", &[RETURNS], "a split stack returns through __morestack, with no check"),
    ("-fxray-instrument", &[RETURNS], "XRay replaces returns with code that is patched at run time"),
    ("-fexperimental-allow-pointer-field-protection-attr", &[POINTERS], "clang encodes such pointers in a way of its own"),
];

pub fn check(job: &Job, settings: &Settings) -> Result<()> {
    if settings.protections.is_empty() {
        return Ok(());
    }
    // No protection applies to hand-written assembly, so none can be lost there.
    let only_assembles = job.compiles.is_empty() && job.linker().is_none();
    ensure!(
        only_assembles || job.processor.is_some(),
        "{} is not supported: Hauberk protects only {SUPPORTED}; \
         remove the flag that selects it, or build this part unprotected with -fhauberk=none",
        target_name(job)
    );
    for (sanitizer, runtime, reason) in CLASHING_SANITIZERS {
        ensure!(
            !sanitizes(job, sanitizer, runtime),
            "-fsanitize={sanitizer} cannot be combined with Hauberk: {reason}; \
             remove it, or add -fhauberk=none to the sanitizer build"
        );
    }
    if let Some(flag) = skips_the_plugin(job) {
        bail!(
            "{flag} keeps Hauberk's passes from running; \
             remove it, or build this part unprotected with -fhauberk=none"
        );
    }
    if let Some(clash) = job.processor.and_then(|it| (it.find_clash)(job)) {
        refuse(&clash.flag, KEYED, clash.reason, settings)?;
    }
    let mut present = CLASHING_FLAGS.iter().filter(|it| job.compiler_has(it.0));
    present.try_for_each(|&(flag, affected, reason)| refuse(flag, affected, reason, settings))
}

/// Fails if one of the `affected` protections is on.
fn refuse(flag: &str, affected: &[&str], reason: &str, settings: &Settings) -> Result<()> {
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

/// In the user's own words, if the command line has them.
fn target_name(job: &Job) -> String {
    let options = [
        &["--target="][..],
        &x86_64::TARGET_OPTIONS,
        &aarch64::TARGET_OPTIONS,
    ]
    .concat();
    let selects = |arg: &&Arg| options.contains(&&*arg.option);
    match job.args.iter().rfind(selects) {
        Some(arg) if arg.value.is_empty() => arg.option.clone(),
        Some(arg) => format!("the target '{}'", arg.value.to_string_lossy()),
        None => format!("the target '{}'", job.plan.target),
    }
}

/// With `-save-temps`, clang itself turns the passes off in a step that is not the last.
fn skips_the_plugin(job: &Job) -> Option<&'static str> {
    if job.compiler_has("-fenable-new-pm-codegen") {
        return Some("-Xclang -fenable-new-pm-codegen");
    }
    let mut last = job.compiles.last()?.iter();
    last.find(|&word| word == "-disable-llvm-passes" || word == "-disable-llvm-optzns")?;
    match (job.compiler_words()).any(|it| it.starts_with("-fembed-bitcode")) {
        true => Some("-fembed-bitcode"),
        false => Some("-Xclang -disable-llvm-passes"),
    }
}

fn sanitizes(job: &Job, sanitizer: &str, runtime: Option<&str>) -> bool {
    let asks = |word: &str| {
        let list = word.strip_prefix("-fsanitize=");
        list.is_some_and(|list| list.split(',').any(|name| name == sanitizer))
    };
    let file = runtime.map(|runtime| format!("/libclang_rt.{runtime}"));
    job.compiler_words().any(asks)
        || file.is_some_and(|file| job.linker_words().any(|word| word.contains(&file)))
}
