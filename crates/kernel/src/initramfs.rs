//! The guest's only file system: our init, Debian's busybox, and the user's files.

use crate::kit::read;
use crate::tools::{self, CLANG, LLD};
use crate::{Arch, Kit, libraries};
use anyhow::{Context, Result, bail};
use hauberk_host::{files, process};
use hauberk_recipe::cache::{Cache, Key};
use hauberk_recipe::{Progress, debian};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const FOLDER: u32 = 0o040_000;
const FILE: u32 = 0o100_000;
const PERMISSIONS: u32 = 0o7777;
const MOUNT_POINTS: [&str; 3] = ["dev", "proc", "sys"];
const COMPILE_TIME: Duration = Duration::from_secs(600);

pub struct Initramfs {
    arch: &'static Arch,
    /// Modes and contents, by relative path. In this order, a folder comes before what it holds.
    entries: BTreeMap<PathBuf, (u32, Vec<u8>)>,
}

impl Initramfs {
    pub fn new(cache: &Cache, kit: &Kit, arch: &'static Arch, progress: Progress) -> Result<Self> {
        let mut entries = BTreeMap::new();
        entries.extend(MOUNT_POINTS.map(|name| (name.into(), (FOLDER | 0o755, Vec::new()))));
        entries.insert("tmp".into(), (FOLDER | 0o1777, Vec::new()));
        let mut this = Self { arch, entries };
        this.add(Path::new("/init"), 0o755, init(cache, kit, arch)?)?;
        let busybox = busybox(cache, arch, progress)?;
        this.add(Path::new("/bin/busybox"), 0o755, busybox)?;
        Ok(this)
    }

    pub fn add(&mut self, guest: &Path, permissions: u32, contents: Vec<u8>) -> Result<()> {
        let path = relative(guest);
        let existing = self.entries.get(&path);
        if path.as_os_str().is_empty() || existing.is_some_and(|(mode, _)| mode & FOLDER != 0) {
            bail!("{} is a folder in the guest; name a file", guest.display());
        }
        self.add_folder(path.parent().unwrap_or(&path))?;
        self.entries.insert(path, (FILE | permissions, contents));
        Ok(())
    }

    pub fn add_folder(&mut self, guest: &Path) -> Result<()> {
        let path = relative(guest);
        if let Some(name) = MOUNT_POINTS.iter().find(|name| path.starts_with(name)) {
            bail!("the guest mounts its own /{name}; choose another place");
        }
        for folder in path.ancestors().filter(|path| *path != Path::new("")) {
            let entry = self.entries.entry(folder.to_owned());
            if entry.or_insert((FOLDER | 0o755, Vec::new())).0 & FOLDER == 0 {
                bail!("/{} is a file in the guest", folder.display());
            }
        }
        Ok(())
    }

    /// Copies a file or a folder, and the libraries that its programs need.
    pub fn copy(&mut self, host: &Path, guest: &Path) -> Result<()> {
        for entry in walkdir::WalkDir::new(host).follow_links(true) {
            let entry = entry.with_context(|| format!("cannot copy {}", host.display()))?;
            let guest = guest.join(entry.path().strip_prefix(host)?);
            let copied = match entry.file_type().is_dir() {
                true => self.add_folder(&guest),
                false => self.copy_file(entry.path(), &guest),
            };
            copied.with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
        Ok(())
    }

    fn copy_file(&mut self, host: &Path, guest: &Path) -> Result<()> {
        let metadata = host.metadata()?;
        if !metadata.is_file() {
            bail!("it is no regular file");
        }
        let contents = fs::read(host)?;
        let needed = libraries::needed(&contents, self.arch)?;
        self.add(guest, metadata.permissions().mode() & PERMISSIONS, contents)?;
        for (host, guest) in needed {
            if !self.entries.contains_key(&relative(&guest)) {
                self.copy_file(&host, &guest)?;
            }
        }
        Ok(())
    }

    /// The "newc" format of cpio. The `cpio` crate would take only names that are UTF-8.
    pub fn archive(&self) -> Vec<u8> {
        let mut archive = Vec::new();
        let trailer = (&PathBuf::from("TRAILER!!!"), &(0, Vec::new()));
        for (inode, (path, (mode, contents))) in self.entries.iter().chain([trailer]).enumerate() {
            let name = [path.as_os_str().as_encoded_bytes(), b"\0"].concat();
            let (owner, group, links, time, devices, checksum) = (0, 0, 1, 0, [0; 4], 0);
            let status = [inode, *mode as usize, owner, group, links, time];
            let fields = [
                &status[..],
                &[contents.len()],
                &devices,
                &[name.len(), checksum],
            ];
            archive.extend(b"070701");
            for field in fields.concat() {
                archive.extend(format!("{field:08x}").bytes());
            }
            for part in [&name, contents] {
                archive.extend(part);
                archive.resize(archive.len().next_multiple_of(4), 0);
            }
        }
        archive
    }
}

/// From the guest's root, without `.` and `..`.
fn relative(guest: &Path) -> PathBuf {
    let path = files::normalized(&Path::new("/").join(guest));
    path.iter().skip(1).collect()
}

fn init(cache: &Cache, kit: &Kit, arch: &Arch) -> Result<Vec<u8>> {
    let source = kit.root.join("guest/init.c");
    let key = Key::default().with(read(&source)?);
    let entry = cache.entry("guest-init", arch.name, &key, |folder| {
        tools::require([CLANG, LLD].iter().chain(arch.libc))?;
        let mut clang = Command::new(CLANG.0);
        clang.arg(format!("--target={}", arch.triple));
        clang.args(["-O2", "-D_GNU_SOURCE", "-static", "-s", "-fuse-ld=lld"]);
        clang.arg(&source).arg("-o").arg(folder.join("init"));
        process::output(clang.env("TMPDIR", folder), COMPILE_TIME).map(drop)
    })?;
    Ok(fs::read(entry.path.join("init"))?)
}

fn busybox(cache: &Cache, arch: &Arch, progress: Progress) -> Result<Vec<u8>> {
    let package = format!("busybox-static:{}", arch.debian_name);
    let entry = cache.entry("guest-busybox", arch.name, &Key::default(), |folder| {
        progress(&format!("fetching Debian's {package}"));
        let unpacked = debian::unpack_binary_package(cache, &package)?;
        let places = ["bin/busybox", "usr/bin/busybox"].map(|place| unpacked.path().join(place));
        let program = places.iter().find(|place| place.exists());
        let program = program.context("it has no busybox")?;
        Ok(fs::copy(program, folder.join("busybox")).map(drop)?)
    });
    let entry = entry.with_context(|| format!("cannot fetch {package}"))?;
    Ok(fs::read(entry.path.join("busybox"))?)
}
