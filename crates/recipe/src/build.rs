//! Builds a recipe with one compiler, and runs commands in the result.
//!
//! A build's cache entry holds `tree/`, the source with all that was built in it; `build.log`; the
//! recipe's `ignorelist`; and `bin/`, with the scripts `cc` and `c++`. Those put the variant's flags
//! last on every compile and link, where no build system can drop or override them.
//! A library installs itself into `installed/`.
//! A build for several link orders also holds what `orders` describes.

mod libraries;
mod orders;

pub use orders::Orders;

use crate::cache::{Cache, Entry, Key};
use crate::compiler::Compiler;
use crate::cross::Target;
use crate::debian;
use crate::format::{Binary, Source, SourceName};
use crate::job::Job;
use crate::tree::Tree;
use crate::{Progress, Recipe};
use anyhow::{Context, Result, bail, ensure};
use hauberk_host::files;
use hauberk_host::process::{self, Bounds};
use hauberk_host::workers;
use hauberk_versions::LLVM_FOLDER;
use libraries::Libraries;
use rustix::fs::{FlockOperation, flock};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Changes whenever the layout of an entry, its link orders or the environment of a build does.
const LAYOUT: &str = "1";
/// The file that the compiler's wrappers leave in an entry when a build runs them.
const WITNESS: &str = "compiled";
const INSTALLED: &str = "installed";
/// A link in an entry, to the sysroot that it is built on.
const SYSROOT: &str = "sysroot";
const OPTIMISATION: &str = "-O2";
/// What would change a build without changing its key.
const UNSET: [&str; 6] = [
    "HAUBERK_FLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "LIBS",
    "MFLAGS",
    "MAKELEVEL",
];
/// GNU's tools cannot index the bitcode of an LTO build.
const ARCHIVERS: [(&str, &str); 2] = [("AR", "llvm-ar"), ("RANLIB", "llvm-ranlib")];

/// A recipe's source, fetched and ready to be built any number of times.
pub struct Program<'a> {
    recipe: &'a Recipe,
    cache: &'a Cache,
    /// Each with its place in the root of the source.
    trees: Vec<(&'a str, Tree)>,
    digest: Key,
    /// Keeps them in the cache.
    _packages: Vec<Entry>,
}

