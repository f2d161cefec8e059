//! Runs one command in a guest: software emulation, no network device, no disk.

use crate::channel::Channel;
use crate::initramfs::Initramfs;
use crate::x86_64::STALE_BREAKPOINT;
use crate::{Arch, Kit, tools, x86_64};
use anyhow::{Context, Result, bail};
use hauberk_host::files::{self, TempDir};
use hauberk_host::process::{self, Bounds, Ending, Finished};
use hauberk_recipe::cache::Cache;
use hauberk_recipe::{Progress, printable};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const PANIC: &str = "Kernel panic - not syncing: ";
const CONSOLE: &str = "console";
const CONSOLE_LINES: usize = 25;
const MOST_BOOTS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    /// Add to the kernel's command line
    #[arg(long, value_name = "PARAMETERS")]
    append: Vec<String>,
    /// Copy a file or folder into the guest, with the libraries that it needs
    #[arg(long, value_name = "PATH[:GUEST_PATH]")]
    file: Vec<String>,
    /// The number of processors
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=4))]
    cpus: u32,
    /// QEMU's name for the processor, such as `max,rdrand=off`
    #[arg(long, value_name = "MODEL")]
    cpu_model: Option<String>,
    /// The guest's memory, which also holds its files
    #[arg(long, value_name = "MIB", default_value_t = 256)]
    #[arg(value_parser = clap::value_parser!(u32).range(64..))]
    memory: u32,
    /// Use one processor, and make each instruction one nanosecond of the guest's clocks
    #[arg(long, conflicts_with = "cpus")]
    count_instructions: bool,
    /// Stop the guest after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Write the kernel's messages to this file
    #[arg(long, value_name = "FILE")]
    console: Option<PathBuf>,
    /// A command of busybox, or the path of a program, which is copied into the guest
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

/// All of a guest but its kernel, which may take long to build: mistakes show before that.
pub struct Guest {
    arch: &'static Arch,
    options: Options,
    folder: TempDir,
    console_copy: Option<File>,
}

/// What one boot has left.
struct Outcome {
    channel: Channel,
    console: Vec<u8>,
    finished: Result<Finished>,
}

impl Guest {
    pub fn prepare(
        cache: &Cache,
        kit: &Kit,
        arch: &'static Arch,
        options: Options,
        progress: Progress,
    ) -> Result<Self> {
        tools::require([&arch.qemu])?;
        let here = std::env::current_dir().context("cannot find the working folder")?;
        let mut root = Initramfs::new(cache, kit, arch, progress)?;
        let entered = root.add_folder(&here);
        entered.with_context(|| format!("cannot start in {}", here.display()))?;
        let program = Path::new(options.command.first().context("name a command")?);
        // Each is a path here and one in the guest. The working folder is the same in both.
        let places = (options.file.iter()).map(|it| it.rsplit_once(':').unwrap_or((it, it)));
        let is_placed = places.clone().any(|(_, guest)| Path::new(guest) == program);
        if program.components().count() > 1 && program.is_file() && !is_placed {
            root.copy(program, &here.join(program))?;
        }
        for (host, guest) in places {
            let host = Path::new(host);
            let is_into = guest.ends_with('/') && host.is_file();
            let name = host.file_name().filter(|_| is_into).unwrap_or_default();
            root.copy(host, &here.join(guest).join(name))?;
        }
        let mut order = Vec::new();
        let settings = [arch.channel.into(), here.into_os_string()];
        for word in settings.iter().chain(&options.command) {
            order.extend(word.as_encoded_bytes());
            order.push(0);
        }
        root.add(Path::new("/init.order"), 0o600, order)?;

        let folder = files::temporary_folder()?;
        fs::write(folder.path().join("initramfs"), root.archive())?;
        File::create(folder.path().join(CONSOLE))?;
        // Nothing in it is lost until there is something to write.
        let open = |path: &PathBuf| {
            let opened = File::options().create(true).append(true).open(path);
            opened.with_context(|| format!("cannot create {}", path.display()))
        };
        let console_copy = options.console.as_ref().map(open).transpose()?;
        Ok(Self {
            arch,
            options,
            folder,
            console_copy,
        })
    }

