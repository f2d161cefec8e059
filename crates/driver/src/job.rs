//! What clang will do with a command line.

use crate::args::{Arg, joined, strip_prefix};
use crate::response;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Flags that make clang print an answer and exit, less their leading dashes.
const QUERIES: &str = "version help help-hidden dumpversion dumpmachine";
const QUERY_PREFIXES: &str = "\
    autocomplete= print-diagnostic- print-effective-triple print-enabled-extensions \
    print-file-name print-libgcc-file-name print-library-module-manifest-path print-multi- \
    print-prog-name print-resource-dir print-runtime-dir print-search-dirs print-supported- \
    print-target";

const STOPS_BEFORE_LINK: &str = "\
    -c --compile -S --assemble -E --preprocess -M --dependencies -MM --user-dependencies \
    -fsyntax-only --precompile --analyze -emit-ast -emit-cir -extract-api -module-file-info \
    -verify-pch -rewrite-objc -rewrite-legacy-objc -fmodule-header -fmodule-header=user \
    -fmodule-header=system --emit-static-lib --driver-mode=cpp";

/// The linker's spellings of a partial link.
const RELOCATABLE: [&str; 5] = ["-r", "-i", "-Ur", "-relocatable", "--relocatable"];

#[derive(Clone, Copy, PartialEq)]
enum Input {
    Assembly,
    /// Becomes a precompiled header, which is not linked.
    Header,
    Other,
}

impl Input {
    fn new(path: &Path, language: &str) -> Self {
        let extension = path.extension().and_then(OsStr::to_str);
        match (language, extension.unwrap_or_default()) {
            ("none", "s" | "S" | "asm") | ("assembler" | "assembler-with-cpp", _) => Self::Assembly,
            ("none", "h" | "H" | "hh" | "hpp" | "hxx" | "iih") => Self::Header,
            _ if language.contains("-header") => Self::Header,
            _ => Self::Other,
        }
    }
}

pub struct Job<'a> {
    args: &'a [Arg],
    inputs: Vec<Input>,
    /// What goes to the linker unread. Clang counts it as input.
    linker_words: Vec<OsString>,
}

impl<'a> Job<'a> {
    pub fn new(args: &'a [Arg]) -> Self {
        let mut inputs = Vec::new();
        let mut linker_words = Vec::new();
        let mut language = "none";
        for arg in args {
            if let Some(path) = arg.input() {
                inputs.push(Input::new(path, language));
            } else if let Some(name) = arg.value(&["-x", "--language="]) {
                language = name.to_str().unwrap_or_default();
            } else if let Some(list) = arg.value(&["-Wl,"]) {
                linker_words.extend(split_commas(list).map(OsString::from));
            } else if let Some(word) = arg.value(&["-Xlinker", "--for-linker="]) {
                linker_words.push(word.into());
            } else if let Some(library) = arg.value(&["-l"]) {
                linker_words.push(joined("-l", library));
            }
        }
        // The linker reads its own response files again, so a pipe is left for it alone.
        let linker_words = linker_words.into_iter().flat_map(expand_regular_file);
        Self {
            args,
            inputs,
            linker_words: linker_words.collect(),
        }
    }

    pub fn flags(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.args.iter().map(Arg::flag)
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        self.last(flags).is_some()
    }

