//! Why a call had no valid tag, by the table of sites in the file that it came from.

use hauberk_host::files;
use hauberk_host::maps::Mapping;
use hauberk_sign::{Reason, Table, call_name};
use hauberk_signature::calls::INSTRUCTION;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const UNSIGNED_FILE: &str =
    "the file is not signed; add it with --include, or restart if it has been upgraded";
const NO_VIEW: &str = "; with no namespace, what is executed needs 'hauberk sign --root'";
const NO_SITE: &str = "no signed site is there";
const WRONG_TAG: &str =
    "the site is signed for it, but not with these arguments, this tag or this key";

/// The cause and the remedy, for a call at `address` in `mapping`.
pub fn explain(thread: u32, mapping: &Mapping, address: u64, number: u32) -> String {
    let below_root = mapping.name.strip_prefix("/").unwrap_or(&mapping.name);
    let in_view = Path::new(&format!("/proc/{thread}/root")).join(below_root);
    let is_it = |path: &&PathBuf| {
        path.metadata()
            .is_ok_and(|file| file.ino() == mapping.inode)
    };
    // After a `chroot`, the name is still the one outside.
    let path = [&in_view, &mapping.name].into_iter().find(is_it);
    let Some((bytes, _)) = path.and_then(|path| files::read(path).ok()) else {
        return if mapping.is_execute_only() {
            WRONG_TAG
        } else {
            NO_SITE
        }
        .to_owned();
    };
    let Some((note, table)) = Table::read(&bytes) else {
        let mounts = |process: &str| std::fs::read_link(format!("/proc/{process}/ns/mnt")).ok();
        let has_view = mounts("self") != mounts(&thread.to_string());
        return [UNSIGNED_FILE, if has_view { "" } else { NO_VIEW }].concat();
    };
    let linked = mapping.bias(&bytes).map(|it| address.wrapping_sub(it));
    let Some((site, linked)) = linked.and_then(|at| Some((table.site_at(at)?, at))) else {
        return NO_SITE.to_owned();
    };
    let name = call_name(number);
    let unreached = format!(
        "no code that was analysed leads to it; add the program or plugin that needs it with \
         --include, or use --allow {name}"
    );
    let call = site.calls.iter().find(|call| call.number == number);
    let reason = site
        .unsigned
        .iter()
        .find(|it| it.0 == number)
        .map(|it| it.1);
    let is_tagged = |end| linked + INSTRUCTION.len() as u64 == end;
    match (call, reason) {
        _ if note.options.denied.contains(&number) => "--deny names it".to_owned(),
        (_, Some(Reason::NoRoom)) => {
            "it has no room for a tag there; use --verifier ptrace".to_owned()
        }
        (_, Some(_)) => unreached,
        (Some(call), _) if !is_tagged(call.end) && note.gated.contains(&number) => format!(
            "no module of this process imports a function that makes it; if it is found in \
             another way, use --allow {name}"
        ),
        (Some(_), _) => WRONG_TAG.to_owned(),
        (None, None) if site.is_open => {
            format!("the number is chosen at run time, and was not foreseen; use --allow {name}")
        }
        (None, None) => "the site is signed for another call".to_owned(),
    }
}
