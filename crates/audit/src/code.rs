//! Reads the code of one file, and gives the verdicts that rest on it.

use crate::canary::Guards;
use crate::map::{CodeMap, Region};
use crate::musl::{Musl, always_crashes};
use crate::parts::find_wholes;
use crate::pointers::Routines;
use crate::processor::Processor;
use crate::prove::Prover;
use crate::report::{Check, Function, Kind, Status};
use crate::scan::{Traits, scan};
use crate::surroundings::Surroundings;
use crate::switches::Switches;
use crate::verdicts::{self, Outcome, Subject};
use crate::{CheckId, Checks, Rule, toolchain};
use anyhow::Result;
use hauberk_code::Unwind;
use hauberk_elf::{Headers, Image, Machine, Method, Protection, Record, RuntimeNote};
use hauberk_sign::Site;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// `signed` has the sites of a signed file, of which `image` is the unsigned form.
pub fn audit(
    kind: Kind,
    image: &Image,
    headers: &Headers,
    signed: Option<&[Site]>,
    wanted: Checks,
) -> Result<(Vec<Check>, Vec<Function>)> {
    match image.machine() {
        Machine::X86_64 => {
            audit_as::<hauberk_isa::Instruction>(kind, image, headers, signed, wanted)
        }
        Machine::Aarch64 => {
            audit_as::<hauberk_isa::aarch64::Instruction>(kind, image, headers, signed, wanted)
        }
    }
}

fn audit_as<I: Processor>(
    kind: Kind,
    image: &Image,
    headers: &Headers,
    signed: Option<&[Site]>,
    wanted: Checks,
) -> Result<(Vec<Check>, Vec<Function>)> {
    let note = RuntimeNote::read(image)?;
    let note = note.as_ref();
    let mut copy = Vec::new();
    let unwind = Unwind::read_with(image, &mut copy)?;
    let map = CodeMap::build::<I>(image, &unwind, note)?;
    let has_pointers = |it: &Region| it.record().is_some_and(|it| it.has(Protection::Pointers));
    let is_outdated = note.is_some_and(|note| note.is_outdated());
    let proves_pointers = wanted.contains(CheckId::Pointers)
        && map.regions().iter().any(has_pointers)
        && !is_outdated;
    let routines = proves_pointers.then(|| Routines::find::<I>(image, &map, note));
    let guard_word = I::Guards::find_word(image, &map);
    let mut traits = scan::<I>(image, &map, &unwind, routines.as_ref(), &guard_word);
    let mut wholes = find_wholes(&map, &unwind, &traits);

    let musl = Musl::of::<I>(image, headers, &map);
    if musl.is_some() {
        for (region, traits) in map.regions().iter().zip(&mut traits) {
            traits.returns &= !(traits.halts && always_crashes::<I>(image, &region.code));
        }
    }
    let switches = Switches::find::<I>(image, &map, musl.as_ref());

    // A file that claims nothing is read only once.
    let claims =
        |(region, traits): (&Region, &Traits)| region.record().is_some() || traits.reads_guard;
    let prover = (map.regions().iter().zip(&traits).any(claims)).then(|| {
        Prover::<I>::new(Surroundings::new::<I>(
            image, &map, &unwind, note, &traits, guard_word, &switches,
        ))
    });
    // Only the proof of `returns` finds every part, so the other verdicts need it too.
    let returns = prover
        .as_ref()
        .map(|it| prove_returns(it, &map, &mut wholes));
    for (&part, &whole) in &wholes {
        let part = std::mem::take(&mut traits[part]);
        traits[whole].absorb(part);
    }
    let subject = Subject {
        kind,
        map: &map,
        wholes,
        traits,
        musl,
        switches: &switches,
        is_rust: verdicts::rust::functions(&map),
        has_section_headers: image.has_section_headers() || image.is_object(),
    };
    let guards = match wanted.contains(CheckId::Canary) || wanted.contains(CheckId::Cookies) {
        true => prove_guards(prover.as_ref(), &subject),
        false => Vec::new(),
    };
    let own_code = subject
        .has_foreign_library()
        .then(|| toolchain::own_code::<I>(image, &map));
    let own_code = own_code.flatten().map_or(Vec::new(), Vec::from);

    let recorded = |id, protection| verdicts::recorded::judge(&subject, id, protection);
    let judge = |id| match id {
        CheckId::Returns => {
            let outcomes = returns.as_deref().unwrap_or_default();
            Some(verdicts::returns::judge(&subject, outcomes, is_outdated))
        }
        CheckId::Guards => Some(verdicts::linked_guards::judge(&subject, image, note)),
        CheckId::Pointers => {
            let outcomes = (prover.as_ref().zip(routines.as_ref()))
                .map(|(prover, routines)| prove_pointers(prover, routines, &subject));
            Some(verdicts::pointers::judge(&subject, outcomes.as_deref()))
        }
        CheckId::Jitter => Some(recorded(id, Protection::Jitter)),
        CheckId::Zero => Some(recorded(id, Protection::Zero)),
        CheckId::Diversify => Some(recorded(id, Protection::Diversify)),
        CheckId::Cookies => Some(verdicts::guards::cookies(&subject, &guards)),
        CheckId::SignedCalls => Some(verdicts::signed::judge(&subject, image, signed)),
        CheckId::Canary => {
            let early = (subject.musl.as_ref()).map(|it| it.before_canary::<I>(image, &map));
            Some(verdicts::guards::canary(
                &subject,
                &guards,
                &own_code,
                &early.unwrap_or_default(),
            ))
        }
        CheckId::StackClash => Some(verdicts::stack_clash::judge(&subject)),
        CheckId::PacRet => Some(verdicts::signed_returns::judge(&subject)),
        CheckId::Cet if !headers.branch_tracking => None,
        CheckId::Cet | CheckId::Bti => Some(verdicts::landing_pads::judge::<I>(
            &subject,
            id,
            image,
            headers.branch_tracking,
        )),
        CheckId::Fortify => Some(verdicts::fortify::judge(&subject, image)),
        _ => None,
    };
    Ok((
        wanted.iter().filter_map(judge).collect(),
        subject.functions(),
    ))
}

