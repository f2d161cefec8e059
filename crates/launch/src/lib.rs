//! Runs a program with only signed system calls allowed (`docs/run.md`).
//!
//! The launcher finds the `program`, starts the `reporter`, and gets signed `copies` of the files
//! that hold sites: a `choice` from a `scan` and the `cache`, or `installed` ones. It lays them into a `view`
//! or gives them to a private `loader`, builds the `filter`, and `enter`s the program. For
//! the full signature, the program is `traced` instead, or the `kernel` gets the key. A signed root that
//! is not this process's own is entered by `chroot`.

mod bind;
mod bpf;
mod cache;
mod cause;
mod choice;
mod chroot;
mod copies;
mod credential;
mod enter;
mod filter;
mod inherited;
mod init;
mod installed;
mod kernel;
mod list;
mod listener;
mod loader;
mod mark;
mod needed;
mod new_code;
mod other_ways;
mod process;
mod program;
mod reached;
mod reporter;
mod sandbox;
mod scan;
#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "no_site.rs")]
mod site;
mod stale;
mod stream;
mod traced;
mod user;
mod view;
mod violation;

pub use copies::SignedCopy;
pub use kernel::kernel_verifies;
pub use list::{Listing, list};
pub use mark::Mark;
pub use new_code::kernel_refuses_new_code;
pub use sandbox::try_listener;
pub use stale::Stale;
pub use view::Mode;

