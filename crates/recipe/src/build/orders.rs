//! One build in several link orders.
//!
//! Each link of a build is recorded, and those that made the measured files are repeated with lld,
//! which shuffles and pads their functions and data. Before a run, the files of one order take the
//! place of the build's own, so that every path stays as the build knows it. Where a link cannot be
//! repeated, or then gives another file, the whole program is built once for each order.
//!
//! In a build's entry, `links/DIGEST` is a recorded command. Where its output is still in the tree,
//! `linked/DIGEST/` holds a symbolic link to each copy in `places/`, and the orders by their numbers.

use super::{Build, Program, WITNESS, shell_in, write_script};
use crate::compiler::Compiler;
use crate::{Progress, debian};
use anyhow::{Context, Result, ensure};
use hauberk_host::process::{self, Bounds};
use hauberk_versions::{LLD, LLD_PACKAGE};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The number of the order in which the build itself linked.
const ORIGINAL: usize = 0;
/// They let the linker move each function and variable alone.
const SEPARABLE: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];
/// The tables of constructors are not among these: their order has a meaning.
const SHUFFLED: [&str; 4] = [".text*", ".rodata*", ".data*", ".bss*"];

/// A program in its link orders.
pub struct Orders<'a> {
    original: Build<'a>,
    others: Others<'a>,
}

enum Others<'a> {
    None,
    /// Folders of `linked/`, and the orders in each.
    Relinked(Vec<PathBuf>, Range<usize>),
    Rebuilt(Vec<Build<'a>>),
}

impl<'a> Program<'a> {
    /// Makes the link orders of these numbers, which are above zero. With none, this is [`Program::build`].
    pub fn build_orders(
        &self,
        compiler: &Compiler,
        orders: Range<usize>,
        progress: Progress,
    ) -> Result<Orders<'a>> {
        if orders.is_empty() {
            let (original, others) = (self.build(compiler, &[], progress)?, Others::None);
            return Ok(Orders { original, others });
        }
        debian::require_installed([LLD_PACKAGE].into_iter())?;
        let separable = SEPARABLE.map(str::to_owned);
        let original = self.build(compiler, &separable, progress)?;
        let title = format!("{} ({})", self.recipe.name, compiler.name);
        let announce = || progress(&format!("linking {title} in {} orders", orders.len()));
        let others = match original.relink(&orders, announce) {
            Ok(links) if links.is_empty() => Others::None,
            Ok(links) => Others::Relinked(links, orders),
            Err(error) => {
                process::check_interrupt()?;
                let cause = error.to_string();
                let cause = cause.lines().next().unwrap_or_default();
                progress(&format!("{title} needs a build for each order: {cause}"));
                let rebuild = |order| {
                    let flags = format!("-Wl,{}", linker_flags(order).join(","));
                    let flags = [&separable[..], &["-fuse-ld=lld".to_owned(), flags]].concat();
                    self.build(compiler, &flags, progress)
                };
                let builds = orders.map(rebuild).collect::<Result<_>>();
                Others::Rebuilt(builds.context("lld cannot link it; try --layout native")?)
            }
        };
        Ok(Orders { original, others })
    }
}

impl<'a> Orders<'a> {
    pub fn ran_compiler(&self) -> bool {
        self.original.entry.path.join(WITNESS).exists()
    }

    /// False if the build linked nothing.
    pub fn differ(&self) -> bool {
        !matches!(self.others, Others::None)
    }

    /// Does a job with these programs in one of their orders, which repeat, or else as they linked
    /// themselves. Several of them may be one build.
    pub fn with<R>(
        programs: &[&Self],
        order: Option<usize>,
        job: impl FnOnce(&[&Build]) -> Result<R>,
    ) -> Result<R> {
        // The map holds each build once, and all processes lock them in its order.
        let entries = programs.iter().map(|it| (&it.original.entry.path, it));
        let mut locks = Vec::new();
        for program in BTreeMap::from_iter(entries).into_values() {
            if let Others::Relinked(links, orders) = &program.others {
                let number = order.map_or(ORIGINAL, |order| orders.start + order % orders.len());
                locks.push(program.original.entry.lock_for_writing()?);
                links.iter().try_for_each(|link| install(link, number))?;
            }
        }
        let builds = programs.iter().map(|it| match (&it.others, order) {
            (Others::Rebuilt(builds), Some(order)) => &builds[order % builds.len()],
            _ => &it.original,
        });
        job(&Vec::from_iter(builds))
    }
}

