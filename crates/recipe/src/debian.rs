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
const GET_SOURCE: [&str; 3] = ["source", "--only-source", "--download-only"];

/// An entry with a source package's description `dsc`, and its `tree` with Debian's patches applied.
pub(crate) fn fetch_source(cache: &Cache, name: &SourceName, progress: Progress) -> Result<Entry> {
    let (package, release) = (name.package.0.as_str(), name.release.as_deref());
    let slot = release.map_or(package.to_owned(), |it| format!("{package}_{it}"));
    let entry = cache.entry("sources", &slot, &Key::default(), |folder| {
        progress(&format!("fetching Debian's source package {package}"));
        let lists = suites("deb-src", release)?;
        let downloads = download(cache, lists, &[&GET_SOURCE[..], &[package]].concat())?;
        let description = file_ending_in(downloads.path(), ".dsc")?;
        unpack_source(&description, &folder.join("tree"))?;
        fs::copy(description, folder.join("dsc"))?;
        Ok(())
    });
    entry.with_context(|| format!("cannot fetch the source of {package}"))
}

/// Unpacks a binary package into a temporary folder, without installing it. `NAME:ARCHITECTURE`
/// may name an architecture that this machine is not set up for.
pub fn unpack_binary_package(cache: &Cache, package: &str) -> Result<files::TempDir> {
    unpack_binary_package_from(cache, package, None)
}

/// The same, but from `fallback` if this machine's release does not have the package.
pub fn unpack_binary_package_from(
    cache: &Cache,
    package: &str,
    fallback: Option<&str>,
) -> Result<files::TempDir> {
    let kind = kind_of_binary(package);
    let mut lists = suites(&kind, None)?;
    if fallback.is_some() {
        lists.extend(suites(&kind, fallback)?);
    }
    let downloads = download(cache, lists, &["download", package])?;
    let folder = files::temporary_folder_in(&cache.root)?;
    unpack_binary(&file_ending_in(downloads.path(), ".deb")?, folder.path())?;
    Ok(folder)
}

/// The files of a source package, with its security updates. `NAME=VERSION` asks for one version.
pub fn download_newest_source(cache: &Cache, package: &str) -> Result<files::TempDir> {
    let lists = newest_first(suites("deb-src", None)?);
    download(cache, lists, &[&GET_SOURCE[..], &[package]].concat())
}

/// The same for a binary package, which is named as for [`unpack_binary_package`].
pub fn download_newest_binary(cache: &Cache, package: &str) -> Result<files::TempDir> {
    let lists = newest_first(suites(&kind_of_binary(package), None)?);
    download(cache, lists, &["download", package])
}

/// Applies Debian's patches too.
pub fn unpack_source(description: &Path, tree: &Path) -> Result<()> {
    let mut unpack = Command::new("dpkg-source");
    unpack.args(["--no-copy", "--extract"]).arg(description);
    process::output(unpack.arg(tree), TIME_LIMIT).map(drop)
}

pub fn unpack_binary(package: &Path, tree: &Path) -> Result<()> {
    let mut unpack = Command::new("dpkg-deb");
    process::output(unpack.arg("--extract").arg(package).arg(tree), TIME_LIMIT).map(drop)
}

/// The version of the source of a package that is installed.
pub fn installed_version(package: &str) -> Option<String> {
    let mut query = Command::new("dpkg-query");
    query.args(["--show", "--showformat=${source:Version}", package]);
    let version = process::output(&mut query, TIME_LIMIT).ok();
    version.filter(|it| !it.is_empty())
}

fn kind_of_binary(package: &str) -> String {
    match package.split_once(':') {
        Some((_, architecture)) => format!("deb [arch={architecture}]"),
        None => "deb".to_owned(),
    }
}

/// Puts a list of all suites before those of each.
fn newest_first(mut lists: Vec<String>) -> Vec<String> {
    if lists.len() > 1 {
        lists.insert(0, lists.concat());
    }
    lists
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

/// Runs `apt-get` in a new folder against one source list after another, since a mirror may lack files
/// that its index lists.
fn download(cache: &Cache, lists: Vec<String>, arguments: &[&str]) -> Result<files::TempDir> {
    let mut first_failure = None;
    for list in lists {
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

/// The source list of each Debian suite that the machine uses, or of another release in
/// the same archive. A release comes before its updates.
fn suites(kind: &str, release: Option<&str>) -> Result<Vec<String>> {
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
    Ok(suites.into_values().map(String::from_iter).collect())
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

pub fn file_ending_in(folder: &Path, ending: &str) -> Result<PathBuf> {
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let found = paths.find(|path| path.to_string_lossy().ends_with(ending));
    found.with_context(|| format!("apt-get downloaded no {ending} file"))
}