use anyhow::{Context, Result, ensure};
use cache::Cache;
use filter::Filter;
use hauberk_host::loader::Module;
use hauberk_host::{ending, maps};
use hauberk_sign::Format;
use hauberk_sign::key_file::KeyFile;
use hauberk_signature::Key;
use program::{Command, Program};
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use view::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OnViolation {
    /// Report it, and kill the process
    Kill,
    /// Report each site once, and make the call; this protects nothing
    Log,
    /// Have the kernel kill the process at once
    Silent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Verifier {
    /// A filter in the kernel, for the compact signature
    Seccomp,
    /// A tracer, for the full signature; it binds more, and is much slower
    Ptrace,
    /// A patched kernel, for the full signature; it binds more, and is fast
    Kernel,
}

#[derive(clap::Args)]
pub struct Options {
    /// Run files that were signed before with this key, and sign nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["include", "only_needed", "allow", "deny", "diversify"])]
    key: Option<PathBuf>,
    /// Open the key file, and then become this user, who cannot
    #[arg(long, value_name = "USER[:GROUP]", requires = "key")]
    user: Option<String>,
    /// Enter this signed root, and run the command there
    #[arg(long, value_name = "DIR", requires = "key", conflicts_with_all = ["mode", "verifier", "bind_addresses"])]
    root: Option<PathBuf>,
    /// Also sign this file, or the programs and libraries in this folder
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// Sign only the program, its libraries and what is included, for only the calls that they can reach
    #[arg(long)]
    only_needed: bool,
    /// Calls to sign even if no code is seen to make them: names, numbers, @groups, or `all`
    #[arg(long, value_name = "CALLS")]
    allow: Vec<String>,
    /// Calls to leave unsigned everywhere: names, numbers or @groups
    #[arg(long, value_name = "CALLS")]
    deny: Vec<String>,
    /// Hide the fingerprints of libc and the loader, afresh at each start
    #[arg(long)]
    diversify: bool,
    /// What checks the signatures
    #[arg(long, value_enum, default_value_t = Verifier::Seccomp)]
    verifier: Verifier,
    /// What an unsigned call leads to
    #[arg(long, value_enum, default_value_t = OnViolation::Kill)]
    on_violation: OnViolation,
    /// Let memory become executable
    #[arg(long)]
    allow_jit: bool,
    /// Bind the sites' whole addresses; for programs that never call exec
    #[arg(long)]
    bind_addresses: bool,
    /// How the program comes to load signed files
    #[arg(long, value_enum, default_value_t = Mode::Auto)]
    mode: Mode,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Options {
    fn signing(&self) -> Result<hauberk_sign::Options> {
        let format = match self.verifier {
            Verifier::Seccomp => Format::Compact,
            Verifier::Ptrace | Verifier::Kernel => Format::Full,
        };
        ensure!(
            !(self.bind_addresses && format == Format::Full),
            "--bind-addresses is for --verifier seccomp; the others bind each site's whole offset"
        );
        hauberk_sign::Options::new(format, &self.allow, &self.deny)
    }

    fn key_file(&self) -> Result<Option<KeyFile<'_>>> {
        self.key.as_deref().map(KeyFile::open).transpose()
    }

    /// Reads or draws the key, and gives the files that are signed with it.
    fn copies(
        &self,
        cache: &Cache,
        needed: &[Module],
        signing: &hauberk_sign::Options,
        key_file: Option<&KeyFile>,
    ) -> Result<(Key, Vec<SignedCopy>)> {
        let Some(key_file) = key_file else {
            let key = Key::generate().context("cannot draw a key")?;
            let copies = copies::sign(cache, needed, &key, signing, self)?;
            return Ok((key, copies));
        };
        let key = key_file.read()?;
        let copies = installed::collect(cache, needed, &key, signing.format)?;
        Ok((key, copies))
    }
}

/// Becomes the command. Just before, it shows `tell` what the command will run with,
/// and the warnings for the user.
/// The caller must have only one thread.
pub fn run(
    options: &Options,
    tell: impl FnOnce(Mode, &[SignedCopy], &[String]),
) -> Result<Infallible> {
    let signing = options.signing()?;
    if options.verifier == Verifier::Kernel {
        kernel::require()?;
    }
    // With SIGCHLD ignored, no child's status could be read.
    ending::set_ignored(libc::SIGCHLD, false);
    let key_file = options.key_file()?;
    if let Some(name) = &options.user {
        user::assume(name, options.root.is_some())?;
    }
    let Ready {
        command,
        mode,
        key,
        copies,
        reports,
    } = match (&options.root, key_file) {
        (Some(root), Some(key_file)) => chroot::prepare(root, &key_file, signing.format, options)?,
        (_, key_file) => prepare(options, &signing, key_file)?,
    };
    tell(mode, &copies, &reports.warnings);
    let mark = Mark {
        verifier: options.verifier,
        only_logs: options.on_violation == OnViolation::Log,
        allows_jit: options.allow_jit,
        has_stored_key: options.key.is_some(),
    };
    mark.set();

    // Root may install a filter without this, and so keeps set-user-ID programs working.
    let is_administrator = view::capabilities().contains(rustix::thread::CapabilitySet::SYS_ADMIN);
    if !(mode == Mode::Root || mode == Mode::InPlace && is_administrator) {
        rustix::thread::set_no_new_privs(true).context("cannot set no_new_privs")?;
    }
    if !options.allow_jit {
        new_code::refuse(options.verifier == Verifier::Seccomp)?;
    }
    match options.verifier {
        Verifier::Seccomp => verify_with_seccomp(&command, &key, &copies, &reports, options),
        Verifier::Ptrace => traced::enter(
            &command,
            &key,
            options.on_violation,
            &reports.rules,
            reports.reporter.as_ref(),
        ),
        Verifier::Kernel => kernel::enter(&command, &key, options.on_violation),
    }
}

/// A command that only lacks its verifier.
struct Ready {
    command: Command,
    mode: Mode,
    key: Key,
    copies: Vec<SignedCopy>,
    reports: Reports,
}

/// What is refused or passed over, and who tells of it.
struct Reports {
    reporter: Option<UnixStream>,
    is_silent: bool,
    rules: Vec<new_code::Rule>,
    /// Calls from these need no tag. They are read while /proc is in reach.
    vdso_sites: Vec<u64>,
    warnings: Vec<String>,
}

impl Reports {
    /// The reporter removes `folder` at its end.
    fn start(options: &Options, folder: Option<&Path>) -> Result<Self> {
        let mut warnings = Vec::from_iter(sandbox::check_reports(options)?);
        let is_silent = options.on_violation == OnViolation::Silent || !warnings.is_empty();
        warnings.extend(scan::passed_over(&options.include)?);
        // Where the kernel refuses new code, the rules serve only to tell of it.
        let has_rules = !(options.allow_jit || is_silent && kernel_refuses_new_code());
        let rules = has_rules.then(new_code::rules).unwrap_or_default();
        let start_reporter = || reporter::start(options.on_violation, &rules, folder);
        let reporter = match options.verifier {
            // These two report by themselves, so there is at most the folder to remove.
            Verifier::Kernel => folder.is_some().then(start_reporter),
            Verifier::Ptrace => folder.map(reporter::start_sweeper),
            Verifier::Seccomp => (!is_silent || folder.is_some()).then(start_reporter),
        };
        Ok(Self {
            reporter: reporter.transpose().context("cannot start the reporter")?,
            is_silent,
            rules,
            vdso_sites: maps::vdso_sites().context("cannot find the vDSO")?,
            warnings,
        })
    }
}

/// Signs or finds the command's files, and arranges that it loads those.
fn prepare(
    options: &Options,
    signing: &hauberk_sign::Options,
    key_file: Option<KeyFile>,
) -> Result<Ready> {
    let program = Program::find(&options.command)?;
    let cache = Cache::open()?;
    let needed = needed::by(&cache, &program.executable, options.key.is_some())?;
    let mode = match &key_file {
        Some(key_file) => installed::mode(options.mode, &needed, key_file)?,
        None => options.mode.settle(),
    };
    ensure!(
        !(options.bind_addresses && mode == Mode::Loader && needed.iter().any(|m| m.is_loader)),
        "--bind-addresses needs a namespace for a dynamic program; see 'hauberk doctor'"
    );

    let folder = (mode == Mode::Loader)
        .then(|| cache.new_folder())
        .transpose()?;
    let mut reports = Reports::start(options, folder.as_deref())?;

    let (key, copies) = options.copies(&cache, &needed, signing, key_file.as_ref())?;

    // From here on the reporter removes the folder, and signals act as they would on the program.
    ending::release();
    let (command, view) = match &folder {
        Some(folder) => (loader::command(folder, &program, &needed, &copies)?, None),
        None if mode == Mode::InPlace => (program.command, None),
        None => {
            let view = View::enter(mode)?;
            view.replace(&copies)?;
            (program.command, Some(view))
        }
    };
    if let Some(key_file) = key_file {
        installed::hide_key(&key_file, view.as_ref())?;
    }
    if options.mode == Mode::Auto && folder.is_some() {
        reports
            .warnings
            .extend(loader::warning(&cache, &needed, &copies));
    }
    Ok(Ready {
        command,
        mode,
        key,
        copies,
        reports,
    })
}

fn verify_with_seccomp(
    command: &Command,
    key: &Key,
    copies: &[SignedCopy],
    reports: &Reports,
    options: &Options,
) -> Result<Infallible> {
    let reporter = reports.reporter.as_ref().filter(|_| !reports.is_silent);
    let needed = copies.iter().filter(|copy| copy.is_needed);
    let mut sites = Vec::from_iter(needed.rev().flat_map(|copy| &copy.sites));
    // The likeliest come first: libraries before the loader, and plain wrappers before the rest.
    sites.sort_by_key(|site| site.is_open);
    let claims = sites
        .iter()
        .flat_map(|site| &site.calls)
        .filter_map(|call| call.compact_claim());
    // No file has a tag for these.
    let mut signed = copies.iter().filter(|copy| !copy.sites.is_empty());
    let unreached = signed
        .next()
        .map(|copy| copy.unreached.clone())
        .unwrap_or_default();
    let unreached: BTreeSet<u32> = signed.fold(unreached, |all, copy| &all & &copy.unreached);
    let filter = Filter {
        refused: &unreached,
        new_code: &reports.rules,
        key,
        refusal: match reporter {
            Some(_) => libc::SECCOMP_RET_USER_NOTIF,
            None => libc::SECCOMP_RET_KILL_PROCESS,
        },
        claims: &claims.collect::<Vec<_>>(),
        vdso_sites: &reports.vdso_sites,
        places: None,
    };
    if options.bind_addresses {
        bind::arrange(&filter, reporter)?;
        return Err(command.execute());
    }
    enter::enter(command, key, &filter.build(), reporter)
}
