//! The flags and folders of x86-64.

use crate::job::Job;
use crate::processor::{Clash, Processor, Registers};

pub const PROCESSOR: Processor = Processor {
    name: "x86_64",
    title: "x86-64",
    debian_name: "amd64",
    linux_name: "x86",
    local_folders: &[
        "=/usr/local/lib/x86_64-linux-gnu",
        "=/usr/local/lib64",
        "=/usr/local/lib",
    ],
    libc_header: "gnu/stubs-64.h",
    find_clash,
    branch_flag,
    link_flag: |_| None,
};

/// Beside `--target=`, these options choose another target.
pub const TARGET_OPTIONS: [&str; 3] = ["-m16", "-m32", "-mx32"];

/// With these, code returns to where no call came from, or someone else writes its returns.
const UNFIT_FOR_CET: [&str; 5] = [
    "+lvi-cfi",
    "+retpoline-indirect-calls",
    "+retpoline-indirect-branches",
    "-mfunction-return=thunk-extern",
    "-mcmodel=kernel",
];

fn branch_flag(job: &Job, _: bool) -> Option<&'static str> {
    let decides = |word: &str| word.starts_with("-fcf-protection") || UNFIT_FOR_CET.contains(&word);
    (job.libc.takes_marks && !job.compiler_words().any(decides)).then_some("-fcf-protection=full")
}

/// The operands of the runtime's routines, and the window (docs/formats.md). Clang 23 can reserve them.
const OUR_REGISTERS: Registers = Registers {
    numbers: &[8..=11, 14..=15],
    claims: &[("+reserve-r", "-ffixed-r")],
};

fn find_clash(job: &Job) -> Option<Clash> {
    let clash = disables_mac(job).map(|flag| Clash {
        flag: flag.into(),
        reason: "the MAC is computed in SSE registers",
    });
    clash.or_else(|| OUR_REGISTERS.claimed_by(job))
}

/// The flag that turns SSE2 off, unless a later feature turns on SSE2 or something built on it.
fn disables_mac(job: &Job) -> Option<&'static str> {
    const ON: [&str; 9] = [
        "+sse2", "+sse3", "+ssse3", "+sse4", "+avx", "+aes", "+pclmul", "+fma", "+f16c",
    ];
    let enables = |word: &str| ON.iter().any(|stem| word.starts_with(stem));
    if job.compiler_has("-msoft-float") || job.compiler_has("+soft-float") {
        return Some("-msoft-float");
    }
    let mut latest = job.compiler_words().rev().take_while(|word| !enables(word));
    latest.find_map(|word| match word {
        "-sse" if job.compiler_has("-x87") && job.compiler_has("-mmx") => {
            Some("-mgeneral-regs-only")
        }
        "-sse" => Some("-mno-sse"),
        "-sse2" => Some("-mno-sse2"),
        _ => None,
    })
}
