//! The verdict on `fortify`, from the records, or else from what each function calls.

use super::{Outcome, Subject, rust};
use crate::fortify::imports_any;
use crate::report::{Check, Evidence, Kind, Status, Verdict};
use crate::{CheckId, Rule};
use hauberk_elf::{Image, Record};

pub fn judge(subject: &Subject, image: &Image) -> Check {
    let is_for_musl = |(_, record): (usize, &Record)| record.has_no_fortify;
    if subject.musl.is_some() || image.is_object() && subject.records().any(is_for_musl) {
        let summary = "its C library, musl, has no checked functions to call";
        return Check::new(
            CheckId::Fortify,
            Evidence::Code,
            Verdict::NotNeeded,
            summary,
        );
    }
    let regions = subject.map.regions();
    let is_rust = &subject.is_rust;
    let others = (0..regions.len()).filter(|&it| regions[it].record().is_none() && !is_rust[it]);
    let calls = others.clone().map(|index| &subject.traits[index].library);
    // Where all else shows that it was on, a plain call is one whose buffer has no known size.
    let seems_on = calls.clone().any(|calls| calls.has_checked)
        && calls.clone().all(|calls| calls.missed.is_none());
    let is_blind = !subject.has_section_headers || holds_library(subject);
    let levels = subject.records().map(|(_, record)| record.fortify_level);
    let lowest = levels.filter(|&level| level > 0).min();
    let evidence = match subject.records().next() {
        Some(_) => Evidence::Record,
        None => Evidence::Code,
    };
    let mut check = subject.tally(CheckId::Fortify, evidence, |index, record| {
        let calls = &subject.traits[index].library;
        let has_any = calls.missed.is_some() || calls.unclear.is_some();
        match (record, calls.missed, calls.unclear) {
            (None, ..) if is_rust[index] => Status::NotNeeded.into(),
            (Some(record), ..) if record.is_assembly() => Status::NotNeeded.into(),
            (Some(record), ..) if record.fortify_level == 0 => Status::Off.into(),
            (None, Some((at, _)), _) => Outcome::lacking(Rule::Unfortified.at(at)),
            _ if calls.has_checked => Status::Verified.into(),
            (Some(_), ..) if has_any || is_blind => Status::Recorded.into(),
            (None, _, Some(at)) if !seems_on => Outcome::lacking(Rule::FortifyUnclear.at(at)),
            _ => Status::NotNeeded.into(),
        }
    });
    for finding in (check.findings.iter_mut()).filter(|it| it.rule == Rule::Unfortified) {
        let missed = finding
            .function
            .and_then(|index| subject.traits[index].library.missed);
        finding.detail = missed.map(|(_, name)| name.into());
    }
    rust::note(&mut check, is_rust);
    let has_other_code = others.clone().any(|index| !regions[index].is_apart());
    // As when a call goes through a register. Rust's own calls explain the imports too.
    let has_unseen_calls =
        check.verdict == Verdict::NotNeeded && !is_rust.contains(&true) && imports_any(image);
    if (is_blind || has_unseen_calls) && has_other_code && check.verdict.is_met() {
        check.verdict = Verdict::Unknown;
        check.findings.push(Rule::FortifyUnclear.into());
    }
    let checked = check.count(&[Status::Verified]);
    let missed = check.count(&[Status::Missing]);
    check.summary = match (check.verdict, lowest) {
        (Verdict::NotNeeded, _) => "no call that it would check".into(),
        (Verdict::Unknown, _) if is_blind => {
            "calls of the C library cannot be told from others".into()
        }
        (Verdict::Unknown, _) if has_unseen_calls || lowest.is_none() => {
            "no call shows whether it was on".into()
        }
        (_, Some(lowest)) if missed == 0 => format!("{}; lowest level {lowest}", check.spread()),
        _ if check.count(&[Status::Off]) > 0 => check.spread(),
        _ => format!(
            "{checked} functions make checked calls; {missed} make calls that it would have checked"
        ),
    };
    check
}

/// Then calls of the library are local, and most have no name.
fn holds_library(subject: &Subject) -> bool {
    subject.kind == Kind::StaticProgram
        || subject
            .map
            .names()
            .any(|(_, name)| name == crate::libc::START_UP)
}
