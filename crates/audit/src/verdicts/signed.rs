//! The verdict on `signed-calls`: each system call that the scan finds, held against the signer's list.

use super::Subject;
use crate::report::{Check, Evidence, Finding, Status, Verdict};
use crate::{CheckId, Kind, Rule};
use hauberk_elf::{Image, Machine};
use hauberk_sign::Site;
use std::collections::HashMap;

/// `signed` is `None` for a file that is not signed.
pub fn judge(subject: &Subject, image: &Image, signed: Option<&[Site]>) -> Check {
    let id = CheckId::SignedCalls;
    if subject.kind == Kind::Object {
        return Check::new(
            id,
            Evidence::Code,
            Verdict::NotNeeded,
            "the linked file is signed",
        );
    }
    let listed =
        HashMap::<_, _>::from_iter(signed.into_iter().flatten().map(|it| (it.address, it)));
    let mut check = Check::new(id, Evidence::Code, Verdict::NotNeeded, "");
    let (mut sites, mut covered, mut doubtful) = (0, 0, 0);
    // The runtime and the start-up code count too: a verifier spares nobody.
    for (index, traits) in subject.traits.iter().enumerate() {
        let legacy = traits
            .legacy_calls
            .iter()
            .map(|&at| (at, Some(Rule::LegacySite)));
        let each = traits.system_calls.iter().map(|&at| match listed.get(&at) {
            Some(site) if site.stub.is_some() => (at, site.is_open.then_some(Rule::OpenSite)),
            _ if signed.is_some() => (at, Some(Rule::UnsignedSite)),
            _ => (at, Some(Rule::UnsignedFile)),
        });
        let is_doubtful = traits.undecodable.is_some() && !subject.map.regions()[index].is_apart();
        let mut status = Status::NotNeeded;
        for (at, mut rule) in each.chain(legacy) {
            status = status.min(match rule {
                None | Some(Rule::OpenSite) => {
                    (sites, covered) = (sites + 1, covered + 1);
                    Status::Verified
                }
                // Data among the code may look like anything.
                _ if is_doubtful && !listed.contains_key(&at) => {
                    rule = Some(Rule::Undecodable);
                    doubtful += 1;
                    Status::Undecided
                }
                _ => {
                    sites += 1;
                    Status::Missing
                }
            });
            check.findings.extend(rule.map(|rule| Finding {
                function: Some(index),
                address: Some(at),
                ..rule.into()
            }));
        }
        check.statuses.push(status);
    }
    check.findings.sort_by_key(|finding| finding.rule.level());
    check.counts = [("sites", sites), ("signed", covered)].into();
    check.verdict = match (covered, sites - covered) {
        (0, 1..) => Verdict::No,
        (_, 1..) => Verdict::Partial,
        _ if doubtful > 0 => Verdict::Unknown,
        (0, 0) => Verdict::NotNeeded,
        _ => Verdict::Yes,
    };
    check.summary = match sites {
        0 if doubtful > 0 => "only what may be data looks like a system call".into(),
        0 => "makes no system call of its own".into(),
        _ => format!("{covered} of {sites} sites are signed"),
    };
    if image.machine() != Machine::X86_64 && !check.verdict.is_met() {
        check.findings = vec![Rule::NotSignable.into()];
    }
    if signed.is_some() {
        (check.notes).push("`hauberk verify` holds the tags against the key".into());
    }
    check
}
