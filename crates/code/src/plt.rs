//! What a call or jump reaches, seen through the PLT, the GOT and a linker's veneers.

use crate::{Code, aarch64, x86_64};
use hauberk_elf::{Image, Import, Machine, Section};
use hauberk_isa::aarch64::Instruction as Arm;
use hauberk_isa::{Decoded, Instruction};

/// No entry has more instructions.
const LONGEST_ENTRY: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee<'data> {
    Local(u64),
    Import(&'data [u8]),
    Unknown,
}

/// What a call or jump names, on any processor.
#[derive(Clone, Copy)]
pub struct Branch {
    pub target: Option<u64>,
    /// The memory that holds its target.
    pub slot: Option<u64>,
}

impl<I: Decoded> From<&I> for Branch {
    #[inline]
    fn from(branch: &I) -> Self {
        Self {
            target: branch.direct_target(),
            slot: branch.operand_target(),
        }
    }
}

pub fn callee<'data>(image: &Image<'data>, branch: impl Into<Branch>) -> Callee<'data> {
    let branch = past_veneer(image, branch.into());
    match slot(image, branch).and_then(|slot| image.import_at(slot)) {
        Some(Import { definition, name }) => definition.map_or(Callee::Import(name), Callee::Local),
        None => branch.target.map_or(Callee::Unknown, Callee::Local),
    }
}

/// The slot through which a call or jump goes.
pub fn slot_of(image: &Image, branch: impl Into<Branch>) -> Option<u64> {
    slot(image, past_veneer(image, branch.into()))
}

fn past_veneer(image: &Image, mut branch: Branch) -> Branch {
    if image.machine() == Machine::Aarch64 && !image.is_object() {
        branch.target = branch.target.map(|it| aarch64::past_veneer(image, it));
    }
    branch
}

fn slot(image: &Image, branch: Branch) -> Option<u64> {
    match branch.target {
        None => branch.slot,
        // In an object, a symbol's slot stands for its code too.
        target if image.is_object() => target,
        Some(entry) => slot_of_entry(image, entry),
    }
}

/// Each address in the PLT that a call may name, with the slot that it then goes through.
pub fn plt_entries(image: &Image) -> impl Iterator<Item = (u64, u64)> {
    fn starts<I: Code>(image: &Image, plt: &Section) -> Vec<u64> {
        I::read(image, plt.range()).map(|it| it.address()).collect()
    }
    let sections = image.sections().iter().filter(is_plt);
    let places = sections.flat_map(|plt| match image.machine() {
        Machine::X86_64 => starts::<Instruction>(image, plt),
        Machine::Aarch64 => starts::<Arm>(image, plt),
    });
    places.filter_map(|entry| Some((entry, slot_of_entry(image, entry)?)))
}

fn is_plt(section: &&Section) -> bool {
    section.executable && section.name.starts_with(b".plt")
}

fn slot_of_entry(image: &Image, entry: u64) -> Option<u64> {
    let plt = image.section_at(entry).filter(is_plt)?;
    let code = entry..plt.range().end;
    match image.machine() {
        Machine::X86_64 => {
            x86_64::slot_of_entry(Instruction::read(image, code).take(LONGEST_ENTRY))
        }
        Machine::Aarch64 => aarch64::slot_of_entry(Arm::read(image, code).take(LONGEST_ENTRY)),
    }
}
