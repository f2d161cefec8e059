//! What the driver knows of glibc.

use crate::libc::Libc;

pub const LIBC: Libc = Libc {
    environment: "gnu",
    folder_suffix: "",
    archives: "libc libc_nonshared libm libmvec libpthread libdl librt libutil libanl libresolv",
    // Level 3 aborts programs that use all of `malloc_usable_size`, as glibc 2.36 allows.
    fortify: Some("-D_FORTIFY_SOURCE=2"),
    takes_marks: true,
    wanted: &[],
    guard: Some,
    signals_hooks: None,
};
