//! Hands the key to a kernel that verifies the full signature itself (`docs/kernel-verifier.md`).
#![allow(unsafe_code)]

use crate::OnViolation;
use crate::program::Command;
use anyhow::{Context, Result, bail};
use hauberk_host::process::checked;
use hauberk_signature::Key;
use libc::{c_int, c_ulong};
use std::convert::Infallible;

// From the patched `linux/prctl.h`.
const PR_SET_SYSCALL_SIG: c_int = 0x5353_4947;
const PR_GET_SYSCALL_SIG: c_int = 0x4753_4947;
const PR_SYSCALL_SIG_OFF: c_int = 0;
const PR_SYSCALL_SIG_KILL: c_ulong = 1;
const PR_SYSCALL_SIG_KILL_QUIET: c_ulong = 2;
const PR_SYSCALL_SIG_LOG: c_ulong = 3;
const UNUSED: c_ulong = 0;

fn mode() -> c_int {
    // SAFETY: the call takes no pointer.
    unsafe { libc::prctl(PR_GET_SYSCALL_SIG, UNUSED, UNUSED, UNUSED, UNUSED) }
}

/// Whether the running kernel can verify signatures.
pub fn kernel_verifies() -> bool {
    mode() >= 0
}

/// Fails unless the kernel would take a key, so that nothing is signed in vain.
pub fn require() -> Result<()> {
    match mode() {
        PR_SYSCALL_SIG_OFF => Ok(()),
        ..0 => bail!(
            "this kernel cannot verify signatures; build one with 'hauberk kernel patch' and \
             CONFIG_SYSCALL_SIG, or use --verifier ptrace or seccomp"
        ),
        _ => bail!(
            "the kernel already verifies this process's calls, and its key cannot be replaced; \
             run the command without a second 'hauberk run'"
        ),
    }
}

/// Becomes the command. The kernel asks for signatures from the `execve` on.
pub fn enter(command: &Command, key: &Key, policy: OnViolation) -> Result<Infallible> {
    let mode = match policy {
        OnViolation::Kill => PR_SYSCALL_SIG_KILL,
        OnViolation::Silent => PR_SYSCALL_SIG_KILL_QUIET,
        OnViolation::Log => PR_SYSCALL_SIG_LOG,
    };
    let key = key.to_bytes();
    // SAFETY: the kernel reads that many bytes of the key.
    checked(unsafe { libc::prctl(PR_SET_SYSCALL_SIG, mode, key.as_ptr(), key.len(), UNUSED) })
        .context("cannot give the key to the kernel")?;
    Err(command.execute())
}