    /// The one of some rival flags that wins.
    pub fn last(&self, flags: &[&str]) -> Option<&'a str> {
        self.flags().rfind(|flag| flags.contains(flag))
    }

    pub fn values(&self, spellings: &[&str]) -> impl DoubleEndedIterator<Item = &'a OsStr> {
        self.args.iter().filter_map(|arg| arg.value(spellings))
    }

    pub fn last_value(&self, spellings: &[&str]) -> Option<&'a OsStr> {
        self.values(spellings).next_back()
    }

    pub fn first_input(&self) -> Option<&'a Path> {
        self.args.iter().find_map(Arg::input)
    }

    pub fn linker_has(&self, flags: &[&str]) -> bool {
        let mut words = self.linker_words.iter();
        words.any(|word| flags.iter().any(|flag| word == flag))
    }

    /// Whether clang will only answer a question, or complain that it has no input.
    pub fn is_query(&self) -> bool {
        let asks = |flag: &str| {
            let name = flag.trim_start_matches('-');
            name != flag
                && (QUERIES.split(' ').any(|query| name == query)
                    || QUERY_PREFIXES.split(' ').any(|stem| name.starts_with(stem)))
        };
        (self.inputs.is_empty() && self.linker_words.is_empty()) || self.flags().any(asks)
    }

    pub fn links(&self) -> bool {
        let stops: Vec<_> = STOPS_BEFORE_LINK.split(' ').collect();
        let all_headers = self.inputs.iter().all(|&input| input == Input::Header);
        !self.has(&stops) && (!all_headers || !self.linker_words.is_empty())
    }

    pub fn is_partial_link(&self) -> bool {
        self.has(&["-r"]) || self.linker_has(&RELOCATABLE)
    }

    pub fn links_without_libc(&self) -> bool {
        self.links()
            && !self.is_partial_link()
            && self.has(&["-nostdlib", "-nodefaultlibs", "-nolibc"])
            && !self.linker_has(&["-lc"])
    }

    /// libc comes last, so it gets the mode that the linker's flags leave behind.
    pub fn links_libc_statically(&self) -> bool {
        let mut modes = vec![false];
        for word in &self.linker_words {
            let last = modes.len() - 1;
            match word.to_string_lossy().trim_start_matches('-') {
                _ if !word.as_bytes().starts_with(b"-") => {}
                "static" | "Bstatic" | "dn" | "non_shared" => modes[last] = true,
                "Bdynamic" | "dy" | "call_shared" => modes[last] = false,
                "push-state" => modes.push(modes[last]),
                "pop-state" => modes.truncate(last.max(1)),
                _ => {}
            }
        }
        self.has(&["-static", "--static", "-static-pie"]) || modes.last() == Some(&true)
    }

    pub fn only_assembles(&self) -> bool {
        !self.links() && self.inputs.iter().all(|&input| input == Input::Assembly)
    }

    pub fn uses_lto(&self) -> bool {
        let is_lto_flag =
            |flag: &&str| matches!(*flag, "-flto" | "-fno-lto") || flag.starts_with("-flto=");
        let last = self.flags().rfind(is_lto_flag);
        last.is_some_and(|flag| flag != "-fno-lto")
    }

    pub fn optimizes(&self) -> bool {
        let mut levels = self.values(&["-O", "--optimize=", "--optimize"]);
        let level = levels.rfind(|level| !level.as_bytes().starts_with(b"bjC"));
        level.is_some_and(|level| level != "0")
    }

    /// Whether the command line defines or undefines a macro, by any route.
    pub fn sets_macro(&self, name: &str) -> bool {
        let direct = self.values(&["-D", "-U", "--define-macro=", "--undefine-macro="]);
        let forwarded = (self.values(&["-Wp,"]).flat_map(split_commas)).chain(self.values(&[
            "-Xpreprocessor",
            "-Xclang=",
            "-Xarch_host",
        ]));
        direct.chain(forwarded).any(|word| {
            let word = word.to_string_lossy();
            let definition = word.trim_start_matches("-D").trim_start_matches("-U");
            definition.split('=').next() == Some(name)
        })
    }
}

fn split_commas(list: &OsStr) -> impl Iterator<Item = &OsStr> {
    let words = list.as_bytes().split(|&byte| byte == b',');
    words.map(OsStr::from_bytes)
}

fn expand_regular_file(word: OsString) -> Vec<OsString> {
    let is_file = strip_prefix(&word, "@").is_some_and(|p| Path::new(p).is_file());
    let words = vec![word];
    match is_file.then(|| response::expand(words.clone())) {
        Some(Ok(expanded)) if !expanded.is_empty() => expanded,
        _ => words,
    }
}
