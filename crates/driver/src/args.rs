//! Pairs clang's options with their values, so that a value is never taken for a flag or an input.

use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The options of clang 22 for ELF targets whose value is the next word.
const TAKES_NEXT_WORD: &str = "\
    --analyzer-output --assert --config --define-macro --dyld-prefix --for-linker --force-link \
    --imacros --include --include-directory --include-directory-after --include-prefix \
    --include-with-prefix --include-with-prefix-after --include-with-prefix-before --language \
    --library-directory --no-system-header-prefix --output --param --prefix --print-file-name \
    --print-prog-name --rtlib --serialize-diagnostics --specs --std --stdlib --sysroot \
    --system-header-prefix --undefine-macro --vfsoverlay -A -B -D -F -G -I -L -MF -MJ -MQ -MT -T \
    -U -V -Xanalyzer -Xassembler -Xclang -Xclangas -Xcuda-fatbinary -Xcuda-ptxas -Xlinker \
    -Xpreprocessor -arch -b -ccc-gcc-name -ccc-install-dir -cxx-isystem -dependency-dot \
    -dependency-file -dumpdir -e -fdebug-compilation-dir -fmodule-implementation-of \
    -fmodules-user-build-path -fnew-alignment -framework -ftrapv-handler -gen-cdb-fragment-path \
    -iapinotes-modules -idirafter -iframework -iframeworkwithsysroot -imacros -imultilib -include \
    -include-pch -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix \
    -iwithprefixbefore -iwithsysroot -l -meabi -mllvm -mmlir -module-dependency-dir \
    -mthread-model -o -object-file-name -resource-dir -rpath -serialize-diagnostics -specs \
    -stdlib++-isystem -target -u -undefined -vfsoverlay -working-directory -x -z";
const PREFIXES_THAT_TAKE_NEXT_WORD: [&str; 3] = ["-Xarch_", "-Xoffload-linker", "-Xopenmp-target"];

/// An input, a flag, or an option with its value.
pub struct Arg {
    word: OsString,
    next: Option<OsString>,
}

impl Arg {
    /// The words as clang gets them.
    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        std::iter::once(&self.word).chain(&self.next)
    }

    /// The first word, or nothing if it is not UTF-8, as no flag is.
    pub fn flag(&self) -> &str {
        self.word.to_str().unwrap_or_default()
    }

    pub fn input(&self) -> Option<&Path> {
        (self.word == "-" || !self.word.as_bytes().starts_with(b"-")).then(|| self.word.as_ref())
    }

    /// The value of the option with these spellings, be it joined (`-Dx`, `--std=x`) or separate
    /// (`-D x`, `--std x`).
    pub fn value(&self, spellings: &[&str]) -> Option<&OsStr> {
        spellings.iter().find_map(|spelling| match &self.next {
            Some(next) => (self.word == spelling.trim_end_matches('=')).then_some(&**next),
            None => strip_prefix(&self.word, spelling),
        })
    }
}

pub fn strip_prefix<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    let rest = word.as_bytes().strip_prefix(prefix.as_bytes())?;
    Some(OsStr::from_bytes(rest))
}

/// An option with a joined value.
pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    [option.as_ref(), value.as_ref()].into_iter().collect()
}

pub fn parse(words: Vec<OsString>) -> Result<Vec<Arg>> {
    let separate: Vec<_> = TAKES_NEXT_WORD.split(' ').collect();
    let mut args = Vec::with_capacity(words.len());
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if word == "--" {
            // Our link flags must follow the inputs, so `--` cannot stay.
            args.extend(words.by_ref().map(as_input));
            break;
        }
        let mut arg = Arg { word, next: None };
        let flag = arg.flag();
        if separate.contains(&flag)
            || PREFIXES_THAT_TAKE_NEXT_WORD
                .iter()
                .any(|prefix| flag.starts_with(prefix))
        {
            let missing = || format!("argument to '{flag}' is missing (expected 1 value)");
            arg.next = Some(words.next().with_context(missing)?);
        }
        args.push(arg);
    }
    Ok(args)
}

fn as_input(word: OsString) -> Arg {
    let mut arg = Arg { word, next: None };
    if arg.input().is_none() {
        arg.word = joined("./", &arg.word);
    }
    arg
}
