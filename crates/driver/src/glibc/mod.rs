//! What the driver knows of glibc.

/// Its archives, up to the first `.` or `-`.
pub const ARCHIVES: &str =
    "libc libc_nonshared libm libmvec libpthread libdl librt libutil libanl libresolv";

/// Level 3 aborts programs that use all of `malloc_usable_size`, as glibc 2.36 allows.
pub const FORTIFY: &str = "-D_FORTIFY_SOURCE=2";
