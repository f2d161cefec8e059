//! Tells which protections a linked file has, function by function.
//!
//! `map` divides the code among its owners, `x86` proves each function's record against its
//! instructions, and `returns`, `pointers` and `baseline` give the verdicts. Nothing here is shared
//! with the compiler: the two agree only through `docs/formats.md`.

mod baseline;
mod finding;
mod map;
mod pointers;
mod quiet;
mod report;
mod require;
mod returns;
mod x86;

pub use finding::{Fault, Finding};
pub use hauberk_elf::escape;
pub use report::{
    Baseline, Evidence, Function, Identity, Part, Pointers, Report, Returns, Status, Verdict,
};
pub use require::Requirement;

use anyhow::{Result, ensure};
use hauberk_elf::{Headers, Image, Protection, RuntimeNote, Unwind};
use map::CodeMap;

pub fn audit(data: &[u8]) -> Result<Report> {
    let image = Image::parse(data)?;
    ensure!(
        !image.sections().is_empty(),
        "it has no section headers, so its functions cannot be found; use a plain `strip`"
    );
    let headers = Headers::read(&image)?;
    let note = RuntimeNote::read(&image)?;
    let unwind = Unwind::read(&image)?;
    let map = CodeMap::build(&image, &unwind, note.as_ref())?;

    let prover = || x86::Prover::new(&image, &headers, &map, &unwind, note.as_ref());
    let returns = returns::audit(&map, headers.is_static, prover);
    let unrecorded = returns.counts.get(&Status::NoRecord).copied().unwrap_or(0);
    Ok(Report {
        kind: report::describe_kind(headers.kind, headers.is_static),
        baseline: baseline::audit(&headers, &map, unrecorded),
        pointers: pointers::audit(&map, &returns),
        jitter: baseline::Records::new(&map, unrecorded)
            .part(require::JITTER, |record| record.has(Protection::Jitter)),
        zero: baseline::Records::new(&map, unrecorded)
            .part(require::ZERO, |record| record.has(Protection::Zero)),
        cookies: baseline::Records::new(&map, unrecorded).cookies(),
        diversify: baseline::Records::new(&map, unrecorded).part(require::DIVERSIFY, |record| {
            record.has(Protection::Diversify)
        }),
        returns,
    })
}