impl Build<'_> {
    /// Gives the folders of the measured files' links, each with these orders.
    fn relink(&self, orders: &Range<usize>, announce: impl Fn()) -> Result<Vec<PathBuf>> {
        let _writing = self.entry.lock_for_writing()?;
        let links = self.measured_links()?;
        let missing = |link: &Path| -> Vec<_> {
            let is_missing = |&order: &usize| !file(link, order).exists();
            orders.clone().filter(is_missing).collect()
        };
        if links.iter().any(|link| !missing(link).is_empty()) {
            announce();
        }
        for link in &links {
            self.check_inputs(link)?;
            self.shuffle(link, &missing(link))?;
            for order in orders.clone() {
                // The first run of an order must not wait for the disk.
                io::copy(&mut File::open(file(link, order))?, &mut io::sink())?;
            }
        }
        Ok(links)
    }

    /// Those of the recipe's ELF binaries, or of all that the build made if it names none.
    fn measured_links(&self) -> Result<Vec<PathBuf>> {
        let mut wanted = Vec::new();
        for binary in self.locate(&self.recipe.build.binaries)? {
            wanted.extend(is_elf(&binary).then_some(binary.canonicalize()?));
        }
        if wanted.is_empty() {
            wanted = made_executables(&self.entry.path)?;
        }
        let (mut links, mut found) = (Vec::new(), Vec::new());
        for link in fs::read_dir(self.entry.path.join("linked"))? {
            let link = link?.path();
            let places = places(&link)?;
            if places.iter().any(|place| wanted.contains(place)) {
                links.push(link);
                found.extend(places);
            }
        }
        for binary in wanted {
            let name = binary.file_name().unwrap_or_default().to_string_lossy();
            ensure!(
                found.contains(&binary),
                "{name} is not the output of a link"
            );
        }
        Ok(links)
    }

    /// The build may have overwritten an object or a header after the link.
    fn check_inputs(&self, link: &Path) -> Result<()> {
        let again = link.join("again");
        if !again.exists() {
            let new = link.join("again.new");
            self.repeat(link, r#"-o "$0""#, &new, "")?;
            fs::rename(new, &again)?;
        }
        let is_same = link.ends_with(digest(&again)?);
        ensure!(is_same, "a link gives another file when it is repeated");
        Ok(())
    }

    fn shuffle(&self, link: &Path, orders: &[usize]) -> Result<()> {
        if orders.is_empty() {
            return Ok(());
        }
        // The driver knows lld by its name.
        let linker = link.join("ld.lld");
        write_script(&linker, include_str!("link-orders.sh"))?;
        let line = |&order: &usize| format!("{order} {}", linker_flags(order).join(" "));
        let lines: Vec<_> = orders.iter().map(line).collect();
        let flags = r#"-fuse-ld=lld --ld-path="$0" -o "$0.unused""#;
        self.repeat(link, flags, &linker, &lines.join("\n"))
    }

    /// Runs a recorded command with more flags, in which `$0` is `path`.
    fn repeat(&self, link: &Path, flags: &str, path: &Path, orders: &str) -> Result<()> {
        let record = fs::read(link.join("command"))?;
        let words = record.strip_suffix(b"\0").unwrap_or(&record);
        let words = words.split(|&byte| byte == 0).map(OsStr::from_bytes);
        let script = format!(r#"cd "$1"; shift; exec "$@" {flags}"#);
        let mut command = shell_in(&self.entry.path, &script);
        command.arg(path).args(words).env("HAUBERK_ORDERS", orders);
        command.env("HAUBERK_LLD", LLD);
        let finished = process::run(&mut command, Bounds::time(self.recipe.limits.build_time))?;
        let repeated = finished.require_success();
        repeated.map(drop).context("a link cannot be repeated")
    }
}

/// Finds what the recorded links of a new build have left in its tree.
pub(super) fn index_links(entry: &Path) -> Result<()> {
    fs::create_dir(entry.join("linked"))?;
    for (number, found) in made_executables(entry)?.iter().enumerate() {
        let digest = digest(found)?;
        let record = entry.join("links").join(&digest);
        let link = entry.join("linked").join(&digest);
        if record.exists() {
            fs::create_dir_all(link.join("places"))?;
            fs::rename(record, link.join("command"))?;
            fs::hard_link(found, file(&link, ORIGINAL))?;
        }
        if link.exists() {
            symlink(found, link.join("places").join(number.to_string()))?;
        }
    }
    Ok(())
}

/// Programs and shared libraries. The source's own are older than the compiler's wrapper.
fn made_executables(entry: &Path) -> Result<Vec<PathBuf>> {
    let started = fs::metadata(entry.join("bin/cc"))?.modified()?;
    let mut made = Vec::new();
    for found in WalkDir::new(entry.join("tree")) {
        let found = found?;
        let about = found.metadata()?;
        let is_executable = about.is_file() && about.permissions().mode() & 0o111 != 0;
        if is_executable && about.modified()? >= started && is_elf(found.path()) {
            made.push(found.into_path());
        }
    }
    Ok(made)
}

/// As `sha256sum` prints it.
fn digest(path: &Path) -> io::Result<String> {
    let mut digest = Sha256::new();
    io::copy(&mut File::open(path)?, &mut digest)?;
    Ok(format!("{:x}", digest.finalize()))
}

/// GNU ld lets a version script name what is not defined. Valgrind may fail on debug information.
fn linker_flags(order: usize) -> Vec<String> {
    let shuffle = |sections| format!("--shuffle-sections={sections}={order}");
    let mut flags = Vec::from(SHUFFLED.map(shuffle));
    flags.push(format!("--randomize-section-padding={order}"));
    flags.extend(["--undefined-version", "--strip-debug"].map(str::to_owned));
    flags
}

fn install(link: &Path, order: usize) -> Result<()> {
    let new = link.join("new");
    for place in places(link)? {
        // Renaming leaves it if the order is in place already.
        let _ = fs::remove_file(&new);
        fs::hard_link(file(link, order), &new)?;
        fs::rename(&new, &place).with_context(|| format!("cannot replace {}", place.display()))?;
    }
    Ok(())
}

fn file(link: &Path, order: usize) -> PathBuf {
    link.join(order.to_string())
}

fn places(link: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(link.join("places"))?;
    entries.map(|entry| fs::read_link(entry?.path())).collect()
}

fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && &magic == b"\x7fELF"
}
