//! The folder in which one part is built, with its compilers and its log.
//!
//! `work/bin` has the tools as scripts that hold all our flags. So no project's build needs to quote a
//! path, and none can drop a flag. The results go to `root`, and `work` is removed once they are there.

use crate::sources::Source;
use crate::toolchain::Toolchain;
use crate::{Observer, files};
use anyhow::{Context, Result, ensure};
use hauberk_host::files::{TempDir, folder_of, shown, temporary_folder};
use hauberk_host::process::{self, Bounds};
use hauberk_host::workers;
use hauberk_recipe::tree::Tree;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub const ROOT: &str = "root";
pub const LOG: &str = "log";
const WORK: &str = "work";
const PUNCTUATION: &str = "/._+-";
const TIME_LIMIT: Duration = Duration::from_secs(4 * 3600);
/// What a project's tree would take for another form of a file that we replace.
const SOURCE_ENDINGS: [&str; 3] = ["c", "s", "S"];

pub struct Workshop<'a> {
    pub toolchain: &'a Toolchain,
    pub root: PathBuf,
    pub work: PathBuf,
    log: PathBuf,
    observer: &'a dyn Observer,
    /// Holds `work` if the cache's path is not plain.
    _elsewhere: Option<TempDir>,
}

impl<'a> Workshop<'a> {
    pub fn enter(
        folder: &Path,
        toolchain: &'a Toolchain,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let [root, log] = [ROOT, LOG].map(|it| folder.join(it));
        let elsewhere = (!is_plain(folder)).then(temporary_folder).transpose()?;
        let work = elsewhere.as_ref().map_or(folder, |it| it.path()).join(WORK);
        ensure!(
            is_plain(&work),
            "LLVM's build cannot work in {}; set TMPDIR to a path of only letters, digits and {PUNCTUATION}",
            shown(&work)
        );
        fs::create_dir_all(root.join("usr/lib"))?;
        fs::create_dir_all(work.join("tmp"))?;
        files::link(&work.join(ROOT), &root)?;
        File::create(&log)?;
        Ok(Self {
            toolchain,
            root,
            work,
            log,
            observer,
            _elsewhere: elsewhere,
        })
    }

    pub fn leave(self) -> Result<()> {
        Ok(fs::remove_dir_all(self.work)?)
    }

