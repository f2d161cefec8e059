//! LLVM's builtins, unwinder and C++ libraries, by its own CMake files.
//!
//! CMake would compile each source twice, for the archive and for the shared library. So it builds
//! only the archives, as position-independent code, and the shared libraries are linked from those.

use crate::sources::Sources;
use crate::workshop::{Workshop, joined};
use crate::{assembly, files};
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};

const BUILTINS: &str = "compiler-rt/lib/builtins";

/// Each shared library, and those of this list that it needs.
const SHARED: [(&str, &[&str]); 4] = [
    ("atomic", &[]),
    ("unwind", &[]),
    ("c++abi", &["unwind"]),
    ("c++", &["c++abi", "unwind"]),
];

/// The names under which clang seeks GCC's files in a sysroot, and the files of LLVM that serve.
const GCC_NAMES: [(&str, &str); 6] = [
    ("crtbeginS.o", "crtbegin.o"),
    ("crtbeginT.o", "crtbegin.o"),
    ("crtendS.o", "crtend.o"),
    ("libgcc.a", "libclang_rt.builtins.a"),
    ("libgcc_eh.a", "libunwind.a"),
    ("libgcc_s.so", "libunwind.so"),
];

pub fn builtins(workshop: &Workshop, sources: &Sources) -> Result<()> {
    let tree = unpack(workshop, sources)?;
    let ours = workshop.toolchain.flags_against_graph();
    let build = cmake(workshop, &tree.join(BUILTINS), "builtins.cmake", ours)?;
    workshop.make("ninja", &build, &[])?;
    let arch = workshop.toolchain.processor.name;
    let archive = build.join(format!("lib/linux/libclang_rt.builtins-{arch}.a"));
    files::copy_file(&archive, &workshop.library("libclang_rt.builtins.a"))?;

    let compile = |name: &str, flags: &[&str], object: &Path| {
        let mut cc = workshop.command(workshop.tool("cc"), &workshop.work);
        cc.args(["-c", "-O2", "-fPIC", "-std=c11"]).args(flags);
        workshop.run(cc.arg(tree.join(BUILTINS).join(name)).arg("-o").arg(object))
    };
    for name in ["crtbegin", "crtend"] {
        let object = workshop.library(&format!("{name}.o"));
        let flags = ours.split_whitespace().chain(["-DCRT_HAS_INITFINI_ARRAY"]);
        compile(&format!("{name}.c"), &Vec::from_iter(flags), &object)?;
    }
    // Its locks must exist once in a process, so it is a library of its own, as with GCC.
    let object = workshop.work.join("atomic.o");
    compile("atomic.c", &["-fno-builtin", "-w"], &object)?;
    let mut ar = workshop.command(workshop.tool("ar"), &workshop.work);
    workshop.run(
        ar.arg("rcD")
            .arg(workshop.library("libatomic.a"))
            .arg(object),
    )?;

    for (name, file) in GCC_NAMES {
        files::link(&workshop.library(name), file)?;
    }
    Ok(())
}

pub fn archives(workshop: &Workshop, sources: &Sources) -> Result<()> {
    let tree = unpack(workshop, sources)?;
    let build = cmake(workshop, &tree.join("runtimes"), "runtimes.cmake", "")?;
    workshop.make("ninja", &build, &[])?;
    let mut install = workshop.command("ninja", &build);
    workshop.run(install.arg("install").env("DESTDIR", &workshop.root))?;

    // Clang names only libc++ to the linker. The archive without libc++abi is kept for the shared library.
    let (whole, alone) = (
        workshop.library("libc++.a"),
        workshop.library(&alone("c++")),
    );
    fs::rename(&whole, alone)?;
    files::write(
        &whole,
        "GROUP(libc++_static.a libc++abi.a)\n",
        files::READABLE,
    )?;
    let licence = workshop.root.join("usr/share/licenses/llvm/LICENSE.TXT");
    files::copy_file(&tree.join("libcxx/LICENSE.TXT"), &licence)
}

pub fn shared_libraries(workshop: &Workshop, _: &Sources) -> Result<()> {
    let file = |name: &str| format!("lib{name}.so.1");
    for (name, needs) in SHARED {
        let mut cc = workshop.command(workshop.tool("cc"), &workshop.library(""));
        cc.args([
            "-shared",
            "--unwindlib=none",
            "-Wl,-z,defs",
            "-o",
            &file(name),
        ]);
        cc.arg(format!("-Wl,-soname,{}", file(name)));
        cc.arg(format!(
            "-Wl,--whole-archive,-l:{},--no-whole-archive",
            alone(name)
        ));
        workshop.run(cc.args(needs.iter().map(|it| file(it))))?;

        let for_links = workshop.library(&format!("lib{name}.so"));
        match name {
            "c++" => files::write(
                &for_links,
                "INPUT(libc++.so.1 -lc++abi -lunwind)\n",
                files::READABLE,
            )?,
            _ => files::link(&for_links, file(name))?,
        }
    }
    Ok(())
}

/// The archive that holds a library and no other.
fn alone(library: &str) -> String {
    match library {
        "c++" => "libc++_static.a".into(),
        _ => format!("lib{library}.a"),
    }
}

fn unpack(workshop: &Workshop, sources: &Sources) -> Result<PathBuf> {
    let tree = workshop.unpack(&sources.llvm)?;
    for folder in ["generic", workshop.toolchain.processor.name] {
        workshop.overlay(&format!("llvm/{folder}"), &tree, Path::to_owned)?;
    }
    assembly::protect_llvm(workshop, &tree, BUILTINS)?;
    Ok(tree)
}

/// Configures a project with one of our files of settings, and gives the folder of its build.
fn cmake(workshop: &Workshop, project: &Path, settings: &str, flags: &str) -> Result<PathBuf> {
    let (toolchain, build) = (workshop.toolchain, workshop.work.join("build"));
    let mut cmake = workshop.command("cmake", &workshop.work);
    cmake
        .arg("-GNinja")
        .arg("-S")
        .arg(project)
        .arg("-B")
        .arg(&build);
    for (variable, tool) in [
        ("C_COMPILER", "cc"),
        ("CXX_COMPILER", "c++"),
        ("ASM_COMPILER", "cc"),
        ("AR", "ar"),
        ("RANLIB", "ranlib"),
        ("NM", "nm"),
    ] {
        cmake.arg(joined(
            &format!("-DCMAKE_{variable}="),
            &workshop.tool(tool),
        ));
    }
    cmake.arg(format!(
        "-DCMAKE_SYSTEM_PROCESSOR={}",
        toolchain.processor.name
    ));
    cmake.arg(format!("-DCMAKE_C_COMPILER_TARGET={}", toolchain.triple()));
    cmake.arg(format!("-DCMAKE_C_FLAGS={flags}"));
    workshop.run(
        cmake
            .arg("-C")
            .arg(toolchain.kit.join("llvm").join(settings)),
    )?;
    Ok(build)
}
