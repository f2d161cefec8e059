//! The flags and folders of arm64.

use crate::job::Job;
use crate::processor::{Clash, Processor};

pub const PROCESSOR: Processor = Processor {
    name: "aarch64",
    title: "arm64",
    debian_name: "arm64",
    local_folders: &["=/usr/local/lib/aarch64-linux-gnu", "=/usr/local/lib"],
    find_clash,
};

/// Beside `--target=`, these options choose another target.
pub const TARGET_OPTIONS: [&str; 1] = ["-mbig-endian"];

fn find_clash(_: &Job) -> Option<Clash> {
    None
}
