//! Which arguments the kernel reads as strings.

use crate::calls;

/// The most bytes that a covered string has, with its final zero: the kernel's `PATH_MAX`.
pub const MAX_STRING: usize = 4096;

/// Whether this argument is a path or a name, so that a constant one can be covered by content.
pub fn is_string(number: u32, argument: usize) -> bool {
    calls::by_number(number).is_some_and(|call| strings(call.name).contains(&argument))
}

fn strings(call: &str) -> &'static [usize] {
    match call {
        "access" | "acct" | "chdir" | "chmod" | "chown" | "chroot" | "creat" | "delete_module"
        | "execve" | "fsopen" | "lchown" | "listxattr" | "llistxattr" | "lstat"
        | "memfd_create" | "mkdir" | "mknod" | "mq_open" | "mq_unlink" | "open" | "readlink"
        | "rmdir" | "stat" | "statfs" | "swapoff" | "swapon" | "truncate" | "umount2"
        | "unlink" | "utime" | "utimes" => &[0],
        "execveat" | "faccessat" | "faccessat2" | "fchmodat" | "fchmodat2" | "fchownat"
        | "fgetxattr" | "fremovexattr" | "fsetxattr" | "fspick" | "futimesat"
        | "inotify_add_watch" | "mkdirat" | "mknodat" | "mount_setattr" | "name_to_handle_at"
        | "newfstatat" | "open_tree" | "openat" | "openat2" | "readlinkat" | "statx"
        | "unlinkat" | "utimensat" => &[1],
        "getxattr" | "lgetxattr" | "link" | "lremovexattr" | "lsetxattr" | "pivot_root"
        | "removexattr" | "rename" | "setxattr" | "symlink" => &[0, 1],
        "symlinkat" => &[0, 2],
        "linkat" | "move_mount" | "renameat" | "renameat2" => &[1, 3],
        "mount" => &[0, 1, 2],
        _ => &[],
    }
}
