//! The flags and folders of arm64.

use crate::job::Job;
use crate::processor::{Clash, Processor, Registers};

pub const PROCESSOR: Processor = Processor {
    name: "aarch64",
    title: "arm64",
    debian_name: "arm64",
    linux_name: "arm64",
    local_folders: &["=/usr/local/lib/aarch64-linux-gnu", "=/usr/local/lib"],
    libc_header: "gnu/stubs-lp64.h",
    find_clash,
    branch_flag,
    link_flag,
};

/// Beside `--target=`, these options choose another target.
pub const TARGET_OPTIONS: [&str; 1] = ["-mbig-endian"];

/// The operands of the runtime's routines, and the window (docs/arm64-formats.md).
const OUR_REGISTERS: Registers = Registers {
    numbers: &[11..=15, 27..=28],
    claims: &[
        ("+reserve-x", "-ffixed-x"),
        ("+call-saved-x", "-fcall-saved-x"),
    ],
};

fn find_clash(job: &Job) -> Option<Clash> {
    let clash = |flag: String, reason| Some(Clash { flag, reason });
    if let Some(clash) = OUR_REGISTERS.claimed_by(job) {
        return Some(clash);
    }
    if let Some(flag) = disables_vectors(job) {
        return clash(flag.into(), "the MAC may be computed in vector registers");
    }
    if let Some(abi) = job.compiler_values("-target-abi").find(|it| *it != "aapcs") {
        let reason = "the runtime has the standard calling convention, with 64-bit pointers";
        return clash(format!("-mabi={abi}"), reason);
    }
    const LOAD_HARDENING: &str = "-mspeculative-load-hardening";
    let reason = "it keeps its state in x16, which the checks change";
    clash(LOAD_HARDENING.into(), reason).filter(|_| job.compiler_has(LOAD_HARDENING))
}

fn disables_vectors(job: &Job) -> Option<&'static str> {
    let last = (job.compiler_words()).rfind(|word| ["+neon", "-neon"].contains(word));
    (last == Some("-neon")).then(|| match job.compiler_has("-fp-armv8") {
        true if job.has(&["-march=", "-mcpu="]) && !job.has(&["-mgeneral-regs-only"]) => "+nofp",
        true => "-mgeneral-regs-only",
        false => "+nosimd",
    })
}

fn branch_flag(job: &Job, signs_returns: bool) -> Option<&'static str> {
    // Clang hands this word on for any `-mbranch-protection=`.
    let has_own = (job.compiler_words()).any(|word| word.starts_with("-msign-return-address="));
    match (job.libc.takes_marks, signs_returns) {
        _ if has_own => None,
        (true, true) => Some("-mbranch-protection=standard"),
        (true, false) => Some("-mbranch-protection=bti+gcs"),
        (false, true) => Some("-mbranch-protection=pac-ret"),
        (false, false) => None,
    }
}

/// The loader protects only whole pages, and linkers end RELRO at a page of 4 KiB. A build that
/// gives a size of its own, or wants no pages, keeps that.
fn link_flag(job: &Job) -> Option<&'static str> {
    let has_own = job.linker_words().any(|word| word.contains("-page-size="))
        || job.linker_has(&["-n", "-N", "--nmagic", "--omagic"]);
    (!has_own).then_some("-Wl,-z,max-page-size=65536,-z,common-page-size=65536")
}
