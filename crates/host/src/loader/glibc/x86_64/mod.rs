//! What is built into glibc's loader for x86-64.

use super::BuiltIn;

pub const LAST_FOLDERS: [&str; 6] = [
    "/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/lib64",
    "/usr/lib64",
    "/lib",
    "/usr/lib",
];

pub const BUILT_IN: BuiltIn = BuiltIn {
    lib: ["lib/x86_64-linux-gnu", "lib64"],
    last_folders: &LAST_FOLDERS,
    legacy_builds: &["tls", "haswell", "xeon_phi", "x86_64", "avx512_1", "x86_64"],
    cross_root: "/usr/x86_64-linux-gnu",
};
