//! Reads `compile_commands.json`.

use anyhow::{Context, Result, anyhow, ensure};
use hauberk_driver::Processor;
use hauberk_host::files::{self, shown};
use serde::Deserialize;
use std::path::{self, Path, PathBuf};

const NAME: &str = "compile_commands.json";
const REMEDY: &str = "make one with `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, `meson setup` or \
                      `bear -- make`, and name its folder with -p";
const EXTENSIONS: [&str; 10] = ["c", "i", "C", "cc", "cp", "cpp", "CPP", "cxx", "c++", "ii"];
/// Programs that come before the compiler on a command line.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// One compilation of a C or C++ file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub(crate) file: PathBuf,
    pub(crate) directory: PathBuf,
    /// The compiler's name says that it takes every file for C++.
    pub(crate) is_cxx: bool,
    /// Without the compiler.
    pub(crate) arguments: Vec<String>,
}

/// The compilations of `files`, or of all files if none is named. `build` is the database or its
/// folder; without it, that is `.` or `build`.
pub fn load(build: Option<&Path>, files: &[PathBuf]) -> Result<Vec<Unit>> {
    let path = match build {
        Some(path) if path.is_file() => path.into(),
        Some(folder) => folder.join(NAME),
        None => Some(Path::new("build").join(NAME))
            .filter(|nested| nested.exists() && !Path::new(NAME).exists())
            .unwrap_or(NAME.into()),
    };
    let name = shown(&path);
    let mut units = read(&path).map_err(|it| anyhow!("cannot read '{name}': {it:#}; {REMEDY}"))?;
    let wanted = Vec::from_iter(files.iter().map(|file| resolve(file)));
    for (file, real) in files.iter().zip(&wanted) {
        ensure!(
            units.iter().any(|unit| unit.file == *real),
            "'{name}' has no command for '{}'; name a C or C++ file that the build compiles",
            shown(file)
        );
    }
    units.retain(|unit| wanted.is_empty() || wanted.contains(&unit.file));
    units.sort();
    units.dedup();
    Ok(units)
}

fn read(path: &Path) -> Result<Vec<Unit>> {
    let entries: Vec<Entry> =
        serde_json::from_slice(&files::read(path)?.0).context("not a compilation database")?;
    let folder = path.parent().unwrap_or(path);
    let is_source = |entry: &Entry| {
        let extension = entry.file.extension().unwrap_or_default();
        EXTENSIONS.iter().any(|known| extension == *known)
    };
    let sources = entries.into_iter().filter(is_source);
    let units: Vec<_> = (sources.map(|entry| unit(entry, folder))).collect::<Result<_>>()?;
    ensure!(!units.is_empty(), "it lists no C or C++ file");
    Ok(units)
}

fn unit(entry: Entry, folder: &Path) -> Result<Unit> {
    let name = shown(&entry.file);
    let words = match (entry.arguments, entry.command) {
        (Some(words), _) => words,
        (None, command) => shlex::split(&command.unwrap_or_default())
            .with_context(|| format!("the command for '{name}' has an open quote"))?,
    };
    let program = |word: &str| word.rsplit('/').next().unwrap_or_default().to_owned();
    let mut words = (words.into_iter()).skip_while(|word| LAUNCHERS.contains(&&*program(word)));
    let compiler = (words.next()).with_context(|| format!("'{name}' has no command"))?;
    let directory = resolve(&folder.join(entry.directory));
    // A cross compiler has its target in its name.
    let is_named = |it: &&Processor| program(&compiler).starts_with(&format!("{}-", it.name));
    let foreign = Processor::ALL
        .into_iter()
        .find(is_named)
        .filter(|it| !it.is_host());
    let target = foreign.map(|it| format!("--target={}", it.triple(hauberk_driver::Libc::GLIBC)));
    Ok(Unit {
        file: resolve(&directory.join(entry.file)),
        directory,
        is_cxx: program(&compiler).contains("++"),
        arguments: target.into_iter().chain(words).collect(),
    })
}

/// One name for a file, however it was reached.
pub fn resolve(path: &Path) -> PathBuf {
    let real = path.canonicalize().or_else(|_| path::absolute(path));
    real.unwrap_or_else(|_| path.into())
}
