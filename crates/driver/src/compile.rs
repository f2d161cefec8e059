//! The flags that make clang's compile steps load and instruct the plugin.

use crate::args::joined;
use crate::baseline;
use crate::job::Job;
use crate::settings::Settings;
use anyhow::{Context, Result};
use rustix::fs::Access;
use std::ffi::OsString;
use std::io;
use std::path::Path;

/// These are added whatever the inputs look like: no guess about a file name can drop a protection.
pub fn flags(job: &Job, settings: &Settings) -> Result<Vec<OsString>> {
    let mut flags = vec!["-isystem".into(), job.install.include_dir().into()];
    if settings.protections.is_empty() {
        return Ok(flags);
    }

    // -fplugin loads it early enough for its options to be parsed.
    let plugin = job.install.plugin()?;
    flags.push(joined("-fplugin=", &plugin));
    flags.push(joined("-fpass-plugin=", &plugin));
    for option in plugin_options(settings) {
        // A bare -mllvm would also reach the assembler and the linker, which know no such option.
        flags.extend(["-Xclang".into(), "-mllvm".into(), "-Xclang".into(), option]);
    }
    for (what, path) in settings.files() {
        check_readable(path)
            .with_context(|| format!("cannot read the {what} '{}'", path.display()))?;
        // A pipe is gone by the next run of `make`.
        if path.is_file() {
            flags.extend(["-Xclang".into(), joined("-fdepfile-entry=", path)]);
        }
    }

    flags.push("-D__HAUBERK__=1".into());
    let features = settings.protections.names();
    let modes = [
        ("recover", !settings.recover.is_empty()),
        ("strict", settings.strict),
    ];
    for feature in features.chain(modes.iter().filter(|mode| mode.1).map(|mode| mode.0)) {
        flags.push(format!("-D__HAUBERK_{}__=1", feature.to_uppercase()).into());
    }
    flags.extend(baseline::compile_flags(job, settings));
    Ok(flags)
}

pub fn plugin_options(settings: &Settings) -> Vec<OsString> {
    let names: Vec<_> = settings.protections.names().collect();
    let mut options = vec![joined("-hauberk-protections=", names.join(","))];
    let switches = [
        ("-hauberk-cookies-strict", settings.has_strict_cookies()),
        ("-hauberk-guards-recover", settings.recover.has_guards()),
        (
            "-hauberk-require-execute-only",
            settings.require_execute_only,
        ),
        ("-hauberk-strict", settings.strict),
        ("-hauberk-undumpable", settings.is_undumpable()),
        ("-hauberk-verify", settings.verify),
    ];
    options.extend(switches.iter().filter(|s| s.1).map(|s| s.0.into()));
    let recovering = settings.recover.protections();
    if !recovering.is_empty() {
        options.push(joined("-hauberk-recover=", recovering.join(",")));
    }
    let report_to = settings.report_to.iter();
    options.extend(report_to.map(|place| joined("-hauberk-report=", place)));
    let lists = settings.ignore_lists.iter();
    options.extend(lists.map(|list| joined("-hauberk-ignorelist=", list)));
    let models = settings.models.iter();
    options.extend(models.map(|file| joined("-hauberk-zero-models=", file)));
    let policy = settings.zero_policy.iter();
    options.extend(policy.map(|name| joined("-hauberk-zero=", name)));
    options
}

/// Does not open the file, which may be a pipe that only the plugin should drain.
fn check_readable(path: &Path) -> io::Result<()> {
    rustix::fs::access(path, Access::READ_OK)?;
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    Ok(())
}
