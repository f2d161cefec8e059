//! Sources from the Debian archive that this machine uses. apt checks their signatures.

use super::{KIND, Project, Source, given};
use crate::{Observer, Options, files};
use anyhow::{Context, Result};
use hauberk_driver::Processor;
use hauberk_driver::toolchain::LLVM_VERSION;
use hauberk_host::files::{folder_of, temporary_folder_in};
use hauberk_host::process::check_interrupt;
use hauberk_recipe::cache::{Cache, Key};
use hauberk_recipe::debian::{self, file_ending_in};
use hauberk_recipe::tools::{self, Tool};
use std::path::Path;

const HEADERS_PACKAGE: &str = "linux-libc-dev";

pub fn take(
    cache: &Cache,
    project: Project,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Source> {
    let (package, version) = match project {
        Project::Musl => ("musl".into(), None),
        Project::Llvm => (
            format!("llvm-toolchain-{LLVM_VERSION}"),
            debian::installed_version(&format!("clang-{LLVM_VERSION}")),
        ),
        Project::Linux(processor) => (format!("{HEADERS_PACKAGE}:{}", processor.debian_name), None),
    };
    let slot = package.replace(':', "-");
    if options.update {
        cache.forget(KIND, &slot)?;
    }
    let key = Key::default().with_all(&version);
    let source = Source::cached(cache, project, (&slot, &key), |tree| {
        tools::require(&[Tool("apt-get", "apt")])?;
        observer.step(&format!("fetching Debian's {package}"));
        match project {
            Project::Musl => musl(cache, &package, tree),
            Project::Llvm => llvm(cache, &package, version.as_deref(), tree),
            Project::Linux(processor) => headers(cache, &package, processor, tree),
        }
    });
    check_interrupt()?;
    source.with_context(|| {
        let (option, title) = (project.name(), project.title());
        format!("cannot fetch Debian's {package} (--{option} takes a tarball or folder of {title})")
    })
}

/// With Debian's patches, which are its security fixes.
fn musl(cache: &Cache, package: &str, tree: &Path) -> Result<String> {
    tools::require(&[Tool("dpkg-source", "dpkg-dev")])?;
    let downloads = debian::download_newest_source(cache, package)?;
    let description = file_ending_in(downloads.path(), ".dsc")?;
    let whole = downloads.path().join("whole");
    debian::unpack_source(&description, &whole)?;
    given::copy_folder(Project::Musl, &whole, tree)?;
    origin(&description)
}

/// Without Debian's patches, which serve its packaging and other processors. An archive keeps only
/// its latest version, which may be newer than the clang that is installed.
fn llvm(cache: &Cache, package: &str, version: Option<&str>, tree: &Path) -> Result<String> {
    tools::require(&[Tool("xz", "xz-utils")])?;
    let download = |name: &str| debian::download_newest_source(cache, name);
    let exact = version.and_then(|it| download(&format!("{package}={it}")).ok());
    let downloads = exact.map_or_else(|| download(package), Ok)?;
    let description = file_ending_in(downloads.path(), ".dsc")?;
    let listing = files::read(&description)?;
    let tarball = listing
        .split_whitespace()
        .find(|it| it.contains(".orig.tar."));
    let tarball = downloads
        .path()
        .join(tarball.context("it has no tarball of LLVM's")?);
    given::unpack(Project::Llvm, &tarball, tree)?;
    origin(&tarball)
}

/// Since Debian 13, one package has the headers of all processors.
fn headers(
    cache: &Cache,
    package: &str,
    processor: &'static Processor,
    tree: &Path,
) -> Result<String> {
    let download = |name: &str| debian::download_newest_binary(cache, name);
    let downloads = download(package).or_else(|error| download(HEADERS_PACKAGE).or(Err(error)))?;
    let file = file_ending_in(downloads.path(), ".deb")?;
    let whole = temporary_folder_in(folder_of(tree))?;
    debian::unpack_binary(&file, whole.path())?;
    given::copy_folder(Project::Linux(processor), whole.path(), tree)?;
    origin(&file)
}

fn origin(file: &Path) -> Result<String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    Ok(format!(
        "Debian's {name}, with the SHA-256 {}",
        given::sha256(file)?
    ))
}
