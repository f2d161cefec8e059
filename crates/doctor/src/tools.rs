//! Whether the driver will find what it needs.

use crate::{Check, Found, Status, warning};
use hauberk_driver::toolchain::{Clang, Install, Problem};
use hauberk_driver::{Libc, Processor};
use std::path::PathBuf;

pub fn checks() -> anyhow::Result<Vec<Check>> {
    let install = Install::find()?;
    let clang = Clang::find();
    // lld is looked for beside clang, so without clang there is nothing to say of it.
    let lld = clang.as_ref().ok().map(Clang::lld);
    // Nor is there of a cross build, which the planner has to plan too.
    let others = Processor::ALL.into_iter().filter(|it| !it.is_host());
    let ready = clang.as_ref().ok().filter(|_| install.planner().is_ok());
    let crossing = others.filter_map(|other| Some(cross_build(other, &install, ready?)));
    let crossing = Vec::from_iter(crossing.map(|found| Check::new("cross", found)));
    let musl = ready.map(|clang| Check::new("musl", musl_build(&install, clang)));
    let clang = clang.map(|clang| clang.path);

    let mut checks = vec![check("clang", clang, Status::Error)];
    checks.extend(lld.map(|lld| check("lld", lld, Status::Warning)));
    checks.extend([
        check("plugin", install.plugin(), Status::Error),
        check("planner", install.planner(), Status::Error),
        check(
            "runtime",
            install.runtime(Processor::host(), Libc::GLIBC),
            Status::Error,
        ),
        check("header", install.header(), Status::Warning),
    ]);
    checks.extend(crossing);
    checks.extend(musl);
    Ok(checks)
}

fn cross_build(other: &Processor, install: &Install, clang: &Clang) -> Found {
    let flag = format!("--target={}", other.triple(Libc::GLIBC));
    let trial = hauberk_driver::try_cross_build(other, install, clang);
    readiness(&flag, &format!("C and C++ for {}", other.title), trial)
}

fn musl_build(install: &Install, clang: &Clang) -> Found {
    let flag = format!("--target={}", Processor::host().triple(Libc::MUSL));
    let trial = hauberk_driver::try_musl_build(install, clang);
    readiness(&flag, "C for this machine's musl", trial)
}

fn readiness(flag: &str, what: &str, trial: anyhow::Result<Option<Problem>>) -> Found {
    match trial {
        Ok(None) => Ok(format!("{flag} builds {what}")),
        Ok(Some(it)) => warning(&format!("{flag} is not ready: {}", it.cause), &it.remedy),
        Err(error) => warning(
            &format!("cannot tell whether {flag} is ready: {error:#}"),
            "let the planner and clang run, as any build must",
        ),
    }
}

fn check(name: &'static str, found: Result<PathBuf, Problem>, if_missing: Status) -> Check {
    let found = found.map(|path| path.to_string_lossy().into());
    Check::new(name, found.map_err(|it| (if_missing, it.cause, it.remedy)))
}
