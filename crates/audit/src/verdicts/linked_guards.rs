//! The verdict on `guards`: which of them a file has, and whether calls reach them.

use super::Subject;
use crate::report::{Check, Evidence, Finding, Verdict};
use crate::{CheckId, Kind, Rule};
use hauberk_elf::{Annex, Guard, Image, Linkage, RuntimeNote, abi, find_note};
use object::{Object, ObjectSymbol};

pub fn judge(subject: &Subject, image: &Image, note: Option<&RuntimeNote>) -> Check {
    let check = |verdict, summary| Check::new(CheckId::Guards, Evidence::Headers, verdict, summary);
    let annexes = subject.map.annexes();
    let annex_of = |guard: &Guard| annexes.iter().find(|it| it.name == guard.name.as_bytes());
    let linkage = Linkage::read(image);
    let imports = |name: &&str| {
        (linkage.symbols.iter()).any(|it| !it.is_defined && it.name == name.as_bytes())
    };
    let for_libc = |guard: Guard| match subject.musl {
        Some(_) => guard.for_musl(),
        None => Some(guard),
    };
    let jumps = for_libc(Guard::LONGJMP).is_some_and(|it| it.functions.iter().any(imports));
    let expected = match (subject.kind, note) {
        (Kind::Object, _) => return check(Verdict::NotNeeded, "the link decides it"),
        (_, None) => return check(Verdict::No, "it has none").with([Rule::Absent]),
        (_, Some(note)) if note.is_outdated() => {
            return check(Verdict::Unknown, Rule::Rebuild.cause()).with([Rule::Rebuild]);
        }
        (Kind::SharedObject, _) if !jumps => {
            let summary = "a library can guard only its own jumps, and it makes none";
            return check(Verdict::NotNeeded, summary);
        }
        (Kind::SharedObject, _) => &[Guard::LONGJMP][..],
        _ => &Guard::ALL,
    };

    let expected = Vec::from_iter(expected.iter().copied().filter_map(for_libc));

    let (mut active, mut findings) = (Vec::new(), Vec::new());
    for guard in &expected {
        let Some(annex) = annex_of(guard) else {
            findings.push(Rule::GuardLeftOut.about(guard.name.into()));
            continue;
        };
        // Elsewhere the linker has sent the calls to the guard.
        if subject.kind == Kind::Program {
            if !(guard.functions.iter()).all(|name| is_exported(&linkage, name)) {
                findings.push(Rule::GuardHidden.about(guard.name.into()));
                continue;
            }
            findings.extend(replaced(image, guard, annex));
        }
        active.push(guard.name);
    }
    let recovers = find_note(image.file().data(), abi::NOTE_TYPE_GUARDS_RECOVER).is_some();
    findings.extend(recovers.then(|| Rule::Recover.into()));
    findings.sort_by_key(|finding| finding.rule.level());

    let mut summary = format!("{} of {} are active", active.len(), expected.len());
    if !active.is_empty() {
        summary = format!("{summary}: {}", active.join(", "));
    }
    let verdict = match active.len() {
        0 => Verdict::No,
        count if count < expected.len() || recovers => Verdict::Partial,
        _ => Verdict::Yes,
    };
    let mut check = check(verdict, &summary).with(findings);
    check.counts = active.iter().map(|&name| (name, 1)).collect();
    if recovers {
        (check.notes).push("the guards of signals and jumps only report a violation".into());
    }
    if active.contains(&Guard::SIGNAL_STACKS.name) {
        let note = "signal-stacks also depends on the machine; `hauberk doctor` tells";
        check.notes.push(note.into());
    }
    check
}

fn is_exported(linkage: &Linkage, name: &str) -> bool {
    (linkage.symbols.iter()).any(|it| it.is_exported && it.name == name.as_bytes())
}

/// The guard's functions that the program defines itself.
fn replaced(image: &Image, guard: &Guard, annex: &Annex) -> impl Iterator<Item = Finding> {
    (image.file().dynamic_symbols())
        .filter(|symbol| symbol.is_definition() && !annex.code.contains(&symbol.address()))
        .filter_map(|symbol| symbol.name().ok())
        .filter(|name| guard.functions.contains(name))
        .map(|name| Rule::GuardReplaced.about(name.into()))
}
