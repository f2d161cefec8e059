//! What the audit knows of glibc.

use crate::Module;
use hauberk_elf::{abi, symbol_node};

/// The routine that calls `main`.
pub const START_UP: &[u8] = b"__libc_start_main";
/// The secret of the canaries, on a processor whose threads have no copy of it.
pub const GUARD_WORD: &str = "__stack_chk_guard";
pub const NEVER_RETURN_OR_THROW: &[&str] = &[
    "__assert_perror_fail",
    "__chk_fail",
    "__fortify_fail",
    "__longjmp_chk",
];
pub const NEVER_RETURN: &[&str] = &["__pthread_unwind_next"];
pub const ACTIVATE_SHADOW_STACK: &str =
    "mark every module, and start it with GLIBC_TUNABLES=glibc.cpu.hwcaps=SHSTK";
pub const ACTIVATE_GUARDED_STACK: &str =
    "mark every module, and start it with GLIBC_TUNABLES=glibc.cpu.aarch64_gcs=1";

/// What libgcc and compiler-rt call to learn the features of the processor.
pub const READ_FEATURES: [&[u8]; 2] = [b"__getauxval", b"getauxval"];

/// What the stubs in `libc_nonshared.a`, such as `atexit`, jump to.
pub const STUB_TARGETS: [&[u8]; 3] = [
    b"__cxa_atexit",
    b"__cxa_at_quick_exit",
    b"__register_atfork",
];

/// At level 2, glibc's headers leave no call of these.
pub const ALWAYS: &str = "asprintf dprintf fprintf fwprintf longjmp obstack_printf obstack_vprintf \
    printf siglongjmp syslog vasprintf vdprintf vfprintf vfwprintf vprintf vsyslog vwprintf wprintf";

/// These write an unknown length, so they are checked wherever the size of the buffer is known.
pub const UNBOUNDED: &str = "gets sprintf stpcpy strcat strcpy vsprintf wcpcpy wcscat wcscpy";

/// These stay as they are if the buffer's size is unknown, or known to be enough.
pub const SOMETIMES: &str = "confstr explicit_bzero fgets fgets_unlocked fgetws fgetws_unlocked fread \
    fread_unlocked getcwd getdomainname getgroups gethostname getlogin_r getwd mbsnrtowcs \
    mbsrtowcs mbstowcs memcpy memmove mempcpy memset poll ppoll pread pread64 ptsname_r read \
    readlink readlinkat realpath recv recvfrom snprintf stpncpy strlcat strlcpy strncat strncpy \
    swprintf ttyname_r vsnprintf vswprintf wcpncpy wcrtomb wcslcat wcslcpy wcsncat wcsncpy \
    wcsnrtombs wcsrtombs wcstombs wctomb wmemcpy wmemmove wmempcpy wmemset";

/// Whether glibc loads it for its own use.
pub fn is_its_own(module: &Module) -> bool {
    let prefixes = [
        abi::glibc::LIBC_NAME_SERVICE_PREFIX,
        abi::glibc::LIBC_UNWINDER_PREFIX,
    ];
    let converter = symbol_node(abi::glibc::LIBC_CONVERTER_SYMBOL.as_bytes());
    (module.aliases()).any(|name| prefixes.iter().any(|it| name.starts_with(it.as_bytes())))
        || module.exports().any(|node| node == converter)
}
