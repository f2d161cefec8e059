//! Tells a link which symbols its unhardened inputs share with its hardened ones. No dynamic symbol
//! shows that, so the driver adds an object with the row "Shares" of the type graph (docs/formats.md).

use crate::job::Job;
use crate::processor::Processor;
use crate::protections::POINTERS;
use crate::settings::Settings;
use crate::toolchain::Clang;
use crate::{planner, response, sysroot};
use anyhow::{Context, Result, ensure};
use hauberk_elf::SharedSymbols;
use hauberk_host::memory;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// The archives of the C++ libraries and of GCC, up to the first `.` or `-`.
const LIBRARIES: &str =
    "libstdc++ libstdc++fs libsupc++ libgcc libgcc_eh libatomic libssp_nonshared";
/// They count as the toolchain's only beside one of these, since a build may have its own `libutil.a`.
const START_FILES: [&str; 2] = ["crti.o", "crtbegin.o"];
/// How the names of LLVM's archives and start files begin.
const LLVM_FILES: [&str; 4] = ["libclang_rt.", "clang_rt.", "libc++", "libunwind.a"];
const ASSEMBLY: [&str; 3] = ["s", "S", "sx"];

/// The name under which the linker can read that object, if the link needs one. `all` are
/// the files that the linker reads.
pub fn object(
    job: &Job,
    processor: &Processor,
    all: Vec<PathBuf>,
    settings: &Settings,
) -> Result<Option<OsString>> {
    let files = all.iter().filter(|path| path.is_file()).cloned();
    let (mut libraries, mut files): (BTreeSet<_>, BTreeSet<_>) =
        files.partition(|path| is_toolchains(path, job));
    // Of the toolchain's files, only a sysroot's archives may have a graph. Their assembly opens nothing.
    let may_have_graph = sysroot::is_hardened(job)?;
    libraries.retain(|path| may_have_graph && hauberk_elf::has_type_graph(path));
    let compiles = !job.compiles.is_empty();
    let hardens = compiles && settings.protections.has(POINTERS);
    if !hardens
        && libraries.is_empty()
        && !files.iter().any(|path| hauberk_elf::has_type_graph(path))
    {
        return Ok(None);
    }

    // A source of this same command has no object yet. One in C may use any symbol of the other
    // inputs, and one in assembly any word of its text.
    let mut symbols = SharedSymbols::default();
    let may_use_all = compiles && !hardens;
    if may_use_all {
        files.append(&mut libraries);
        // With a graph, the output will not count as an unhardened user of those.
        (all.iter()).for_each(|path| symbols.add_hardened_library(path));
    }
    let bitcode = Vec::from_iter(files.iter().filter(|it| symbols.add_file(it, may_use_all)));
    if !bitcode.is_empty() {
        let list = list_symbols(&bitcode, &job.clang).map_err(memory::suspect)?;
        (list.split(|&byte| byte == b'\n')).for_each(|name| symbols.add(name));
    }
    let is_assembly = |path: &&Path| {
        path.is_file() && (path.extension()).is_some_and(|it| ASSEMBLY.iter().any(|end| it == *end))
    };
    for text in job.inputs().filter(is_assembly).flat_map(fs::read) {
        let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        words.for_each(|word| symbols.add(word));
    }
    (symbols
        .object(processor.name)?
        .map(|bytes| place(job, &bytes)))
    .transpose()
}

fn is_toolchains(path: &Path, job: &Job) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split(['.', '-']).next().unwrap_or_default();
    let is_start_file = name.contains("crt") && name.ends_with(".o");
    let mut libraries = LIBRARIES.split(' ').chain(job.libc.archives.split(' '));
    let is_named_so = is_start_file || libraries.any(|library| library == stem);
    let is_beside = |file: &&str| path.with_file_name(file).exists();
    is_named_so && START_FILES.iter().any(is_beside)
        || LLVM_FILES.iter().any(|start| name.starts_with(start))
        || job.install.holds(path)
}

/// Each global symbol of these files, on a line of its own.
fn list_symbols(files: &[&PathBuf], clang: &Clang) -> Result<Vec<u8>> {
    let program = clang.nm()?;
    let options = ["--extern-only", "--just-symbol-name", "--quiet"].map(OsString::from);
    let words = options.into_iter().chain(files.iter().map(OsString::from));
    let answer = planner::output(&mut response::command(&program, words)?)?;
    ensure!(
        answer.status.success(),
        "cannot list the symbols of unhardened bitcode: {}",
        String::from_utf8_lossy(&answer.stderr).trim_end()
    );
    Ok(answer.stdout)
}

/// The object lives in memory, unless the linker lists its inputs for the build tool. That would
/// link again each time if one of them were gone, so there it is kept beside the list.
fn place(job: &Job, bytes: &[u8]) -> Result<OsString> {
    let Some(list) = job.dependency_file() else {
        return response::store_bytes(bytes);
    };
    let path = format!("{list}.hauberk");
    if fs::read(&path).ok().is_none_or(|old| old != bytes) {
        fs::write(&path, bytes).with_context(|| format!("cannot write '{path}'"))?;
    }
    Ok(path.into())
}
