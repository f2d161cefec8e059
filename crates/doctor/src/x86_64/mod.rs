//! What an x86-64 processor must offer.

use crate::{Found, fault};

/// The flag in /proc/cpuinfo without which there is no execute-only memory.
pub const EXECUTE_ONLY_FLAG: &str = "ospke";

/// The instructions of the MAC.
pub fn cipher() -> Found {
    if is_x86_feature_detected!("aes") && is_x86_feature_detected!("sse4.1") {
        return Ok("the processor has AES instructions".into());
    }
    fault(
        "the processor lacks AES or SSE4.1 instructions, so programs with 'returns' refuse to start",
        "enable AES-NI in the firmware, or pass it to the virtual machine (QEMU: -cpu host); \
         or build with -fno-hauberk=returns",
    )
}
