//! What the driver knows of musl, and how it finds that.
//!
//! Given musl's triple and no sysroot, clang takes glibc's headers and libraries. And a build may
//! reach musl with glibc's triple, through `-isystem`, `-L` or `--sysroot`. Either way the runtime
//! would not fit the C library, so the driver brings the triple and the files into line.

use crate::args::{Arg, joined};
use crate::job::Job;
use crate::libc::Libc;
use crate::processor::Processor;
use crate::protections::{ALL, JITTER, KEYED, POINTERS, ZERO};
use crate::toolchain::{Clang, Install, Problem};
use hauberk_elf::Guard;
use hauberk_elf::abi::musl as names;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const LIBC: Libc = Libc {
    environment: "musl",
    folder_suffix: "-musl",
    archives: "libc libm libpthread libdl librt libutil libresolv libcrypt libxnet",
    fortify: None,
    takes_marks: false,
    wanted: &[
        (KEYED, names::WANTED_BY_KEY),
        (&[JITTER], names::WANTED_BY_JITTER),
        (&[ZERO, JITTER, POINTERS], names::WANTED_BY_HEAP),
        (&ALL, names::WANTED_BY_ALL),
    ],
    guard: Guard::for_musl,
    signals_hooks: Some([names::LIBC_OWN_SIGACTION, names::BROADCAST_HOOK]),
};

/// Every libc has the first of these headers, and only musl the second.
const HEADERS: [&str; 2] = ["features.h", "bits/alltypes.h"];

/// Where Debian's musl-dev has its headers and its libraries.
fn stock_folders(processor: &Processor) -> [PathBuf; 2] {
    ["/usr/include", "/usr/lib"].map(|top| Path::new(top).join(processor.triple(&LIBC)))
}

/// The flag for musl's triple, if the job has glibc's but reaches musl.
pub fn flag_for_triple(job: &Job) -> Option<OsString> {
    let processor = job.processor.filter(|_| job.libc != &LIBC)?;
    (reads_musl(job) || links_musl(job)).then(|| joined("--target=", processor.triple(&LIBC)))
}

/// The flags that lead to Debian's musl, for what the build does not say where to find.
pub fn flags_for_stock(job: &Job) -> Vec<OsString> {
    let mut flags = Vec::new();
    let is_wanted = |_: &_| job.libc == &LIBC && !job.has(&["--sysroot="]);
    let Some(processor) = job.processor.filter(is_wanted) else {
        return flags;
    };
    let [headers, libraries] = stock_folders(processor);
    if job.seeks_libcs_headers() && !reads_musl(job) {
        flags.push("-nostdlibinc".into());
        // These come after the build's own folders, and before clang's, as musl needs.
        for option in ["-c-isystem", "-cxx-isystem"] {
            flags.extend(["-Xclang", option, "-Xclang"].map(OsString::from));
            flags.push(headers.clone().into());
        }
    }
    if job.is_query() || job.linker_has(&["-lc"]) && !links_musl(job) {
        // A root with no /lib hides the libraries that were built for glibc. Of GCC's, only the
        // support archive does without that.
        flags.extend(["--sysroot=", "-B", "-L"].map(|option| joined(option, &libraries)));
        flags.extend(["--gcc-toolchain=/usr".into(), "--unwindlib=none".into()]);
        flags.push(joined("--gcc-triple=", processor.triple(Libc::GLIBC)));
    }
    flags
}

/// Fails if the job needs musl, or a C++ library for it, that clang has not found.
pub fn check(job: &Job, processor: &Processor) -> Result<(), Problem> {
    let triple = processor.triple(&LIBC);
    let sysroot =
        format!("build a sysroot (hauberk sysroot --target {triple} -o DIR) and add --sysroot=DIR");
    let lacks_headers = (job.seeks_libcs_headers()
        || job.names_folder(&stock_folders(processor)[0]))
        && !job.compiler_has("-ffreestanding")
        && !reads_musl(job);
    if lacks_headers || job.linker_has(&["-lc"]) && !links_musl(job) {
        let package = match processor.is_host() {
            true => "musl-dev".into(),
            false => format!("musl-dev:{}", processor.debian_name),
        };
        let is_own =
            |it: &&Arg| it.option == "--sysroot=" && it.value != stock_folders(processor)[1];
        let (place, remedy) = match job.args.iter().rfind(is_own) {
            Some(root) => (
                format!(" in the sysroot '{}'", Path::new(&root.value).display()),
                "name a folder that has it in usr/include and usr/lib".into(),
            ),
            None => (String::new(), format!("install it (apt install {package})")),
        };
        return Err(Problem {
            cause: format!("cannot find musl for {}{place}", processor.title),
            remedy: format!("{remedy}, or {sysroot}"),
        });
    }
    let lacks_cxx_headers = job.compiles_cxx()
        && !job.has(&["-nostdinc", "-nostdinc++", "-ffreestanding"])
        && !job.has_header("cstddef");
    let foreign = (job.linker_files().into_iter()).find(|it| needs_glibc(it, processor));
    if lacks_cxx_headers
        || ["stdc++", "c++"].iter().any(|it| job.lacks_library(it))
        || foreign.as_deref().is_some_and(is_libstdcxx)
    {
        return Err(Problem {
            cause: "cannot find a C++ library for musl, and Debian has none".into(),
            remedy: sysroot,
        });
    }
    foreign.map_or(Ok(()), |path| {
        Err(Problem {
            cause: format!("'{}' was built for glibc, not musl", path.display()),
            remedy: "build that library for musl, and name its folder with -L".into(),
        })
    })
}

/// Whether the linker has found one of this machine's own libraries, as it does beside GCC's support
/// archive. It takes libgcc_s only if something needs that.
fn needs_glibc(path: &Path, processor: &Processor) -> bool {
    let triple = processor.triple(Libc::GLIBC);
    let is_shared = path.extension().is_some_and(|it| it == "so") && !path.ends_with("libgcc_s.so");
    (path.starts_with("/usr/lib") || path.starts_with("/lib"))
        && path.iter().any(|part| part == triple.as_str())
        && (is_shared || is_libstdcxx(path))
}

fn is_libstdcxx(path: &Path) -> bool {
    path.file_stem().is_some_and(|it| it == "libstdc++")
}

/// What stands in the way of hardening C for this machine's musl, if anything.
pub fn try_out(install: &Install, clang: &Clang) -> anyhow::Result<Option<Problem>> {
    let host = Processor::host();
    let target = joined("--target=", host.triple(&LIBC));
    let job = Job::ask(&[target, "-xc".into(), "/dev/null".into()], install, clang)?;
    let job = job.with(flags_for_stock(&job), None)?;
    Ok((install.runtime(host, &LIBC).err()).or(check(&job, host).err()))
}

/// Whether the first C library among the folders of headers is musl.
fn reads_musl(job: &Job) -> bool {
    let has = |folder: &str, name: &str| Path::new(folder).join(name).exists();
    let mut libcs = (job.include_folders()).filter(|it| has(it, HEADERS[0]) && has(it, "stdio.h"));
    libcs.next().is_some_and(|folder| has(folder, HEADERS[1]))
}

fn links_musl(job: &Job) -> bool {
    let is_libc = |path: &PathBuf| path.ends_with("libc.a") || path.ends_with("libc.so");
    let libc = job.linker_files().into_iter().find(is_libc);
    libc.is_some_and(|path| hauberk_elf::library_defines(&path, names::LIBC_OWN_FUNCTION))
}