impl<'a> Program<'a> {
    pub fn fetch(recipe: &'a Recipe, cache: &'a Cache, progress: Progress) -> Result<Self> {
        debian::require_installed(recipe.packages())?;
        let (mut trees, mut packages) = (Vec::new(), Vec::new());
        let mut add_package = |name: &SourceName, place: &'a str| -> Result<Key> {
            let package = debian::fetch_source(cache, name, progress)?;
            // The description lists a checksum for each archive, so it stands for all the source.
            let digest = Key::default().with(fs::read(package.path.join("dsc"))?);
            trees.push((place, Tree::list(&package.path.join("tree"), |_| false)?));
            packages.push(package);
            Ok(digest)
        };
        let digest = match &recipe.source {
            Source::Debian(name) => add_package(name, "")?,
            Source::Several(names) => names.iter().try_fold(Key::default(), |key, name| {
                add_package(name, &name.package.0).map(|digest| key.with(digest.hex()))
            })?,
            Source::Folder(folder) => {
                let folder = folder.get_ref();
                let tree = local_source(recipe, cache, &recipe.folder.join(folder)).with_context(
                    || format!("cannot read the source folder {}", folder.display()),
                )?;
                trees.push(("", tree));
                trees[0].1.digest()?
            }
        };
        Ok(Self {
            recipe,
            cache,
            trees,
            digest,
            _packages: packages,
        })
    }

    /// `for_orders` holds more flags, which only a build for several link orders has.
    pub fn build(
        &self,
        compiler: &Compiler,
        for_orders: &[String],
        progress: Progress,
    ) -> Result<Build<'a>> {
        let libraries = self.libraries(compiler, progress)?;
        Ok(Build {
            recipe: self.recipe,
            variant: compiler.name.clone(),
            entry: self.entry(compiler, &libraries.flags, for_orders, progress)?,
            _libraries: libraries,
        })
    }

    fn entry(
        &self,
        compiler: &Compiler,
        libraries: &[String],
        for_orders: &[String],
        progress: Progress,
    ) -> Result<Entry> {
        let recipe = self.recipe;
        let flags = compiler.flags.iter().chain(for_orders);
        let flags = Key::default().with_all(flags).hex();
        let slot = format!("{}-{flags}", file_name(&recipe.name));
        let key = self.digest.clone().with(LAYOUT).with(&recipe.build.run);
        let key = key.with(compiler.digest.hex());
        let key = recipe.flags_for(&compiler.name).iter().fold(key, Key::with);
        let key = self.ignorelist(compiler).into_iter().fold(key, Key::with);
        let key = libraries.iter().fold(key, Key::with);
        let entry = self.cache.entry("builds", &slot, &key, |folder| {
            progress(&format!("building {} ({})", recipe.name, compiler.name));
            self.compile(folder, compiler, libraries, for_orders)
        });
        let entry = entry.and_then(|it| existing(&it.path, &recipe.build.binaries).map(|_| it));
        entry.with_context(|| format!("cannot build {} ({})", recipe.name, compiler.name))
    }

    fn ignorelist(&self, compiler: &Compiler) -> Option<&str> {
        let text = self.recipe.build.ignorelist.as_deref();
        text.filter(|_| compiler.is_hardened())
    }

    fn compile(
        &self,
        folder: &Path,
        compiler: &Compiler,
        libraries: &[String],
        for_orders: &[String],
    ) -> Result<()> {
        let step = &self.recipe.build;
        for (place, tree) in &self.trees {
            tree.copy_to(&folder.join("tree").join(place))?;
        }
        let mut flags = compiler.flags.clone();
        flags.extend(self.recipe.flags_for(&compiler.name));
        flags.extend_from_slice(libraries);
        flags.extend_from_slice(for_orders);
        if let Some(text) = self.ignorelist(compiler) {
            let file = folder.join("ignorelist");
            fs::write(&file, text)?;
            flags.push(format!("-fhauberk-ignorelist={}", file.display()));
        }
        fs::create_dir(folder.join("bin"))?;
        write_wrapper(&folder.join("bin/cc"), &compiler.c, &flags)?;
        write_wrapper(&folder.join("bin/c++"), &compiler.cxx, &flags)?;
        // CMake ignores the variables, and would take any older `llvm-ar` from the `PATH`.
        for (variable, tool) in archivers() {
            let name = format!("bin/llvm-{}", variable.to_lowercase());
            std::os::unix::fs::symlink(tool, folder.join(name))?;
        }
        if let Some(sysroot) = &compiler.sysroot {
            std::os::unix::fs::symlink(&sysroot.folder, folder.join(SYSROOT))?;
        }

        let (log, witness) = (folder.join("build.log"), folder.join(WITNESS));
        let mut command = shell_in(folder, &step.run);
        command.env("HAUBERK_WITNESS", &witness);
        command.env("HAUBERK_PREFIX", folder.join(INSTALLED));
        // A compiler that is killed leaves its temporary files.
        let scratch = files::temporary_folder()?;
        command.env("TMPDIR", scratch.path());
        if !for_orders.is_empty() {
            let recorder = include_str!("build/record-link.sh");
            write_script(&folder.join("bin/record-link"), recorder)?;
            fs::create_dir(folder.join("links"))?;
            command.env("HAUBERK_LINKS", folder.join("links"));
        }
        let time = Target::stretch(compiler.cross, self.recipe.limits.build_time);
        let finished = process::run(&mut command, Bounds::time(time))?;
        fs::write(&log, finished.text())?;
        if !finished.succeeded() {
            let (ending, tail) = (finished.ending, finished.log());
            bail!("it {ending}; the whole log is {}{tail}", log.display());
        }
        existing(folder, &step.binaries)?;
        ensure!(
            step.binaries.is_empty() || witness.exists(),
            "it never ran $CC or $CXX, so all variants would be the same; try: make CC=\"$CC\""
        );
        if !for_orders.is_empty() {
            orders::index_links(folder)?;
        }
        Ok(())
    }
}

/// Leaves out what an earlier build left, which make would otherwise reuse for every variant.
fn local_source(recipe: &Recipe, cache: &Cache, folder: &Path) -> Result<Tree> {
    let folder = folder.canonicalize()?;
    let binaries = recipe.build.binaries.iter();
    let binaries: Vec<_> = binaries.map(|binary| folder.join(&binary.0)).collect();
    Tree::list(&folder, |path| {
        let is_object = path
            .extension()
            .is_some_and(|end| end == "o" || end == "lo");
        let is_built = is_object || binaries.iter().any(|binary| binary == path);
        let is_result = recipe.results.iter().any(|result| result == path);
        is_built || is_result || path.ends_with(".git") || path == cache.root
    })
}

