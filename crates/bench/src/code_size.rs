//! The size of a program's machine code.

use object::{Object, ObjectSection, SectionKind};
use std::path::{Path, PathBuf};

/// The bytes in the executable sections of these files, if there are any and all are ELF.
pub fn of_files(paths: &[PathBuf]) -> Option<u64> {
    let total: Option<u64> = paths.iter().map(|path| of_file(path)).sum();
    total.filter(|&bytes| bytes > 0)
}

/// That of the program which a shell command starts with.
pub fn of_command(command: &str) -> Option<u64> {
    let program = shlex::Shlex::new(command).find(|word| !word.contains('='))?;
    of_file(&which::which(program).ok()?)
}

fn of_file(path: &Path) -> Option<u64> {
    let bytes = std::fs::read(path).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let code = file
        .sections()
        .filter(|section| section.kind() == SectionKind::Text);
    Some(code.map(|section| section.size()).sum())
}