    /// Gives the command's exit status. A panic or a time-out is an error.
    pub fn run(&self, image: &Path, stdout: &mut dyn Write, stderr: &mut dyn Write) -> Result<u8> {
        if let Some(copy) = &self.console_copy {
            anyhow::ensure!(
                !is_same_file(&copy.metadata()?, &image.metadata()?),
                "--console would overwrite the kernel's image; name another file"
            );
        }
        let mut outcome = self.boot(image, stdout, stderr)?;
        for _ in 1..MOST_BOOTS {
            let is_stale = String::from_utf8_lossy(&outcome.console).contains(STALE_BREAKPOINT);
            if outcome.channel.has_started || !is_stale || outcome.finished.is_err() {
                break;
            }
            let notice = "booting again: QEMU ran a stale breakpoint before the command started";
            writeln!(stderr, "{notice}")?;
            outcome = self.boot(image, stdout, stderr)?;
        }
        if let Some(copy) = &self.console_copy {
            keep(&outcome.console, copy).context("cannot keep the kernel's messages")?;
        }
        let console = String::from_utf8_lossy(&outcome.console);
        judge(&console, outcome.finished?, outcome.channel.status)
    }

    fn boot(&self, image: &Path, out: &mut dyn Write, err: &mut dyn Write) -> Result<Outcome> {
        let mut channel = Channel::default();
        let bounds = Bounds::time(Duration::from_secs(self.options.timeout.into()));
        let receive = |new: &[u8], _: &[u8]| channel.receive(new, out, err);
        let finished = process::run_watching(&mut self.qemu(image), bounds, receive);
        Ok(Outcome {
            channel,
            console: fs::read(self.folder.path().join(CONSOLE))?,
            finished,
        })
    }

    fn qemu(&self, image: &Path) -> Command {
        let Self { arch, options, .. } = self;
        let counts = options.count_instructions;
        let cpus = if counts { 1 } else { options.cpus };
        let mut qemu = Command::new(arch.qemu.0);
        qemu.args(["-accel", "tcg", "-nodefaults", "-no-user-config"]);
        qemu.args(["-nic", "none", "-display", "none", "-no-reboot"]);
        qemu.args(["-cpu", options.cpu_model.as_deref().unwrap_or(arch.cpu)]);
        // Without ACPI, an x86 guest finds only one core of each socket.
        qemu.arg("-smp").arg(format!("sockets={cpus},cores=1"));
        qemu.arg("-m").arg(options.memory.to_string());
        if counts {
            qemu.args(["-icount", "shift=0,sleep=off"]);
        }
        let mut console = OsString::from("file:");
        console.push(self.folder.path().join(CONSOLE));
        qemu.arg("-serial").arg(console);
        qemu.args(["-chardev", "file,id=channel,path=/dev/stdout,append=on"]);
        qemu.args(arch.machine).arg("-kernel").arg(image);
        qemu.arg("-initrd")
            .arg(self.folder.path().join("initramfs"));
        let mut line = vec![format!("{} panic=-1 oops=panic", arch.command_line)];
        if arch.has_tsc && !counts {
            line.push(x86_64::clock_parameters());
        }
        line.extend_from_slice(&options.append);
        qemu.arg("-append").arg(line.join(" "));
        qemu
    }
}

fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Replaces what the file held, unless it is our own output under another name.
fn keep(console: &[u8], mut copy: &File) -> io::Result<()> {
    let target = copy.metadata()?;
    let mut outputs = ["/dev/stdout", "/dev/stderr"].iter().flat_map(fs::metadata);
    if target.is_file() && !outputs.any(|output| is_same_file(&output, &target)) {
        copy.set_len(0)?;
    }
    copy.write_all(console)
}

fn judge(console: &str, finished: Finished, status: Option<u8>) -> Result<u8> {
    // Whatever a command has written to the log, a kernel that has panicked sends no status.
    if let Some(status) = status {
        return Ok(status);
    }
    let lines: Vec<_> = console.lines().map(printable).collect();
    let last = &lines[lines.len().saturating_sub(CONSOLE_LINES)..];
    let log: String = last.iter().flat_map(|line| ["\n  | ", line]).collect();
    if let Some((_, reason)) = lines.iter().find_map(|line| line.split_once(PANIC)) {
        let hint = match console.contains(STALE_BREAKPOINT) {
            true => "; QEMU before 8.1 can cause that, so try again, or with --cpus 1",
            false => "",
        };
        bail!("the guest's kernel panicked: {reason}{hint}{log}");
    }
    match finished.ending {
        Ending::TimedOut(limit) => {
            let seconds = limit.as_secs();
            bail!("the guest timed out after {seconds} s; raise --timeout if it needs longer")
        }
        _ if finished.succeeded() => bail!(
            "the guest stopped before the command ended; if it never started, raise --memory{log}"
        ),
        ending => {
            let stdout = Vec::new();
            bail!("QEMU {ending}{}", Finished { stdout, ..finished }.log())
        }
    }
}
