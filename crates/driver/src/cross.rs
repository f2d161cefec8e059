//! Builds for another processor than this machine's: finds its libraries and a linker, and names the
//! package that is missing.
//!
//! Clang itself would fall back on this machine's headers and linker, and fail in their words.

use crate::args::joined;
use crate::job::Job;
use crate::libc::Libc;
use crate::musl;
use crate::processor::Processor;
use crate::toolchain::{Clang, Install, LLVM_VERSION, Problem};
use hauberk_versions::{LIBGCC_PACKAGE, LIBSTDCXX_PACKAGE};
use std::ffi::OsString;
use std::path::Path;

/// Where Debian's cross packages have GCC's libraries. Clang finds libc from there.
const GCC_FOLDER: &str = "/usr/lib/gcc-cross";
/// GNU ld serves only the processor that it was built for.
const HOSTS_LINKER: &str = "/usr/bin/ld.bfd";
const HOSTS_GOLD: &str = "/usr/bin/ld.gold";
/// Without GCC's folder, clang does not look for libc's.
pub(crate) const LIBC_PACKAGES: [&str; 2] = ["libc6-dev", LIBGCC_PACKAGE];
/// With one of these, the build says where its libraries are.
const TOOLCHAIN_OPTIONS: [&str; 4] = [
    "--sysroot=",
    "--gcc-toolchain=",
    "--gcc-install-dir=",
    "--gcc-triple=",
];

/// Clang finds Debian's cross packages for only some spellings of a target. This flag serves the others.
pub fn flag_for_spelling(job: &Job) -> Option<OsString> {
    let processor = job
        .foreign_processor()
        .filter(|_| job.libc == Libc::GLIBC)?;
    let triple = processor.triple(Libc::GLIBC);
    let is_needed = job.plan.target != format!("{}-unknown-linux-gnu", processor.name)
        && !job.has(&TOOLCHAIN_OPTIONS)
        && Path::new(GCC_FOLDER).join(&triple).exists();
    is_needed.then(|| joined("--gcc-triple=", triple))
}

/// GNU's linkers for a processor serve musl too, but clang seeks them under musl's triple.
pub fn flag_for_linker(job: &Job) -> Option<OsString> {
    let triple = job.foreign_processor()?.triple(Libc::GLIBC);
    let folder = Path::new("/usr").join(triple).join("bin");
    let is_hosts = has_hosts_linker(job) || job.linker() == Some(Path::new(HOSTS_GOLD));
    let is_needed = job.libc == Libc::MUSL && is_hosts && folder.exists();
    is_needed.then(|| joined("-B", folder))
}

/// Whether clang has found no linker for the processor, and so takes this machine's own.
pub fn has_hosts_linker(job: &Job) -> bool {
    let is_hosts = |linker: &Path| match linker.canonicalize() {
        Ok(real) => (Path::new(HOSTS_LINKER).canonicalize()).is_ok_and(|it| it == real),
        Err(_) => linker == Path::new("ld"),
    };
    job.foreign_processor().is_some() && job.linker().is_some_and(is_hosts)
}

pub fn no_linker(processor: &Processor) -> Problem {
    let package = processor.triple(Libc::GLIBC).replace('_', "-");
    Problem {
        cause: format!("this machine's GNU ld cannot link for {}", processor.title),
        remedy: format!(
            "use lld (apt install lld-{LLVM_VERSION}, and no other -fuse-ld), \
             or install one that can (apt install binutils-{package})"
        ),
    }
}

/// Fails if the job needs a library of another target that clang has not found.
pub fn check(job: &Job) -> Result<(), Problem> {
    if let Some(processor) = job.processor.filter(|_| job.libc == Libc::MUSL) {
        return musl::check(job, processor);
    }
    let Some(processor) = job.foreign_processor() else {
        return Ok(());
    };
    // Clang names no such folder for preprocessed source, IR or -nostdinc.
    let reads_libc =
        job.compiler_has("-internal-externc-isystem") && !job.compiler_has("-ffreestanding");
    let reads_libstdcxx =
        reads_libc && job.compiles_cxx() && !job.has(&["-nostdinc++", "-stdlib="]);
    // Clang leaves out the folder of a start file that it has not found.
    let lacks = |names: &[&str]| {
        let is_lost = |name: &&str| job.linker_has(&[name]) && !Path::new(name).exists();
        names.iter().any(is_lost)
    };

    let (what, packages) =
        if reads_libc && !job.has_header(processor.libc_header) || lacks(&["crti.o"]) {
            ("the C library", processor.cross_packages(&LIBC_PACKAGES))
        } else if lacks(&["crtbegin.o", "crtbeginS.o", "crtbeginT.o"]) {
            (
                "GCC's support library",
                processor.cross_packages(&LIBC_PACKAGES[1..]),
            )
        } else if reads_libstdcxx && !job.has_header("cstddef") || job.lacks_library("stdc++") {
            (
                "the C++ library",
                processor.cross_packages(&[LIBSTDCXX_PACKAGE]),
            )
        } else {
            return Ok(());
        };
    Err(Problem {
        cause: format!("cannot find {what} for {}", processor.title),
        remedy: format!(
            "install it (apt install {packages}), or give --sysroot= a folder that has it"
        ),
    })
}

/// What stands in the way of hardening C and C++ for another processor, if anything.
pub fn try_out(
    processor: &Processor,
    install: &Install,
    clang: &Clang,
) -> anyhow::Result<Option<Problem>> {
    let target = format!("--target={}", processor.triple(Libc::GLIBC));
    let words = ["--driver-mode=g++", &target, "-xc++", "/dev/null"].map(OsString::from);
    let job = Job::ask(&words, install, clang)?;
    let lacks_linker = has_hosts_linker(&job) && clang.lld().is_err();
    Ok((check(&job).err())
        .or(install.runtime(processor, Libc::GLIBC).err())
        .or(lacks_linker.then(|| no_linker(processor))))
}
