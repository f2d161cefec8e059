//! Whether each function that may be called through a pointer begins with a landing pad, as a file's
//! mark says. That is the verdict on `bti`, and a part of that on `cet`.

use super::Subject;
use crate::processor::Processor;
use crate::report::{Check, Evidence, Status, Verdict};
use crate::{CheckId, Rule};
use hauberk_elf::Image;
use hauberk_isa::Link;
use object::{Object, ObjectSymbol};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub fn judge<I: Processor>(
    subject: &Subject,
    id: CheckId,
    image: &Image,
    is_marked: bool,
) -> Check {
    let regions = subject.map.regions();
    let has_pad = |index: usize| {
        I::read(image, regions[index].code.clone())
            .next()
            .is_some_and(|it| it.is_pad_for_calls())
    };
    let taken = taken::<I>(subject, image);
    let mut check = subject.tally(id, Evidence::Code, |index, _| {
        let start = regions[index].code.start;
        match taken.contains(&start) && !image.is_marked_as_data(start) {
            false => Status::NotNeeded.into(),
            true if has_pad(index) => Status::Verified.into(),
            true => subject.lacking(index, Rule::NoLandingPad.at(start)),
        }
    });
    let having = check.count(&[Status::Verified]);
    let needing = check.total() - check.count(&[Status::NotNeeded]);
    let mark = if is_marked { "marked" } else { "not marked" };
    check.summary =
        format!("{mark}; landing pads in {having} of the {needing} functions that need one");
    match (is_marked, check.verdict) {
        (true, Verdict::NotNeeded) => check.verdict = Verdict::Yes,
        (true, _) => {}
        // Without the mark, the processor asks for no pad.
        (false, _) => {
            check.verdict = Verdict::No;
            // If only a few functions lack one, they show which object has cost the file its mark.
            if having <= needing / 2 {
                check.findings.clear();
            }
            check.findings.insert(0, Rule::NoBtiMark.into());
        }
    }
    check
}

/// The verdict on a file's `marks`, unless its `pads` show that one is false.
pub fn weigh(marks: Check, pads: Check) -> Check {
    match pads.count(&[Status::Missing]) {
        0 => marks,
        _ => Check {
            verdict: Verdict::Partial,
            ..pads
        }
        .with(marks.findings),
    }
}

/// The addresses that data holds, that code takes, or that other files may ask for.
fn taken<I: Processor>(subject: &Subject, image: &Image) -> FxHashSet<u64> {
    let code =
        (subject.map.regions().par_iter()).flat_map_iter(|it| I::read(image, it.code.clone()));
    let named = code
        .filter(|it| it.link() == Link::Address)
        .map(|it| it.target());
    let mut taken: FxHashSet<u64> = named.filter(|&it| image.is_code(it)).collect();
    taken.extend(image.code_pointers());
    let in_object = image
        .file()
        .symbols()
        .filter(|it| image.is_object() && it.is_global());
    let exports = image.file().dynamic_symbols().chain(in_object);
    taken.extend(
        exports
            .filter(|it| it.kind() == object::SymbolKind::Text)
            .map(|it| it.address()),
    );
    taken
}
