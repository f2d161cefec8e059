//! The `baseline` protection. Its flags go before the user's, so that the user's win.

use crate::job::Job;
use crate::protections::{BASELINE, COOKIES, RETURNS, ZERO};
use crate::settings::Settings;
use std::ffi::OsString;

/// Each C++ library's assertions, and the macros by which a build makes its own choice.
const ASSERTIONS: [(&str, [&str; 2]); 2] = [
    (
        "-D_GLIBCXX_ASSERTIONS",
        ["_GLIBCXX_ASSERTIONS", "_GLIBCXX_NO_ASSERTIONS"],
    ),
    (
        "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST",
        ["_LIBCPP_HARDENING_MODE", "_LIBCPP_ENABLE_ASSERTIONS"],
    ),
];

pub fn compile_flags(job: &Job, settings: &Settings) -> Vec<OsString> {
    if !settings.protections.has(BASELINE) {
        // The plugin gives a cookie only where the stack protector is on, and then takes that off.
        let cookies = settings.protections.has(COOKIES) && has_libc(job);
        return Vec::from_iter(cookies.then(|| "-fstack-protector".into()));
    }
    let mut flags = vec!["-fPIE", "-fstack-clash-protection", "-fno-strict-aliasing"];
    // These flags can keep a loop from being vectorised, which a pragma would make an error.
    flags.push("-Wno-error=pass-failed");
    // A sanitizer stops checking for what these two make defined.
    if !sanitizes(job, "overflow") {
        flags.push("-fno-strict-overflow");
    }
    if !sanitizes(job, "null") {
        flags.push("-fno-delete-null-pointer-checks");
    }
    if !settings.protections.names_at_all(ZERO) {
        flags.push("-ftrivial-auto-var-init=zero");
    }
    if has_libc(job) {
        flags.push("-fstack-protector-strong");
        flags.extend(library_checks(job));
        // Without libc there is no loader to read the marks, and their note can upset a linker script.
        let signs_returns = !settings.protections.names_at_all(RETURNS);
        if let Some(flag) = (job.processor).and_then(|it| (it.branch_flag)(job, signs_returns)) {
            flags.push(flag);
            flags.extend(for_plugin("-hauberk-cautious-marks"));
        }
    }
    flags.into_iter().map(OsString::from).collect()
}

/// The checks in the headers of libc and the C++ library.
fn library_checks(job: &Job) -> Vec<&'static str> {
    let is_open = |macros: &[&str]| !macros.iter().any(|name| job.sets_macro(name));
    let assertions = ASSERTIONS.iter().filter(|(_, macros)| is_open(macros));
    let mut flags = Vec::from_iter(assertions.map(|(flag, _)| *flag));
    let is_ours = |_: &_| job.optimizes() && is_open(&["_FORTIFY_SOURCE"]);
    if let Some(fortify) = job.libc.fortify.filter(is_ours) {
        // FORTIFY also marks `write` and its like `warn_unused_result`, which would break a
        // -Werror build that plain clang accepts.
        flags.extend([fortify, "-Wno-error=unused-result"]);
        // Its longjmp aborts programs that jump between stacks.
        flags.extend(for_plugin("-hauberk-plain-longjmp"));
    }
    // The plugin lets a source file define these macros anew, but the preprocessor alone runs no plugin.
    if job.compiler_has("-E") || job.compiler_has("-Eonly") {
        flags.push("-Wno-error=macro-redefined");
    }
    flags
}

fn for_plugin(option: &str) -> [&str; 4] {
    ["-Xclang", "-mllvm", "-Xclang", option]
}

/// Whether the build has a sanitizer with this word in its name.
fn sanitizes(job: &Job, word: &str) -> bool {
    let mut lists = (job.compiler_words()).filter_map(|it| it.strip_prefix("-fsanitize="));
    lists.any(|list| list.contains(word))
}

pub fn link_flags(job: &Job, settings: &Settings) -> Vec<OsString> {
    if !settings.protections.has(BASELINE) || job.is_partial_link() {
        return Vec::new();
    }
    // Clang drops -pie where it makes a library or a static program.
    vec!["-Wl,-z,relro,-z,now,-z,noexecstack".into(), "-pie".into()]
}

/// The stack protector and FORTIFY call into libc, and the canary lives in its thread block.
fn has_libc(job: &Job) -> bool {
    // An assembly file has no command of the compiler.
    let is_freestanding = job.compiler_has("-ffreestanding")
        || job.compiles.is_empty() && job.has(&["-ffreestanding"]);
    !is_freestanding && !job.links_without_libc()
}
