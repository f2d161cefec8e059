//! What the audit knows of musl.

use crate::map::CodeMap;
use crate::processor::Processor;
use anyhow::Result;
use hauberk_code::{Listing, taken_address};
use hauberk_elf::{Annex, Headers, Image, Kind, Linkage, Machine};
use hauberk_isa::{Flow, Link};
use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;
use std::ops::Range;

/// The loader's last stage, which it finds among its own dynamic symbols.
const LAST_STAGE: &[u8] = b"__dls3";
/// How the names of its loader start, and of the library that is the same file.
const NAMES: [&[u8]; 2] = [b"ld-musl-", b"libc.musl-"];
/// Its name in most builds. Android's libc has the same.
const PLAIN_NAME: &[u8] = b"libc.so";
const ANDROID_NOTE: &str = ".note.android.ident";

/// The name in the note of our constructor that makes a static program's data read-only.
const RELRO_ANNEX: &[u8] = b"relro";

/// Whether a static program starts in musl, which never applies RELRO, and lacks our code for that.
pub fn ignores_relro(image: &Image) -> Result<bool> {
    let first = match image.machine() {
        Machine::X86_64 => hauberk_isa::Instruction::after_bare_entry(image),
        Machine::Aarch64 => hauberk_isa::aarch64::Instruction::after_bare_entry(image),
    };
    Ok(first.is_some() && !(Annex::read_all(image)?.iter()).any(|it| it.name == RELRO_ANNEX))
}

/// Whether each path through `code` ends in a trap. musl's report of a changed canary has a return
/// after its trap, which only a kernel could reach.
pub fn always_crashes<I: Processor>(image: &Image, code: &Range<u64>) -> bool {
    let steps = Listing(Vec::from_iter(I::read(image, code.clone())));
    let (mut pending, mut seen) = (vec![code.start], BTreeSet::new());
    while let Some(address) = pending.pop() {
        match steps.index_of(address).map(|index| &steps[index]) {
            Some(it) if matches!(it.flow(), Flow::Return | Flow::IndirectJump) => return false,
            Some(it) => pending.extend(it.successors().filter(|&to| seen.insert(to))),
            None => return false,
        }
    }
    true
}

/// Of a file that holds musl, or was linked against it.
pub struct Musl {
    /// The function in C that musl's entry calls, if the file starts there.
    pub first: Option<u64>,
    /// In the loader, the function that enters the program.
    pub last_stage: Option<u64>,
    /// Whether the library itself is in the file.
    pub is_inside: bool,
    /// Whether Hauberk compiled what the file holds of it.
    pub is_hardened: bool,
}

impl Musl {
    pub fn of<I: Processor>(image: &Image, headers: &Headers, map: &CodeMap) -> Option<Self> {
        let first = I::after_bare_entry(image).filter(|_| !image.is_object());
        let is_musl = |path: &&[u8]| {
            let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
            NAMES.iter().any(|it| name.starts_with(it))
                || name == PLAIN_NAME && image.section_named(ANDROID_NOTE).is_none()
        };
        if first.is_none() && !Linkage::read(image).needed.iter().any(is_musl) {
            return None;
        }
        let last_stage = (image.file().dynamic_symbols())
            .take_while(|_| first.is_some() && headers.kind == Kind::SharedObject)
            .find(|it| it.is_definition() && it.name_bytes() == Ok(LAST_STAGE))
            .map(|it| it.address());
        let has_record = |at| map.region_at(at).is_some_and(|it| it.record().is_some());
        Some(Self {
            first,
            last_stage,
            is_inside: headers.is_static || last_stage.is_some(),
            is_hardened: first.is_some_and(has_record),
        })
    }

    /// A line for the report, if the library is in the file.
    pub fn note(&self) -> Option<&'static str> {
        self.is_inside.then_some(match self.is_hardened {
            true => "the C library is a hardened musl, and is counted in",
            false => "the C library is a stock musl; `hauberk sysroot` builds a hardened one",
        })
    }

    /// The starts of the functions that hardened musl builds without a canary, since they run before
    /// the secret is set. In the loader those are all that lack one. In a program, the entry must
    /// reach them through such functions alone, which it never does for the program's own.
    pub fn before_canary<I: Processor>(&self, image: &Image, map: &CodeMap) -> BTreeSet<u64> {
        let lacking = |at: u64| {
            let record = map.region_at(at)?.record()?;
            (record.code.start == at && !record.stack_protector).then(|| record.code.clone())
        };
        let mut pending = match self.last_stage {
            _ if !self.is_hardened => Vec::new(),
            Some(_) => Vec::from_iter(map.regions().iter().map(|it| it.code.start)),
            None => Vec::from_iter(self.first),
        };
        let mut found = BTreeSet::new();
        while let Some(start) = pending.pop() {
            let Some(code) = lacking(start).filter(|_| found.insert(start)) else {
                continue;
            };
            let steps = Vec::from_iter(I::read(image, code));
            pending.extend(steps.iter().filter_map(I::direct_target));
            // One stage may reach the next through a pointer. That of `main` is only passed on.
            let is_indirect = |it: &I| {
                it.link() == Link::None && (it.is_call() || it.flow() == Flow::IndirectJump)
            };
            if steps.iter().any(is_indirect) {
                pending.extend(steps.iter().filter_map(|it| taken_address(image, it)));
            }
        }
        found
    }
}
