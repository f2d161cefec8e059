//! What clang will do, read from the commands that it plans to run.

use crate::args::{Arg, strip_prefix};
use crate::libc::Libc;
use crate::planner::{self, Plan};
use crate::processor::Processor;
use crate::toolchain::{Clang, Install};
use crate::{frame, response, script};
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The linker's spellings of a partial link.
const RELOCATABLE: [&str; 5] = ["-r", "-i", "-Ur", "-relocatable", "--relocatable"];

pub struct Job {
    pub install: Install,
    pub clang: Clang,
    pub args: Vec<Arg>,
    pub plan: Plan,
    /// None if Hauberk does not protect the target.
    pub processor: Option<&'static Processor>,
    /// glibc if Hauberk does not protect the target.
    pub libc: &'static Libc,
    /// The commands of clang's front end, other than those that preprocess assembly.
    pub compiles: Vec<Vec<String>>,
    /// The linker and its arguments, if there is a link.
    link: Vec<OsString>,
}

impl Job {
    pub fn ask(words: &[OsString], install: &Install, clang: &Clang) -> Result<Self> {
        let (args, plan) = planner::ask(words, install, clang)?;
        let (mut compiles, mut link) = (Vec::new(), Vec::new());
        for mut command in plan.commands.iter().cloned() {
            // The output may be named like a flag.
            if let Some(at) = command.iter().position(|word| word == "-o") {
                command.drain(at..command.len().min(at + 2));
            }
            let has = |flag: &str| command.iter().any(|word| word == flag);
            if has("-cc1") && !has("assembler-with-cpp") {
                let words = command.iter().map(|it| it.to_string_lossy().into());
                compiles.push(words.collect());
            } else if has("--eh-frame-hdr") {
                // Clang gives that flag to each ELF linker, and to no other tool.
                link = command.into_iter().flat_map(expand_regular_file).collect();
            }
        }
        Ok(Self {
            install: install.clone(),
            clang: clang.clone(),
            args,
            processor: Processor::of(&plan.target),
            libc: Libc::of(&plan.target).unwrap_or(Libc::GLIBC),
            plan,
            compiles,
            link,
        })
    }

    /// The same job with flags that the build's own override, and with one that overrides those.
    pub fn with(&self, first: Vec<OsString>, last: Option<OsString>) -> Result<Self> {
        let own = self.args.iter().flat_map(|arg| arg.words.clone());
        let words = frame::never_unused(first)
            .into_iter()
            .chain(own)
            .chain(last);
        Self::ask(&Vec::from_iter(words), &self.install, &self.clang)
    }

    /// Whether the command line itself has one of these options, in any spelling.
    pub fn has(&self, options: &[&str]) -> bool {
        self.args.iter().any(|arg| options.contains(&&*arg.option))
    }

    /// The command line's `-o`.
    pub fn output(&self) -> Option<&Path> {
        let last = self.args.iter().rfind(|arg| arg.option == "-o");
        last.map(|arg| arg.value.as_ref())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.args.iter().filter_map(Arg::input)
    }

    /// Whether clang will only answer a question.
    pub fn is_query(&self) -> bool {
        !self.plan.fails
            && (self.plan.commands.is_empty() || self.compiler_has("-print-supported-cpus"))
    }

