//! What the mappings of a process on arm64 tell: the form of its key (`docs/arm64-formats.md`), and
//! whether it has a guarded control stack.

use crate::system_check;
use hauberk_audit::{Check, CheckId, Evidence, Rule, Verdict};
use hauberk_elf::abi::aarch64::PACGA_SUFFIX;
use hauberk_elf::abi::{KEY_PAGE_PREFIX, KEY_PAGE_VERSION};
use hauberk_host::maps::Mapping;
use std::path::Path;

pub fn is_pacga_page(page: &Mapping) -> bool {
    let name = format!("/memfd:{KEY_PAGE_PREFIX}{KEY_PAGE_VERSION}{PACGA_SUFFIX} (deleted)");
    page.name.as_os_str() == name.as_str()
}

/// `has_execute_only` is asked of the machine: most processors let a program read what it may execute.
pub fn judge_key(id: CheckId, pages: &[&Mapping], has_execute_only: impl Fn() -> bool) -> Check {
    let mut with_key = pages.iter().filter(|page| !is_pacga_page(page)).peekable();
    let (verdict, summary) = match with_key.peek() {
        _ if pages.is_empty() => {
            return Check::of_rule(id, Evidence::System, Verdict::No, Rule::NoKeyPage);
        }
        None => (
            Verdict::Yes,
            "tags come from pacga, so the key is in no memory".into(),
        ),
        Some(page)
            if page.is_readable && !page.name.to_string_lossy().contains(KEY_PAGE_PREFIX) =>
        {
            (
                Verdict::Unknown,
                "without memfd_create, the mappings do not show the form of the key".into(),
            )
        }
        Some(_) if pages.iter().all(|page| !page.is_readable) && has_execute_only() => (
            Verdict::Yes,
            format!(
                "tags come from AES; {0} of {0} key pages are execute-only",
                pages.len()
            ),
        ),
        Some(_) => {
            let summary = "tags come from AES, and a key page can be read";
            return system_check(id, Verdict::No, summary).with([Rule::ReadableKey]);
        }
    };
    system_check(id, verdict, &summary)
}

/// `folder` is the process's in `/proc`.
pub fn has_shadow_stack(folder: &Path) -> bool {
    let details = std::fs::read(folder.join("smaps")).unwrap_or_default();
    let details = String::from_utf8_lossy(&details);
    let mut flags = details
        .lines()
        .filter_map(|line| line.strip_prefix("VmFlags:"));
    flags.any(|all| all.split(' ').any(|flag| flag == "ss"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_form_of_the_key_is_told_from_its_mapping() {
        for (rights, name, has_execute_only, verdict) in [
            (
                "r-xs",
                "/memfd:hauberk-key-2-pacga (deleted)",
                false,
                Verdict::Yes,
            ),
            ("--xs", "/memfd:hauberk-key-2 (deleted)", true, Verdict::Yes),
            ("--xs", "/memfd:hauberk-key-2 (deleted)", false, Verdict::No),
            ("r-xs", "/memfd:hauberk-key-2 (deleted)", true, Verdict::No),
            ("r-xs", "/dev/zero (deleted)", true, Verdict::Unknown),
        ] {
            let line = format!("10000-20000 {rights} 00000000 00:01 7 {name}");
            let page = Mapping::parse(line.as_bytes()).unwrap();
            let check = judge_key(CheckId::SecretKey, &[&page], || has_execute_only);
            assert_eq!(check.verdict, verdict, "{line}");
        }
    }
}
