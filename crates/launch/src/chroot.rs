//! Enters a signed root from outside, so that the root needs neither Hauberk nor /proc.
//!
//! All that reads /proc or the key happens first. The program's files are checked inside, where
//! paths mean what they will mean to its loader.

use crate::cache::Cache;
use crate::program::Program;
use crate::view::{self, Mode, View};
use crate::{Options, Ready, Reports, installed, needed};
use anyhow::{Context, Result, ensure};
use hauberk_host::ending;
use hauberk_host::files::shown;
use hauberk_sign::Format;
use hauberk_sign::key_file::KeyFile;
use hauberk_sign::manifest::Sealed;
use rustix::thread::CapabilitySet;
use std::path::Path;

pub fn prepare(
    root: &Path,
    key_file: &KeyFile,
    format: Format,
    options: &Options,
) -> Result<Ready> {
    ensure!(
        root.is_dir() && Sealed::read(root)?.is_some_and(|it| it.untrusted.is_root),
        "{0} is no signed root; sign it with `hauberk sign --root {0}`",
        shown(root)
    );
    let reports = Reports::start(options, None)?;
    let key = key_file.read()?;
    ending::release();

    // A namespace gives the right to change the root, and can mask the key.
    let may_enter = view::capabilities().contains(CapabilitySet::SYS_CHROOT);
    let mode = match may_enter && installed::is_out_of_reach(key_file)? {
        true => Mode::InPlace,
        false => match Mode::Auto.settle() {
            Mode::Loader => Mode::InPlace,
            mode => mode,
        },
    };
    let view = (mode != Mode::InPlace).then(|| View::enter(mode));
    installed::hide_key(key_file, view.transpose()?.as_ref())?;
    let entered = std::os::unix::fs::chroot(root).and_then(|()| std::env::set_current_dir("/"));
    entered.with_context(|| {
        format!(
            "cannot enter {}, which takes CAP_SYS_CHROOT or a user namespace",
            shown(root)
        )
    })?;

    let inside = || format!("in the root {}", shown(root));
    let cache = Cache::none();
    let program = Program::find(&options.command).with_context(inside)?;
    let needed = needed::by(&cache, &program.executable, false).with_context(inside)?;
    let copies = installed::collect(&cache, &needed, &key, format).with_context(inside)?;
    ensure!(
        copies.iter().all(|copy| copy.bytes.is_none()),
        "{} is in a signed folder, which --root cannot use; put the program itself into the root",
        program.command
    );
    Ok(Ready {
        command: program.command,
        mode,
        key,
        copies,
        reports,
    })
}
