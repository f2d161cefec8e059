//! Whether the driver will find what it needs.

use crate::{Check, Status};
use hauberk_driver::Processor;
use hauberk_driver::toolchain::{Clang, Install, Problem};
use std::path::PathBuf;

pub fn checks() -> anyhow::Result<Vec<Check>> {
    let install = Install::find()?;
    let clang = Clang::find();
    // lld is looked for beside clang, so without clang there is nothing to say of it.
    let lld = clang.as_ref().ok().map(Clang::lld);
    let clang = clang.map(|clang| clang.path);

    let mut checks = vec![check("clang", clang, Status::Error)];
    checks.extend(lld.map(|lld| check("lld", lld, Status::Warning)));
    checks.extend([
        check("plugin", install.plugin(), Status::Error),
        check("planner", install.planner(), Status::Error),
        check("runtime", install.runtime(Processor::host()), Status::Error),
        check("header", install.header(), Status::Warning),
    ]);
    Ok(checks)
}

fn check(name: &'static str, found: Result<PathBuf, Problem>, if_missing: Status) -> Check {
    let found = found.map(|path| path.to_string_lossy().into());
    Check::new(name, found.map_err(|it| (if_missing, it.cause, it.remedy)))
}
