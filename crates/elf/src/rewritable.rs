//! Finished files are signed and diversified only on x86-64, though the audit reads arm64 too.

use anyhow::{Context, Result, ensure};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, elf};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Why such a file was passed over.
pub const IS_ARM64: &str = "is for arm64, which cannot be signed";
const INSTEAD: &str = "to harden a program for arm64, build it with hauberk-cc";

/// Fails on a machine where `hauberk COMMAND` cannot work.
pub fn check_host(command: &str) -> Result<()> {
    ensure!(
        cfg!(target_arch = "x86_64"),
        "'{command}' works only on x86-64, and this machine is arm64; {INSTEAD}"
    );
    Ok(())
}

/// Fails for a file for arm64. `head` is the file, or its start.
pub fn check(head: &[u8]) -> Result<()> {
    ensure!(
        header(head).is_none(),
        "an arm64 file, but 'run', 'sign' and 'diversify' take only x86-64 files; {INSTEAD}"
    );
    Ok(())
}

/// The same, by its path. A file that cannot be read is left for its reader to report.
pub fn check_file(path: &Path) -> Result<()> {
    check(&head_of(path)).with_context(|| crate::escape(path.as_os_str().as_encoded_bytes()))
}

/// Whether this is a program or library for arm64.
pub fn is_arm64(path: &Path) -> bool {
    header(&head_of(path)).is_some_and(|it| [elf::ET_EXEC, elf::ET_DYN].contains(&it.e_type(LE)))
}

fn header(head: &[u8]) -> Option<&elf::FileHeader64<LE>> {
    let header = elf::FileHeader64::<LE>::parse(head).ok();
    header.filter(|it| it.is_little_endian() && it.e_machine(LE) == elf::EM_AARCH64)
}

fn head_of(path: &Path) -> [u8; size_of::<elf::FileHeader64<LE>>()] {
    let mut head = [0; size_of::<elf::FileHeader64<LE>>()];
    // To open a pipe would wait for its writer.
    if path.is_file() {
        _ = File::open(path).and_then(|mut file| file.read_exact(&mut head));
    }
    head
}
