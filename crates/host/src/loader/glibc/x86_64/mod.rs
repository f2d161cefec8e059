//! What is built into glibc's loader for x86-64.

/// What `$LIB` stands for in Debian, and elsewhere.
pub const LIB: [&str; 2] = ["lib/x86_64-linux-gnu", "lib64"];
/// The folders that are searched last: Debian's, and then the usual ones.
pub const LAST_FOLDERS: [&str; 6] = [
    "/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/lib64",
    "/usr/lib64",
    "/lib",
    "/usr/lib",
];
/// Up to glibc 2.36, builds may also lie in any of these folders, nested in this order.
pub const LEGACY_BUILDS: [&str; 6] = ["tls", "haswell", "xeon_phi", "x86_64", "avx512_1", "x86_64"];