    /// `cc`, `c++`, `ar` and so on.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.work.join("bin").join(name)
    }

    pub fn library(&self, name: &str) -> PathBuf {
        self.root.join("usr/lib").join(name)
    }

    /// Writes the tools. They see the `earlier` parts as their sysroot, and take the ignore list of
    /// our folder for the `project`.
    pub fn equip(&self, project: &str, earlier: &[PathBuf]) -> Result<()> {
        let (toolchain, sysroot) = (self.toolchain, self.work.join("sysroot"));
        fs::create_dir(&sysroot)?;
        for root in earlier {
            share(root, &sysroot, |_| false)?;
        }
        let mut flags = Vec::from_iter(toolchain.flags().into_iter().map(OsString::from));
        flags.push(joined("--sysroot=", &sysroot));
        // A hardened build has its compiler, and so hauberk.h, in the cache too.
        let install = folder_of(folder_of(&toolchain.compiler));
        for (folder, name) in [(install, "=toolchain"), (&self.work, "=.")] {
            let mut map = joined("-ffile-prefix-map=", folder);
            map.push(name);
            flags.push(map);
        }
        let list = toolchain.kit.join(project).join("ignore.list");
        if toolchain.preset.is_some() && list.exists() {
            flags.push(joined("-fhauberk-ignorelist=", &list));
        }
        for (name, mode) in [("cc", "--driver-mode=gcc"), ("c++", "--driver-mode=g++")] {
            let before = [toolchain.compiler.as_os_str().as_bytes(), mode.as_bytes()];
            let before = before
                .into_iter()
                .chain(flags.iter().map(|it| it.as_bytes()));
            let after = toolchain.users_flags.iter().map(|it| it.as_bytes());
            let quoter = shlex::bytes::Quoter::new();
            let (before, after) = (quoter.join(before)?, quoter.join(after)?);
            let script = [b"#!/bin/sh\nexec ", &before[..], b" \"$@\" ", &after, b"\n"].concat();
            (self.open_log()?).write_all(&[format!("{name}: ").as_bytes(), &script].concat())?;
            files::write(&self.tool(name), script, files::EXECUTABLE)?;
        }
        for (name, path) in &toolchain.binutils {
            files::link(&self.tool(name), path)?;
        }
        Ok(())
    }

    /// A tree of the source that the build may add to, without the tests.
    pub fn unpack(&self, source: &Source) -> Result<PathBuf> {
        let (from, tree) = (source.tree(), self.work.join(source.name));
        let is_test = |path: &Path| path.ends_with("test") && folder_of(folder_of(path)) == from;
        share(&from, &tree, is_test)?;
        Ok(tree)
    }

    /// Lays the files of one of our folders over a hardened build's tree. `place` gives each its name there.
    /// A file that had that name gets the ending `.replaced`, so that ours can include it.
    pub fn overlay(
        &self,
        folder: &str,
        tree: &Path,
        place: impl Fn(&Path) -> PathBuf,
    ) -> Result<()> {
        let folder = self.toolchain.kit.join(folder);
        if self.toolchain.preset.is_none() || !folder.exists() {
            return Ok(());
        }
        for (file, name) in Tree::list(&folder, |_| false)?.files() {
            let target = tree.join(place(name));
            if target.exists() {
                let mut kept = target.clone().into_os_string();
                kept.push(".replaced");
                fs::rename(&target, kept)?;
            }
            if (target.extension()).is_some_and(|it| SOURCE_ENDINGS.iter().any(|end| it == *end)) {
                for ending in SOURCE_ENDINGS {
                    files::make_room(&target.with_extension(ending))?;
                }
            }
            files::copy_file(file, &target)?;
        }
        Ok(())
    }

    /// A command that runs in `folder`.
    pub fn command(&self, program: impl AsRef<Path>, folder: &Path) -> Command {
        let mut command = Toolchain::command(program);
        command
            .current_dir(folder)
            .env("TMPDIR", self.work.join("tmp"));
        command
    }

    pub fn run(&self, command: &mut Command) -> Result<()> {
        self.run_counting(command, |_| ())
    }

    /// Runs make or ninja on all processors. Both print a line for each command, in a dry run too.
    pub fn make(&self, program: &str, folder: &Path, arguments: &[&str]) -> Result<()> {
        let command = |flag: &str| {
            let mut command = self.command(program, folder);
            command.arg(flag).args(arguments);
            command
        };
        let dry_run = process::run(&mut command("-n"), Bounds::time(TIME_LIMIT))?;
        let (mut done, total) = (0, lines(&dry_run.stdout));
        self.run_counting(&mut command(&format!("-j{}", workers::count())), |more| {
            done += more;
            self.observer.advance(done.min(total), total);
        })
    }

    fn run_counting(&self, command: &mut Command, mut count: impl FnMut(usize)) -> Result<()> {
        let mut log = self.open_log()?;
        let program = Path::new(command.get_program()).file_name();
        let program = program.unwrap_or_default().to_string_lossy().into_owned();
        let words = Vec::from_iter(command.get_args().map(|it| it.to_string_lossy()));
        writeln!(log, "$ {program} {}", words.join(" "))?;
        let mut finished =
            process::run_watching(command, Bounds::time(TIME_LIMIT), |out, errors| {
                count(lines(out));
                Ok(log.write_all(&[out, errors].concat())?)
            })?;
        // make's own output is only its commands. ninja has its errors there.
        if !finished.stderr.is_empty() {
            finished.stdout.clear();
        }
        ensure!(
            finished.succeeded(),
            "{program} {}{}\nthe whole log is {}",
            finished.ending,
            finished.log(),
            shown(&self.log)
        );
        Ok(())
    }

    fn open_log(&self) -> Result<File> {
        Ok(File::options().append(true).open(&self.log)?)
    }
}

pub fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

/// compiler-rt splits the commands of its probes at spaces, and then silently does without each flag.
fn is_plain(path: &Path) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || PUNCTUATION.contains(it);
    path.to_string_lossy().chars().all(is_plain)
}

fn lines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

/// Adds the files below `from` to `to`, as hard links where the file system has those.
fn share(from: &Path, to: &Path, leave_out: impl Fn(&Path) -> bool) -> Result<()> {
    for (file, name) in Tree::list(from, leave_out)?.files() {
        let target = to.join(name);
        files::make_room(&target)?;
        (fs::hard_link(file, &target).or_else(|_| fs::copy(file, &target).map(drop)))
            .with_context(|| format!("cannot copy {}", shown(file)))?;
    }
    Ok(())
}
