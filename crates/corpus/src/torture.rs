//! GCC's C torture "execute" tests: small programs that exit with 0 if they were compiled right.
//!
//! Some rely on what only GCC does. So a test that fails is tried with plain clang, and counts
//! against us only if it passes there.

use crate::audit::Excuses;
use crate::{Args, Outcome, Session};
use anyhow::{Context, Result, anyhow, ensure};
use hauberk_host::files;
use hauberk_host::process::{self, Bounds};
use hauberk_host::workers;
use hauberk_recipe::cache::{Entry, Key};
use hauberk_recipe::compiler::{Compiler, split_flags};
use hauberk_recipe::cross::Target;
use hauberk_recipe::debian;
use regex_lite::Regex;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

pub const NEEDS: &str = "xz-utils";
const PACKAGE: &str = "gcc-12-source";
const UNPACK: &str = "tar -xf \"$PACKAGE\"/usr/src/gcc-12/gcc-12*.tar.xz --strip-components=5 \
                      --wildcards '*/gcc/testsuite/gcc.c-torture/execute'";

/// The folders with tests, and the flags that GCC's own harness adds in each.
const FOLDERS: [(&str, &[&str]); 2] = [("", &[]), ("ieee/", &["-fno-inline"])];
/// Clang finds its conversion undefined, and gives `main` no code. A plain build may fall into the next function and pass.
const LEFT_OUT: &str = "20031003-1.c";
/// Many tests are older than the rules that clang enforces by default.
const DIALECT: [&str; 7] = [
    "-w",
    "-std=gnu17",
    "-Wno-implicit-int",
    "-Wno-implicit-function-declaration",
    "-Wno-incompatible-pointer-types",
    "-Wno-int-conversion",
    "-Wno-return-mismatch",
];
/// Helpers such as `__divdc3` are not hardened. From the static libgcc, they would fail the audit.
const LIBRARIES: [&str; 2] = ["-lm", "-lgcc_s"];
/// The starts of the `dg-options` that clang takes. The others tune GCC's own passes.
const PORTABLE_OPTIONS: [&str; 13] = [
    "-std=",
    "-ffast-math",
    "-fgnu89-inline",
    "-finstrument-functions",
    "-fno-builtin",
    "-fno-common",
    "-fno-inline",
    "-fno-strict-",
    "-fno-trapping-math",
    "-fomit-frame-pointer",
    "-fpic",
    "-fwrapv",
    "-mno-mmx",
];

const COMPILE_TIME: Duration = Duration::from_secs(300);
const RUN_TIME: Duration = Duration::from_secs(30);
const MEMORY_BYTES: u64 = 2 << 30;
const BATCH: usize = 250;

struct Case {
    /// The path below the tests' folder.
    name: String,
    flags: Vec<String>,
    digest: Key,
}

pub fn test(session: &Session, args: &Args) -> Result<()> {
    let (levels, wanted) = (&split_flags(&args.levels)?, &args.pattern);
    let fetched;
    let folder = match &args.torture_folder {
        Some(folder) => folder,
        None => {
            fetched = fetch(session)?;
            &fetched.path
        }
    };
    let folder = &folder.canonicalize()?;
    let cross = session.subject.cross;
    let processor = cross.map_or(std::env::consts::ARCH, |target| target.processor);
    let cases = find_cases(folder, wanted, processor)?;
    ensure!(!cases.is_empty(), "no torture test matches `{wanted}`");
    ensure!(!levels.is_empty(), "no optimisation level is given");

    let plain = &session.plain;
    for level in levels {
        let slot = Key::default().with(level).with_all(&plain.flags).hex();
        let key = plain.digest.clone().with_all(DIALECT).with_all(LIBRARIES);
        let results = session.cache.entry("torture", &slot, &key, |_| Ok(()))?;
        let level = Level {
            session,
            folder,
            flag: level,
            plain_results: &results.path,
        };
        for (index, batch) in cases.chunks(BATCH).enumerate() {
            let (flag, done, total) = (level.flag, index * BATCH, cases.len());
            (session.progress)(&format!("torture {flag}: {done} of {total} done"));
            workers::map(batch, |case| {
                session.record(&format!("torture/{} {flag}", case.name), level.judge(case)?)
            })?;
        }
    }
    Ok(())
}

fn fetch(session: &Session) -> Result<Entry> {
    let key = Key::default().with(UNPACK);
    session.cache.entry("sources", PACKAGE, &key, |folder| {
        (session.progress)(&format!("fetching Debian's package {PACKAGE}"));
        let package = debian::unpack_binary_package(&session.cache, PACKAGE)?;
        let mut unpack = process::shell(UNPACK);
        unpack.env("PACKAGE", package.path()).current_dir(folder);
        process::output(&mut unpack, COMPILE_TIME).map(drop)
    })
}

