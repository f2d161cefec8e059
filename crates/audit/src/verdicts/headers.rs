//! The verdicts that the ELF headers give.

use crate::report::{Check, Evidence, Finding, Verdict};
use crate::{CheckId, Rule};
use hauberk_elf::{Headers, Kind, escape};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Where every user may make files.
const SHARED_FOLDERS: [&str; 4] = ["/tmp", "/var/tmp", "/dev/shm", "/run/lock"];
const ORIGINS: [&str; 2] = ["$ORIGIN", "${ORIGIN}"];
const LINKED_LATER: &str = "the link decides it";

fn met(id: CheckId, verdict: Verdict, summary: &str) -> Check {
    Check::new(id, Evidence::Headers, verdict, summary)
}

fn unmet(id: CheckId, verdict: Verdict, rule: Rule) -> Check {
    Check::of_rule(id, Evidence::Headers, verdict, rule)
}

/// `is_fixed` says of an object whether its code holds absolute addresses, if that is known.
pub fn pie(headers: &Headers, is_fixed: Option<bool>) -> Check {
    let id = CheckId::Pie;
    match headers.kind {
        Kind::FixedProgram => unmet(id, Verdict::No, Rule::FixedAddress),
        Kind::Object if is_fixed == Some(true) => unmet(id, Verdict::No, Rule::FixedAddress),
        Kind::Object => met(id, Verdict::NotNeeded, LINKED_LATER),
        Kind::SharedObject => met(
            id,
            Verdict::NotNeeded,
            "a shared object loads at any address",
        ),
        _ => met(id, Verdict::Yes, "loads at any address"),
    }
}

pub fn relro(headers: &Headers) -> Check {
    let id = CheckId::Relro;
    match (headers.relro, headers.writable_plt_slots) {
        _ if headers.kind == Kind::Object => met(id, Verdict::NotNeeded, LINKED_LATER),
        (true, false) => met(id, Verdict::Yes, "the whole GOT becomes read-only"),
        (true, true) => unmet(id, Verdict::Partial, Rule::LazyBinding),
        (false, false) => unmet(id, Verdict::No, Rule::NoRelro),
        (false, true) => unmet(id, Verdict::No, Rule::NoRelro).with([Rule::LazyBinding]),
    }
}

pub fn relro_not_applied() -> Check {
    unmet(CheckId::Relro, Verdict::No, Rule::RelroNotApplied)
}

pub fn nx(headers: &Headers) -> Check {
    let id = CheckId::Nx;
    let faults = [
        (headers.executable_stack, Rule::ExecutableStack),
        (headers.writable_code, Rule::WritableCode),
        (headers.text_relocations, Rule::TextRelocations),
    ];
    let rules = Vec::from_iter(faults.into_iter().filter(|it| it.0).map(|it| it.1));
    match rules[..] {
        [] => met(id, Verdict::Yes, "neither stack nor data is executable"),
        [Rule::ExecutableStack, ..] => met(id, Verdict::No, rules[0].cause()).with(rules),
        _ => met(id, Verdict::Partial, rules[0].cause()).with(rules),
    }
}

pub fn cet(headers: &Headers, has_shadow_stacks: bool) -> Check {
    let id = CheckId::Cet;
    let (verdict, summary) = match (headers.shadow_stack, headers.branch_tracking) {
        (true, true) if has_shadow_stacks => {
            (Verdict::Yes, "marked; --pid tells whether it is active")
        }
        (true, true) => (Verdict::Partial, "marked, not active"),
        (true, false) if has_shadow_stacks => (Verdict::Partial, "marked for shadow stacks only"),
        (true, false) => (
            Verdict::Partial,
            "marked, not active; for shadow stacks only",
        ),
        (false, true) => (Verdict::Partial, "marked for branch tracking only"),
        (false, false) => (Verdict::No, "not marked"),
    };
    met(id, verdict, summary)
        .with((!headers.shadow_stack).then_some(Rule::NoShadowStackMark))
        .with((!headers.branch_tracking).then_some(Rule::NoBranchTrackingMark))
        .with((headers.shadow_stack && !has_shadow_stacks).then_some(Rule::CetInactive))
}

pub fn gcs(headers: &Headers) -> Check {
    match headers.shadow_stack {
        true => met(
            CheckId::Gcs,
            Verdict::Yes,
            "marked; --pid tells whether it is active",
        ),
        false => met(CheckId::Gcs, Verdict::No, "not marked").with([Rule::NoGcsMark]),
    }
}

impl Check {
    /// Of a protection that only another processor has.
    pub fn of_other_machine(id: CheckId) -> Self {
        let owner = if id == CheckId::Cet { "x86" } else { "arm64" };
        met(id, Verdict::NotNeeded, &format!("only {owner} has it"))
    }
}

pub fn rpath(headers: &Headers) -> Check {
    let id = CheckId::Rpath;
    // Every program names its loader by a path, so only a bad one is news.
    let loader = headers.loader.iter().filter(|path| !is_safe(path));
    let paths = Vec::from_iter(headers.search_paths.iter().chain(loader).cloned());
    let finding = |path: &Vec<u8>| Rule::UnsafeRpath.about(format!("\"{}\"", escape(path)));
    let unsafe_paths = paths.iter().filter(|path| !is_safe(path));
    let findings: Vec<Finding> = unsafe_paths.map(finding).collect();
    let (verdict, summary) = match (findings.len(), paths.len()) {
        _ if headers.kind == Kind::Object => (Verdict::NotNeeded, LINKED_LATER.into()),
        (_, 0) => (Verdict::NotNeeded, "no search path of its own".into()),
        (0, all) => (
            Verdict::Yes,
            format!("{all} of {all} search paths are safe"),
        ),
        (bad, all) => (
            Verdict::No,
            format!("{bad} of {all} search paths are unsafe"),
        ),
    };
    met(id, verdict, &summary).with(findings)
}

/// By its spelling alone, since the file may be meant for another machine.
fn is_safe(path: &[u8]) -> bool {
    let path = Path::new(OsStr::from_bytes(path));
    let resolved = hauberk_host::files::normalized(path);
    let is_shared = SHARED_FOLDERS.iter().any(|it| resolved.starts_with(it));
    ORIGINS.iter().any(|origin| path.starts_with(origin)) || path.is_absolute() && !is_shared
}

#[cfg(test)]
mod tests {
    use super::is_safe;

    #[test]
    fn search_paths_are_judged_by_whole_components() {
        for path in ["/usr/lib", "/tmpfiles", "$ORIGIN", "${ORIGIN}/../lib"] {
            assert!(is_safe(path.as_bytes()), "{path}");
        }
        for path in [
            "",
            ".",
            "lib",
            "$LIB",
            "$ORIGINAL",
            "//tmp/x",
            "/usr/../tmp",
        ] {
            assert!(!is_safe(path.as_bytes()), "{path}");
        }
    }
}
