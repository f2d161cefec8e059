//! The LLVM that Hauberk was built for, and Debian's names for the tools and packages that carry a version.

/// The folder that holds LLVM's `bin`.
pub const LLVM_FOLDER: &str = env!("LLVM_FOLDER");
pub const LLVM_VERSION: u32 = match u32::from_str_radix(env!("LLVM_VERSION"), 10) {
    Ok(version) => version,
    Err(_) => panic!("LLVM's version is no number"),
};

/// Both the program and its package.
pub const CLANG: &str = concat!("clang-", env!("LLVM_VERSION"));
pub const CLANG_CXX: &str = concat!("clang++-", env!("LLVM_VERSION"));
pub const LLD: &str = concat!("ld.lld-", env!("LLVM_VERSION"));
pub const AR: &str = concat!("llvm-ar-", env!("LLVM_VERSION"));

pub const LLD_PACKAGE: &str = concat!("lld-", env!("LLVM_VERSION"));
pub const LLVM_PACKAGE: &str = concat!("llvm-", env!("LLVM_VERSION"));
pub const LIBGCC_PACKAGE: &str = concat!("libgcc-", env!("GCC_VERSION"), "-dev");
pub const LIBSTDCXX_PACKAGE: &str = concat!("libstdc++-", env!("GCC_VERSION"), "-dev");
pub const ARM64_LIBGCC_PACKAGE: &str = concat!("libgcc-", env!("GCC_VERSION"), "-dev-arm64-cross");

/// The path of one of LLVM's programs, such as `llvm-ar`.
pub fn llvm_tool(name: &str) -> std::path::PathBuf {
    [LLVM_FOLDER, "bin", name].iter().collect()
}
