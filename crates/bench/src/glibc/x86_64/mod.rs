//! What glibc is told for a run whose instructions are counted.

/// Callgrind and QEMU count each byte of a `rep stosb` as an instruction, so glibc is told to use none.
pub const PLAIN_COPIES: &str = "GLIBC_TUNABLES=glibc.cpu.x86_rep_stosb_threshold=0x7fffffff:\
                                glibc.cpu.x86_rep_movsb_threshold=0x7fffffff";