fn find_cases(root: &Path, wanted: &Regex, processor: &str) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (folder, folder_flags) in FOLDERS {
        for entry in
            fs::read_dir(root.join(folder)).with_context(|| format!("no folder {folder}"))?
        {
            let name = format!("{folder}{}", entry?.file_name().to_string_lossy());
            if !name.ends_with(".c") || name == LEFT_OUT || !wanted.is_match(&name) {
                continue;
            }
            let path = root.join(&name);
            let source = fs::read(&path)?;
            let script = fs::read_to_string(path.with_extension("x")).unwrap_or_default();
            let mut flags: Vec<_> = folder_flags.iter().map(|&flag| flag.to_owned()).collect();
            flags.extend(options(
                &(String::from_utf8_lossy(&source) + script.as_str()),
                processor,
            ));
            let digest = Key::default().with(&source).with_all(&flags);
            cases.push(Case {
                name,
                flags,
                digest,
            });
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(cases)
}

/// The flags that a test asks for on this target, in `dg-` comments or in its `.x` script.
fn options(text: &str, processor: &str) -> Vec<String> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"dg-options|dg-additional-options|lappend additional_flags";
        Regex::new(&format!(r#"(?:{start})[ {{]+"([^"]*)"(.*)"#)).expect("the pattern is valid")
    });
    let is_for_us = |rest: &str| {
        let ours = (rest.contains(processor) && !rest.contains("ia32")) || rest.contains("fpic");
        ours || !rest.contains("target")
    };
    let directives = DIRECTIVE.captures_iter(text).map(|found| found.extract().1);
    directives
        .filter(|[_, rest]| is_for_us(rest))
        .flat_map(|[flags, _]| flags.split_whitespace())
        .filter(|flag| PORTABLE_OPTIONS.iter().any(|start| flag.starts_with(start)))
        .map(str::to_owned)
        .collect()
}

/// The tests at one optimisation level.
struct Level<'a> {
    session: &'a Session<'a>,
    folder: &'a Path,
    flag: &'a str,
    /// Holds a file `DIGEST.pass` or `DIGEST.fail` for each case that plain clang has tried.
    plain_results: &'a Path,
}

impl Level<'_> {
    fn judge(&self, case: &Case) -> Result<Outcome> {
        let mark = |ending| {
            self.plain_results
                .join(case.digest.hex())
                .with_extension(ending)
        };
        if mark("fail").exists() {
            return Ok(Outcome::Skipped);
        }
        let scratch = files::temporary_folder()?;
        let program = scratch.path().join("test");
        let Session { subject, plain, .. } = self.session;
        let failed = |error: anyhow::Error| {
            let command = shown(&self.compile_command(case, subject));
            Outcome::Failed(anyhow!("{error:#}\n  compiled with: {command}"))
        };
        let Err(error) = self.attempt(case, subject, &program)? else {
            let mut auditor = self.session.auditor.iter();
            let audit = auditor.try_for_each(|it| it.check(&[&program], Excuses::default()));
            return Ok(audit.map_or_else(failed, |()| Outcome::Passed(String::new())));
        };
        if mark("pass").exists() || self.attempt(case, plain, &program)?.is_ok() {
            fs::write(mark("pass"), "")?;
            return Ok(failed(error));
        }
        fs::write(mark("fail"), "")?;
        Ok(Outcome::Skipped)
    }

    fn compile_command(&self, case: &Case, compiler: &Compiler) -> Command {
        let mut compile = compiler.command();
        compile.args(DIALECT).args(&case.flags).arg(self.flag);
        compile.arg(self.folder.join(&case.name)).args(LIBRARIES);
        compile
    }

    /// The outer error is ours, such as an interrupt. The inner one is the test's.
    fn attempt(&self, case: &Case, compiler: &Compiler, program: &Path) -> Result<Result<()>> {
        let mut compile = self.compile_command(case, compiler);
        let compiled = process::run(compile.arg("-o").arg(program), Bounds::time(COMPILE_TIME))?;
        if let Err(error) = compiled.require_success() {
            return Ok(Err(error.context("cannot compile")));
        }

        let mut run = Command::new(program);
        run.current_dir(program.parent().context("the program has no folder")?);
        let time = Target::stretch(compiler.cross, RUN_TIME);
        let finished = process::run(&mut run, Bounds::time(time).memory(MEMORY_BYTES))?;
        Ok(finished.require_success().map(drop))
    }
}

fn shown(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
    words.join(" ")
}