fn write_wrapper(path: &Path, compiler: &Path, flags: &[String]) -> Result<()> {
    let compiler = compiler.to_str().context("the cache's path is not UTF-8")?;
    let compiler = shlex::try_quote(compiler)?;
    let itself = path.to_string_lossy();
    let itself = shlex::try_quote(&itself)?;
    let flags = shlex::try_join(flags.iter().map(String::as_str))?;
    let script = format!(
        "#!/bin/sh\n\
         [ -z \"$HAUBERK_WITNESS\" ] || : >\"$HAUBERK_WITNESS\"\n\
         [ -z \"$HAUBERK_LINKS\" ] || exec \"$HAUBERK_LINKS/../bin/record-link\" {itself} \"$@\"\n\
         exec {compiler} \"$@\" --start-no-unused-arguments {flags} --end-no-unused-arguments\n"
    );
    write_script(path, &script)
}

/// Linux runs no file that is open for writing, and a child that another thread has just forked holds
/// our files until its `exec`. Such a child holds the lock too, so this waits for it.
fn write_script(path: &Path, script: &str) -> Result<()> {
    let staged = files::stage(path, script.as_bytes(), 0o755)?;
    flock(&staged, FlockOperation::LockExclusive)?;
    drop(staged.persist(path)?);
    Ok(flock(fs::File::open(path)?, FlockOperation::LockShared)?)
}

fn archivers() -> impl Iterator<Item = (&'static str, String)> {
    let paths = ARCHIVERS.map(|(variable, tool)| (variable, format!("{LLVM_FOLDER}/bin/{tool}")));
    (paths.into_iter()).filter(|(_, tool)| Path::new(tool).exists())
}

fn shell_in(entry: &Path, script: &str) -> Command {
    let mut path = OsString::from(entry.join("bin"));
    path.push(":");
    path.push(std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into()));
    let jobs = workers::count().to_string();

    let mut command = process::shell(script);
    command.current_dir(entry.join("tree")).env("PATH", path);
    command.envs([("CC", "cc"), ("CXX", "c++"), ("LC_ALL", "C.UTF-8")]);
    command.envs([("CFLAGS", OPTIMISATION), ("CXXFLAGS", OPTIMISATION)]);
    command
        .env("MAKEFLAGS", format!("-j{jobs}"))
        .env("JOBS", jobs);
    command.envs(archivers());
    for name in UNSET {
        command.env_remove(name);
    }
    let sysroot = fs::read_link(entry.join(SYSROOT)).unwrap_or_default();
    command.env("HAUBERK_SYSROOT", sysroot);
    command
}

fn existing(entry: &Path, binaries: &[Binary]) -> Result<Vec<PathBuf>> {
    let find = |binary: &Binary| {
        let path = entry.join("tree").join(&binary.0);
        ensure!(path.is_file(), "it made no file {}", binary.0.display());
        Ok(path)
    };
    binaries.iter().map(find).collect()
}

fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
    name.chars().take(40).map(safe).collect()
}

pub struct Build<'a> {
    recipe: &'a Recipe,
    variant: String,
    pub entry: Entry,
    _libraries: Libraries,
}

impl Build<'_> {
    /// The full paths of binaries that the recipe names.
    pub fn locate(&self, binaries: &[Binary]) -> Result<Vec<PathBuf>> {
        existing(&self.entry.path, binaries)
    }

    /// A script that runs in the built tree, under the recipe's memory cap, with a fresh `$SCRATCH`.
    pub fn job(
        &self,
        script: &str,
        server: Option<&str>,
        time: Duration,
        variables: &[(&str, OsString)],
    ) -> Result<Job> {
        let scratch = files::temporary_folder()?;
        let command = |script| {
            let mut command = shell_in(&self.entry.path, script);
            command.env("RECIPE_DIR", &self.recipe.folder);
            command.env("SCRATCH", scratch.path());
            command.env("VARIANT", &self.variant);
            command.envs(variables.iter().cloned());
            command
        };
        Ok(Job {
            script: command(script),
            server: server.map(command),
            bounds: Bounds::time(time).memory(self.recipe.limits.memory_bytes),
            scratch: Some(scratch),
        })
    }
}
