//! All that differs between the architectures of a guest.

use crate::tools::Tool;

pub struct Arch {
    /// As the kernel's `ARCH=` takes it.
    pub name: &'static str,
    pub(crate) debian_name: &'static str,
    pub(crate) triple: &'static str,
    pub(crate) elf: object::Architecture,
    /// Below the folder of objects. The last component is the target for `make`.
    pub(crate) image: &'static str,
    pub(crate) build_tools: &'static [Tool],
    /// What links a static program.
    pub(crate) libc: &'static [Tool],
    pub(crate) qemu: Tool,
    /// The board, with the character device `channel` on its second port.
    pub(crate) machine: &'static [&'static str],
    pub(crate) cpu: &'static str,
    pub(crate) command_line: &'static str,
    pub(crate) has_tsc: bool,
    /// The second port, in the guest.
    pub(crate) channel: &'static str,
}

const X86_64: Arch = Arch {
    name: "x86_64",
    debian_name: "amd64",
    triple: "x86_64-linux-gnu",
    elf: object::Architecture::X86_64,
    image: "arch/x86/boot/bzImage",
    build_tools: &[
        Tool("lz4", "lz4"),
        Tool("/usr/include/gelf.h", "libelf-dev"),
    ],
    libc: &[],
    qemu: Tool("qemu-system-x86_64", "qemu-system-x86"),
    machine: &["-machine", "pc", "-serial", "chardev:channel"],
    cpu: "max",
    command_line: "console=ttyS0 reboot=t",
    has_tsc: true,
    channel: "/dev/ttyS1",
};

const ARM64: Arch = Arch {
    name: "arm64",
    debian_name: "arm64",
    triple: "aarch64-linux-gnu",
    elf: object::Architecture::Aarch64,
    image: "arch/arm64/boot/Image",
    build_tools: &[],
    libc: &[
        Tool("/usr/aarch64-linux-gnu/lib/libc.a", "libc6-dev-arm64-cross"),
        Tool(
            "/usr/lib/gcc-cross/aarch64-linux-gnu",
            hauberk_versions::ARM64_LIBGCC_PACKAGE,
        ),
    ],
    qemu: Tool("qemu-system-aarch64", "qemu-system-arm"),
    machine: &[
        "-machine",
        "virt",
        "-device",
        "virtio-serial-device",
        "-device",
        "virtconsole,chardev=channel",
    ],
    // The architected cipher for pointer authentication is very slow to emulate.
    cpu: "max,pauth-impdef=on",
    command_line: "console=ttyAMA0",
    has_tsc: false,
    channel: "/dev/hvc0",
};

pub(crate) const ARCHITECTURES: [&Arch; 2] = [&X86_64, &ARM64];

impl Arch {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        match name {
            "x86_64" | "x86-64" | "amd64" => Ok(&X86_64),
            "arm64" | "aarch64" => Ok(&ARM64),
            _ => Err("the architectures are x86_64 and arm64".to_owned()),
        }
    }
}
