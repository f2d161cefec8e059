//! What is built into glibc's loader for arm64.

use super::BuiltIn;

pub const BUILT_IN: BuiltIn = BuiltIn {
    lib: ["lib/aarch64-linux-gnu", "lib64"],
    last_folders: &[
        "/lib/aarch64-linux-gnu",
        "/usr/lib/aarch64-linux-gnu",
        "/lib64",
        "/usr/lib64",
        "/lib",
        "/usr/lib",
    ],
    legacy_builds: &["tls", "aarch64", "atomics"],
    cross_root: "/usr/aarch64-linux-gnu",
};