    pub fn compiler_words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.compiles.iter().flatten().map(String::as_str)
    }

    pub fn compiler_has(&self, flag: &str) -> bool {
        self.compiler_words().any(|word| word == flag)
    }

    /// The values of an option of the front end that takes the next word.
    pub fn compiler_values(&self, option: &str) -> impl Iterator<Item = &str> {
        let pairs = self.compiles.iter().flat_map(|words| words.windows(2));
        pairs.filter_map(move |pair| (pair[0] == option).then_some(&*pair[1]))
    }

    /// Where the front end seeks `<name.h>`, in that order.
    pub fn include_folders(&self) -> impl Iterator<Item = &str> {
        const OPTIONS: [&str; 7] = [
            "-I",
            "-isystem",
            "-c-isystem",
            "-cxx-isystem",
            "-internal-isystem",
            "-internal-externc-isystem",
            "-idirafter",
        ];
        let named = OPTIONS.iter().flat_map(|it| self.front_end_values(it));
        // The folders of CPATH are joined to their option.
        let words = self.front_ends().flatten().filter_map(|it| it.to_str());
        words.filter_map(|it| it.strip_prefix("-I")).chain(named)
    }

    pub fn has_header(&self, name: &str) -> bool {
        let mut folders = self.include_folders();
        folders.any(|folder| Path::new(folder).join(name).exists())
    }

    pub fn names_folder(&self, folder: &Path) -> bool {
        self.include_folders().any(|it| folder == Path::new(it))
    }

    /// Clang names no such folder for preprocessed source, IR or -nostdinc.
    pub fn seeks_libcs_headers(&self) -> bool {
        let mut folders = self.front_end_values("-internal-externc-isystem");
        folders.next().is_some()
    }

    pub fn compiles_cxx(&self) -> bool {
        (self.compiler_values("-x")).any(|it| it == "c++" || it == "c++-header")
    }

    /// Whether the link asks for a library that is nowhere.
    pub fn lacks_library(&self, name: &str) -> bool {
        let stem = OsString::from(format!("lib{name}"));
        self.linker_has(&[&format!("-l{name}")])
            && !(self.linker_files().iter()).any(|it| it.file_stem() == Some(&stem))
    }

    /// Unlike `compiles`, these include the commands that preprocess assembly.
    fn front_ends(&self) -> impl Iterator<Item = &Vec<OsString>> {
        let commands = self.plan.commands.iter();
        commands.filter(|words| words.iter().any(|it| it == "-cc1"))
    }

    fn front_end_values(&self, option: &str) -> impl Iterator<Item = &str> {
        let pairs = self.front_ends().flat_map(|words| words.windows(2));
        pairs.filter_map(move |pair| pair[1].to_str().filter(|_| pair[0] == option))
    }

    /// The target's processor, if that is not this machine's.
    pub fn foreign_processor(&self) -> Option<&'static Processor> {
        self.processor.filter(|it| !it.is_host())
    }

    pub fn optimizes(&self) -> bool {
        let mut levels = self.compiler_words().filter_map(|it| it.strip_prefix("-O"));
        let level = levels.rfind(|level| !level.starts_with("bjC"));
        level.is_some_and(|level| level != "0")
    }

    /// Whether the build defines or undefines a macro.
    pub fn sets_macro(&self, name: &str) -> bool {
        self.compiler_words().any(|word| {
            let definition = word.trim_start_matches("-D").trim_start_matches("-U");
            definition.split('=').next() == Some(name)
        })
    }

    pub fn linker(&self) -> Option<&Path> {
        self.link.first().map(Path::new)
    }

    pub fn linker_words(&self) -> impl Iterator<Item = &str> {
        self.link.iter().filter_map(|word| word.to_str())
    }

    pub fn linker_has(&self, flags: &[&str]) -> bool {
        self.linker_words().any(|word| flags.contains(&word))
    }

    pub fn links_with_lto(&self) -> bool {
        self.linker_words()
            .any(|word| word.starts_with("-plugin-opt=mcpu="))
    }

    pub fn links_library(&self) -> bool {
        self.linker_has(&["-shared", "--shared", "-Bshareable"])
    }

    /// Where the linker lists the files that it has read.
    pub fn dependency_file(&self) -> Option<&str> {
        let operands = self.linker_operands("-dependency-file=", "--dependency-file");
        operands.last().map(|(path, _)| path)
    }

    pub fn is_partial_link(&self) -> bool {
        self.linker_has(&RELOCATABLE)
    }

    pub fn links_without_libc(&self) -> bool {
        self.linker().is_some() && !self.is_partial_link() && !self.linker_has(&["-lc"])
    }

    /// libc gets the mode that the linker's flags before it leave behind.
    pub fn links_libc_statically(&self) -> bool {
        let before = self.linker_flags().take_while(|&(word, ..)| word != "-lc");
        before.last().is_some_and(|(.., is_static)| is_static)
    }

    /// Each file that the linker's arguments name, and each archive that they or a script lead it to.
    pub fn linker_files(&self) -> Vec<PathBuf> {
        let root = self.linker_operands("--sysroot=", "--sysroot").last();
        let root = root.map_or("", |(folder, _)| folder);
        let named = (self.linker_operands("-L", "--library-path")).map(|(folder, _)| folder);
        let place = |folder: &str| match folder.strip_prefix('=') {
            Some(inside) => PathBuf::from(format!("{root}{inside}")),
            None => folder.into(),
        };
        let local = self.processor.iter().flat_map(|it| it.local_folders);
        let folders = Vec::from_iter(named.chain(local.copied()).map(place));
        let find = |(name, is_static): (&str, bool)| {
            let names = match name.strip_prefix(':') {
                Some(exact) => vec![exact.into()],
                None if is_static => vec![format!("lib{name}.a")],
                None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
            };
            (folders.iter())
                .flat_map(|folder| names.iter().map(|name| folder.join(name)))
                .find(|path| path.is_file())
        };
        let libraries = self.linker_operands("-l", "--library").filter_map(find);
        let mut files =
            Vec::from_iter(self.link.iter().skip(1).map(PathBuf::from).chain(libraries));

        let is_static = self.links_libc_statically();
        let follow = |script: &PathBuf| {
            let find = |word: String| match word.strip_prefix("-l") {
                Some(name) => find((name, is_static)),
                None => [script.with_file_name(&word), place(&word)]
                    .into_iter()
                    .find(|path| path.is_file())
                    .or_else(|| find((&format!(":{word}"), is_static))),
            };
            Vec::from_iter(script::inputs(script).into_iter().filter_map(find))
        };
        files.extend(Vec::from_iter(files.iter().flat_map(follow)));
        files
    }

    /// The values of one of the linker's options, each with the mode in force.
    fn linker_operands(&self, short: &str, long: &str) -> impl Iterator<Item = (&str, bool)> {
        self.linker_flags()
            .filter_map(move |(word, next, is_static)| {
                let value = match word == short || word == long {
                    true => next,
                    false => (word.strip_prefix(short))
                        .or_else(|| word.strip_prefix(long)?.strip_prefix('='))?,
                };
                Some((value, is_static))
            })
    }

    /// Each flag, the word after it, and whether the linker takes only archives from there on.
    fn linker_flags(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        let mut modes = vec![false];
        let following = self.linker_words().skip(1).chain([""]);
        let words = self.linker_words().zip(following);
        (words.filter(|(word, _)| word.starts_with('-'))).map(move |(word, next)| {
            let last = modes.len() - 1;
            match word.trim_start_matches('-') {
                "static" | "Bstatic" | "dn" | "non_shared" => modes[last] = true,
                "Bdynamic" | "dy" | "call_shared" => modes[last] = false,
                "push-state" => modes.push(modes[last]),
                "pop-state" => modes.truncate(last.max(1)),
                _ => {}
            }
            (word, next, modes.last() == Some(&true))
        })
    }
}

/// The linker reads its own response files again, so a pipe is left for it alone.
fn expand_regular_file(word: OsString) -> Vec<OsString> {
    let is_file = strip_prefix(&word, "@").is_some_and(|p| Path::new(p).is_file());
    let words = vec![word];
    match is_file.then(|| response::expand(words.clone())) {
        Some(Ok(expanded)) if !expanded.is_empty() => expanded,
        _ => words,
    }
}
