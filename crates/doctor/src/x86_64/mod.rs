//! What an x86-64 processor and its kernel offer.

mod calls;
mod filters;

use crate::{Check, Found, fault, key_page, probe, warning};
use hauberk_abi::HIDING_PLACE_BITS;
use hauberk_abi::x86_64::{HIDDEN_FRAMES_MAJOR, HIDDEN_FRAMES_MINOR};

/// The flag in /proc/cpuinfo without which there is no execute-only memory.
const EXECUTE_ONLY_FLAG: &str = "ospke";

/// What it takes to hide the key.
const HIDING_NEEDS: &str =
    "use Linux 5.9 or later with 'fsgsbase', no emulator, and no library that sets the GS base";

pub fn checks() -> Vec<Check> {
    let own = [
        Check::new("aes", cipher()),
        Check::new("protection-keys", protection_keys()),
        Check::new("signal-stacks", signal_stacks()),
        Check::new("memfd", key_page::memfd()),
    ];
    own.into_iter().chain(calls::checks()).collect()
}

/// Whether programs may set the GS base, which leads to a hidden key, and nothing here has done so.
#[allow(unsafe_code)]
fn has_free_base() -> bool {
    const HWCAP2_FSGSBASE: usize = 1 << 1;
    if rustix::param::linux_hwcap().1 & HWCAP2_FSGSBASE == 0 {
        return false;
    }
    let base: u64;
    // SAFETY: the kernel has enabled the instruction, which only reads a register.
    unsafe { std::arch::asm!("rdgsbase {}", out(reg) base, options(nomem, nostack)) };
    base == 0
}

/// The instructions of the MAC.
fn cipher() -> Found {
    if is_x86_feature_detected!("aes") && is_x86_feature_detected!("sse4.1") {
        return Ok("the processor has AES instructions".into());
    }
    fault(
        "the processor lacks AES or SSE4.1 instructions, so programs with 'returns' refuse to start",
        "enable AES-NI in the firmware, or pass it to the virtual machine (QEMU: -cpu host); \
         or build with -fno-hauberk=returns",
    )
}

fn protection_keys() -> Found {
    let get_keys = format!(
        "use a processor, hypervisor and kernel with protection keys ('{}' in /proc/cpuinfo); \
         build with -fhauberk-require-execute-only to make a program refuse to start without them",
        EXECUTE_ONLY_FLAG
    );
    match probe::Code::anonymous().and_then(|code| code.is_readable()) {
        Ok(false) => Ok("the key is in execute-only memory".into()),
        Ok(true) if has_free_base() && probe::can_duplicate_mappings() => warning(
            &format!(
                "the key rests on hiding, as this machine has no execute-only memory: it lies in \
                 one of 2^{HIDING_PLACE_BITS} pages, no memory says which, and a wrong guess \
                 faults; an intruder who can read /proc/self/maps, or probe without a crash, finds it"
            ),
            &get_keys,
        ),
        Ok(true) => warning(
            "the key is readable, as this machine has no execute-only memory and cannot hide it: \
             hardened programs run and stop blind overwrites, but an intruder who can read their \
             memory can take the key and forge return addresses",
            &format!("{get_keys}; to hide it instead, {}", HIDING_NEEDS),
        ),
        Err(error) => warning(
            &format!("cannot tell whether the key is readable: {error}"),
            "allow executable mappings in the sandbox; build with \
             -fhauberk-require-execute-only to make a program refuse to start with a readable key",
        ),
    }
}

/// The conditions of runtime/guards/signal_stacks.c.
fn signal_stacks() -> Found {
    const OLDEST_KERNEL: [u32; 2] = [HIDDEN_FRAMES_MAJOR, HIDDEN_FRAMES_MINOR];
    let names = rustix::system::uname();
    let release = names.release().to_string_lossy();
    let version = release.split(|c: char| !c.is_ascii_digit()).take(2);
    let (cause, remedy) = if protection_keys().is_err() {
        ("there are no protection keys", "see 'protection-keys'")
    } else if version
        .map(|part| part.parse().unwrap_or(0))
        .lt(OLDEST_KERNEL)
    {
        ("the kernel is too old", "use Linux 6.12 or later")
    } else if filters::is_filtered() {
        (
            "a seccomp filter is in force",
            "weigh the filter against this; programs without threads are not affected",
        )
    } else {
        return Ok("other threads cannot see the key in a signal's frame".into());
    };
    let finding =
        format!("another thread can see the key in a signal's frame for a moment, as {cause}");
    warning(&finding, remedy)
}
