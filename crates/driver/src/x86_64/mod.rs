//! The targets, flags and folders of x86-64.

use crate::job::Job;

/// The targets that [`is_supported`] accepts, in words.
pub const SUPPORTED: &str = "64-bit x86 Linux with glibc";
/// Beside `--target=`, these options choose another target.
pub const TARGET_OPTIONS: [&str; 3] = ["-m16", "-m32", "-mx32"];
/// Why the keyed protections cannot do without what [`disables_mac`] looks for.
pub const MAC_NEEDS: &str = "the MAC is computed in SSE registers";
/// Where GNU ld seeks libraries beyond the folders that clang names. `=` stands for the sysroot.
pub const LOCAL_FOLDERS: [&str; 3] = [
    "=/usr/local/lib/x86_64-linux-gnu",
    "=/usr/local/lib64",
    "=/usr/local/lib",
];

/// Whether a triple, as clang prints it, is x86-64 Linux with glibc.
pub fn is_supported(target: &str) -> bool {
    let parts: Vec<_> = target.split('-').collect();
    matches!(
        parts[..],
        ["x86_64" | "amd64", _, "linux"] | ["x86_64" | "amd64", _, "linux", "gnu"]
    )
}

/// The flag that turns SSE2 off, unless a later feature turns on SSE2 or something built on it.
pub fn disables_mac(job: &Job) -> Option<&'static str> {
    const ON: [&str; 9] = [
        "+sse2", "+sse3", "+ssse3", "+sse4", "+avx", "+aes", "+pclmul", "+fma", "+f16c",
    ];
    let enables = |word: &str| ON.iter().any(|stem| word.starts_with(stem));
    if job.compiler_has("-msoft-float") || job.compiler_has("+soft-float") {
        return Some("-msoft-float");
    }
    let mut latest = job.compiler_words().rev().take_while(|word| !enables(word));
    latest.find_map(|word| match word {
        "-sse" if job.compiler_has("-x87") && job.compiler_has("-mmx") => {
            Some("-mgeneral-regs-only")
        }
        "-sse" => Some("-mno-sse"),
        "-sse2" => Some("-mno-sse2"),
        _ => None,
    })
}
