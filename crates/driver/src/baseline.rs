//! The `baseline` protection. Its flags go before the user's, so that the user's win.

use crate::job::Job;
use crate::protections::{BASELINE, COOKIES};
use crate::settings::Settings;
use std::ffi::OsString;

pub fn compile_flags(job: &Job, settings: &Settings) -> Vec<OsString> {
    if !settings.protections.has(BASELINE) {
        // The plugin gives a cookie only where the stack protector is on, and then takes that off.
        let cookies = settings.protections.has(COOKIES) && has_libc(job);
        return Vec::from_iter(cookies.then(|| "-fstack-protector".into()));
    }
    let mut flags = vec!["-fPIE", "-fstack-clash-protection"];
    if has_libc(job) {
        flags.push("-fstack-protector-strong");
        let is_ours = |_: &_| job.optimizes() && !job.sets_macro("_FORTIFY_SOURCE");
        if let Some(fortify) = job.libc.fortify.filter(is_ours) {
            // FORTIFY also marks `write` and its like `warn_unused_result`, which would break a
            // -Werror build that plain clang accepts.
            flags.extend([fortify, "-Wno-error=unused-result"]);
            // Its longjmp aborts programs that jump between stacks.
            flags.extend(["-Xclang", "-mllvm", "-Xclang", "-hauberk-plain-longjmp"]);
        }
    }
    flags.into_iter().map(OsString::from).collect()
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
    !job.compiler_has("-ffreestanding") && !job.links_without_libc()
}
