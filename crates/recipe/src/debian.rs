//! Fetches Debian's packages from the archives that this machine is set up to use.
//!
//! Few machines have `deb-src` lines, and adding them takes root. So apt runs with a list and a
//! state folder of its own, derived from the machine's `deb` lines.

use crate::Progress;
use crate::cache::{Cache, Entry, Key};
use crate::format::SourceName;
use anyhow::{Context, Result, anyhow, bail};
use hauberk_host::files;
use hauberk_host::process::{self, check_interrupt};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(900);

/// An entry with a source package's description `dsc`, and its `tree` with Debian's patches applied.
pub(crate) fn fetch_source(cache: &Cache, name: &SourceName, progress: Progress) -> Result<Entry> {
    let (package, release) = (name.package.0.as_str(), name.release.as_deref());
    let slot = release.map_or(package.to_owned(), |it| format!("{package}_{it}"));
    let entry = cache.entry("sources", &slot, &Key::default(), |folder| {
        progress(&format!("fetching Debian's source package {package}"));
        let arguments = ["source", "--only-source", "--download-only", package];
        let downloads = download(cache, "deb-src", release, &arguments)?;
        let description = file_ending_in(downloads.path(), ".dsc")?;
        let mut unpack = Command::new("dpkg-source");
        unpack.args(["--no-copy", "--extract"]).arg(&description);
        process::output(unpack.arg(folder.join("tree")), TIME_LIMIT)?;
        fs::copy(description, folder.join("dsc"))?;
        Ok(())
    });
    entry.with_context(|| format!("cannot fetch the source of {package}"))
}

/// Unpacks a binary package into a temporary folder, without installing it. `NAME:ARCHITECTURE`
/// may name an architecture that this machine is not set up for.
pub fn unpack_binary_package(cache: &Cache, package: &str) -> Result<files::TempDir> {
    let kind = match package.split_once(':') {
        Some((_, architecture)) => format!("deb [arch={architecture}]"),
        None => "deb".to_owned(),
    };
    let downloads = download(cache, &kind, None, &["download", package])?;
    let folder = files::temporary_folder_in(&cache.root)?;
    let mut unpack = Command::new("dpkg-deb");
    unpack.arg("--extract");
    unpack.arg(file_ending_in(downloads.path(), ".deb")?);
    process::output(unpack.arg(folder.path()), TIME_LIMIT)?;
    Ok(folder)
}

/// Fails with the command that installs what is missing. Without dpkg, the build will tell.
pub fn require_installed<'a>(packages: impl Iterator<Item = &'a str>) -> Result<()> {
    let is_missing = |package: &&str| {
        let query = ["--show", "--showformat=${db:Status-Status}\n", package];
        let answer = Command::new("dpkg-query").args(query).output();
        answer.is_ok_and(|answer| {
            let states = String::from_utf8_lossy(&answer.stdout);
            !states.lines().any(|state| state == "installed")
        })
    };
    let missing: Vec<_> = packages.filter(is_missing).collect();
    if !missing.is_empty() {
        bail!(
            "packages are missing; run: apt-get install {}",
            missing.join(" ")
        );
    }
    Ok(())
}

/// Runs `apt-get` in a new folder against one suite after another, since a mirror may lack files
/// that its index lists. A release comes before its updates.
fn download(
    cache: &Cache,
    kind: &str,
    release: Option<&str>,
    arguments: &[&str],
) -> Result<files::TempDir> {
    let mut first_failure = None;
    for lines in suites(kind, release)?.values() {
        let list: String = lines.iter().map(String::as_str).collect();
        let slot = Key::default().with(&list).hex();
        let state = cache.entry("apt", &slot, &Key::default(), |state| {
            fs::create_dir_all(state.join("lists/partial"))?;
            Ok(fs::write(state.join("sources.list"), &list)?)
        })?;
        let _writing = state.lock_for_writing()?;
        let folder = files::temporary_folder_in(&cache.root)?;
        let apt = |arguments: &[&str]| {
            let mut apt = private_apt(&state.path);
            process::output(apt.args(arguments).current_dir(&folder), TIME_LIMIT)
        };
        match apt(&["update"]).and_then(|_| apt(arguments)) {
            Ok(_) => return Ok(folder),
            Err(error) => first_failure = first_failure.or(Some(error)),
        }
        check_interrupt()?;
    }
    Err(first_failure
        .unwrap_or_else(|| anyhow!("apt knows no Debian archive; run: apt-get update")))
}

/// The source-list lines of each Debian suite that the machine uses, or of another release in
/// the same archive.
fn suites(kind: &str, release: Option<&str>) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let mut query = Command::new("apt-get");
    let format = format!(
        "$(REPO_URI) {} $(COMPONENT)",
        release.unwrap_or("$(RELEASE)")
    );
    query.args(["indextargets", "--format", &format]);
    // The archive of security updates has another label, and no releases.
    query.args(release.map(|_| "Label: Debian"));
    query.args(["Identifier: Packages", "Origin: Debian"]);
    let mut suites = BTreeMap::<_, BTreeSet<_>>::new();
    for line in process::output(&mut query, TIME_LIMIT)?.lines() {
        if let Some(suite) = line.split(' ').nth(1) {
            let lines = suites.entry(suite.to_owned()).or_default();
            lines.insert(format!("{kind} {line}\n"));
        }
    }
    Ok(suites)
}

fn private_apt(state: &Path) -> Command {
    let mut apt = Command::new("apt-get");
    apt.args(["--quiet", "-o", "Dir::Etc::SourceParts=-"]);
    for (option, name) in [
        ("Dir::Etc::SourceList=", "sources.list"),
        ("Dir::State::Lists=", "lists"),
        ("Dir::Cache=", "."),
    ] {
        let mut setting = OsString::from(option);
        setting.push(state.join(name));
        apt.arg("-o").arg(setting);
    }
    apt
}

fn file_ending_in(folder: &Path, ending: &str) -> Result<PathBuf> {
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let found = paths.find(|path| path.to_string_lossy().ends_with(ending));
    found.with_context(|| format!("apt-get downloaded no {ending} file"))
}