/// One outcome for each region. The further parts that the proofs find go into `wholes`.
fn prove_returns<I: Processor>(
    prover: &Prover<I>,
    map: &CodeMap,
    wholes: &mut BTreeMap<usize, usize>,
) -> Vec<Outcome> {
    let is_unprotected_assembly = |it: &Record| it.is_assembly() && !it.has(Protection::Returns);
    let prove = |region: &Region| match region.record() {
        None => (Status::NoRecord.into(), Vec::new()),
        Some(record) if record.method == Method::Off || is_unprotected_assembly(record) => {
            (Status::Off.into(), prover.evident_parts(record))
        }
        Some(record) if record.method.is_exempt() => {
            (Status::Exempt.into(), prover.evident_parts(record))
        }
        Some(record) => {
            let proof = prover.prove(record);
            (Outcome::of_proof(proof.recovers), proof.further_parts)
        }
    };
    let (outcomes, parts): (Vec<Outcome>, Vec<_>) = map.regions().par_iter().map(prove).unzip();
    for (whole, parts) in parts.iter().enumerate() {
        for part in parts.iter().filter_map(|part| map.index_at(part.start)) {
            // A branch says more than data that only looks like a table.
            let known = wholes.entry(part).or_insert(whole);
            if map.regions()[*known].record().is_none() {
                *known = whole;
            }
        }
    }
    // What was taken for a function with parts may now be a part itself.
    let outer = wholes.clone();
    wholes
        .values_mut()
        .for_each(|whole| *whole = *outer.get(whole).unwrap_or(whole));
    outcomes
}

/// One outcome for each region.
fn prove_pointers<I: Processor>(
    prover: &Prover<I>,
    routines: &Routines,
    subject: &Subject,
) -> Vec<Outcome> {
    let parts = further_parts(subject);
    let prove = |(index, region): (usize, &Region)| match region.record() {
        None => Status::NoRecord.into(),
        Some(record) if !record.has(Protection::Pointers) => Status::Off.into(),
        Some(record) => {
            let parts = parts.get(&index).map_or(&[][..], Vec::as_slice);
            let is_anothers = |address| {
                let whole = (subject.map.index_at(address)).and_then(|it| subject.wholes.get(&it));
                whole.is_some_and(|&whole| whole != index)
            };
            let proof = match subject.traits[index].pointers.needs_proof {
                true => prover.prove_pointers(routines, record, parts, &is_anothers),
                false => Ok(false),
            };
            Outcome::of_proof(
                proof.map(|recovers| recovers || record.recovers(Protection::Pointers)),
            )
        }
    };
    let regions = subject.map.regions().par_iter();
    regions.enumerate().map(prove).collect()
}

/// By the function that they belong to.
fn further_parts(subject: &Subject) -> BTreeMap<usize, Vec<Range<u64>>> {
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for (&part, &whole) in &subject.wholes {
        let code = subject.map.regions()[part].code.clone();
        parts.entry(whole).or_default().push(code);
    }
    parts
}

fn prove_guards<I: Processor>(
    prover: Option<&Prover<I>>,
    subject: &Subject,
) -> Vec<Option<Outcome>> {
    let regions = subject.map.regions();
    let parts = further_parts(subject);
    let prove = |(index, region): (usize, &Region)| {
        let traits = &subject.traits[index];
        let parts = parts.get(&index).map_or(&[][..], Vec::as_slice);
        let reports = || {
            traits.library.reports_canary
                || traits.calls.iter().any(|&to| subject.map.is_in_annex(to))
        };
        match region.record() {
            Some(record) if !record.canary => None,
            // Options can move the guard word.
            Some(_) if !traits.reads_guard && reports() => Some(Status::Recorded.into()),
            None if region.is_apart() || traits.is_in_frame => None,
            None if !traits.reads_guard => (traits.library.reports_canary && traits.has_way_out())
                .then(|| Outcome::lacking(Rule::OtherGuard.at(region.code.start))),
            _ => Some(Outcome::of_proof(prover?.prove_guard(region, parts))),
        }
    };
    regions.par_iter().enumerate().map(prove).collect()
}
