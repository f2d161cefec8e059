//! Follows the addresses that code builds in registers, and tells each instruction what it names.

use hauberk_elf::Image;
use hauberk_isa::aarch64::{
    FP, Instruction, Memory, Operation, Operator, Register, SP, Term, each, x,
};
use hauberk_isa::{Decoded, Link};

const PAGE: u64 = 4096;
const WORD: u8 = size_of::<u64>() as u8;

/// The address that a load from `slot` gives, if that is a constant. Another module's symbol has none
/// yet, and is given that of its slot's second byte.
pub fn address_in_slot(image: &Image, slot: u64) -> Option<u64> {
    match image.import_at(slot) {
        _ if !image.wants_relro(slot) && !image.is_read_only(slot, WORD.into()) => None,
        Some(import) => Some(import.definition.unwrap_or(slot.wrapping_add(1))),
        None => image.pointer_at(slot),
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Known {
    #[default]
    Nothing,
    Page(u64),
    /// With the instruction that has completed it.
    Address(u64, u64),
    /// What `movz` and `movk` have made so far.
    Number(u64),
    /// The word at an address, with the instruction that has loaded it.
    Loaded(u64, u64),
    AtMost(u64),
    /// A number from a table, which has at most so many.
    Entry {
        table: u64,
        size: u8,
        is_signed: bool,
        count: Option<u32>,
    },
}

#[derive(Clone, Default)]
pub struct Addresses {
    registers: [Known; SP.index()],
    /// The addresses that lie in the frame, by their base and offset.
    spilled: Vec<(Register, i64, Known)>,
    /// The last place at which other paths may have joined this one.
    pub joined: u64,
}

impl Addresses {
    pub fn get(&self, register: Register) -> Known {
        self.registers
            .get(register.index())
            .copied()
            .unwrap_or_default()
    }

    pub fn set(&mut self, register: Register, value: Known) {
        if let Some(known) = self.registers.get_mut(register.index()) {
            *known = value;
        }
    }

    pub fn forget_bounds(&mut self) {
        for known in &mut self.registers {
            match known {
                Known::AtMost(_) => *known = Known::Nothing,
                Known::Entry { count, .. } => *count = None,
                _ => {}
            }
        }
    }

    pub fn address(&self, image: &Image, register: Register) -> Option<u64> {
        match self.get(register) {
            Known::Page(address) | Known::Address(address, _) => Some(address),
            Known::Number(address) if image.is_fixed() => Some(address),
            Known::Loaded(slot, _) => address_in_slot(image, slot),
            _ => None,
        }
    }

    /// The instruction that has completed the address in `register`.
    pub fn maker(&self, register: Register) -> Option<u64> {
        match self.get(register) {
            Known::Address(_, maker) => Some(maker),
            _ => None,
        }
    }

    /// The address of an access that names a global: in a page, or at the start of an object.
    fn place(&self, image: &Image, memory: Memory) -> Option<u64> {
        match (self.get(memory.base), memory.offset) {
            (Known::Page(page), Term::Constant(offset)) => Some(page.wrapping_add_signed(offset)),
            (_, Term::Constant(0)) => self.address(image, memory.base),
            _ => None,
        }
    }

    /// Takes in `step`, and fills in what it names.
    pub fn step(&mut self, image: &Image, step: &mut Instruction) {
        let (here, operation) = (step.address, step.operation);
        *step = Instruction::new(operation, here);
        let mut results = [None; 2];
        match operation {
            Operation::Page { to, address } => results[0] = Some((to, Known::Page(address))),
            // GNU's linker turns some `adrp` into these.
            Operation::Locate { to, address } if address % PAGE == 0 => {
                results[0] = Some((to, Known::Page(address)))
            }
            Operation::Locate { to, address } => {
                results[0] = Some((to, Known::Address(address, here)))
            }
            Operation::Set { to, value } => results[0] = Some((to, Known::Number(value))),
            Operation::Insert {
                to,
                shift,
                bits,
                is_wide: true,
            } => {
                if let Known::Number(number) = self.get(to) {
                    let number =
                        number & !(u64::from(u16::MAX) << shift) | u64::from(bits) << shift;
                    if image.is_fixed() && image.section_at(number).is_some() {
                        step.named = (Link::Address, number);
                    }
                    results[0] = Some((to, Known::Number(number)));
                }
            }
            Operation::Copy { to, from, is_wide } => match self.get(from) {
                // It may be an `add` of the offset 0.
                Known::Page(page) if to == from => {
                    step.named = (Link::Address, page);
                    results[0] = Some((to, Known::Page(page)));
                }
                known @ Known::AtMost(_) => results[0] = Some((to, known)),
                known => results[0] = is_wide.then_some((to, known)),
            },
            Operation::Compute {
                how: Operator::Add,
                to,
                left,
                right: Term::Constant(offset),
                is_wide: true,
                ..
            } => {
                if let Known::Page(page) = self.get(left) {
                    step.named = (Link::Address, page.wrapping_add_signed(offset));
                    results[0] = Some((to, Known::Address(step.named.1, here)));
                }
            }
            Operation::Load {
                to,
                second,
                memory,
                size,
                is_signed,
                ..
            } => {
                if let Some(address) = self.place(image, memory) {
                    step.named = (Link::Memory, address);
                }
                results[0] = Some((
                    to,
                    match memory.offset {
                        _ if step.named.0 == Link::Memory && size == WORD => {
                            Known::Loaded(step.named.1, here)
                        }
                        Term::Scaled { register, .. } => {
                            self.entry(image, memory.base, register, size, is_signed)
                        }
                        _ => self.reload(memory, size, 0),
                    },
                ));
                results[1] = second.map(|to| (to, self.reload(memory, size, size.into())));
            }
            Operation::Store {
                from,
                second,
                memory,
                size,
            } => {
                if let Some(address) = self.place(image, memory) {
                    step.named = (Link::Memory, address);
                }
                self.spill(from, memory, size, 0);
                second.inspect(|&from| self.spill(from, memory, size, size.into()));
            }
            Operation::CallTo(register) | Operation::JumpTo(register) => match self.get(register) {
                Known::Loaded(slot, at) if (self.joined..here).contains(&at) => {
                    step.named = (Link::Memory, slot)
                }
                _ => {}
            },
            _ => {}
        }
        // Code reads nothing else that a callee may have changed.
        let result = if step.is_call() { x(0).bit() } else { 0 };
        for register in each(operation.writes() | result) {
            self.set(register, Known::Nothing);
        }
        for (register, known) in results.into_iter().flatten() {
            self.set(register, known);
        }
    }

    fn entry(
        &self,
        image: &Image,
        base: Register,
        index: Register,
        size: u8,
        is_signed: bool,
    ) -> Known {
        let count = match self.get(index) {
            Known::AtMost(last) => u32::try_from(last).ok().and_then(|it| it.checked_add(1)),
            _ => None,
        };
        (self.address(image, base)).map_or(Known::Nothing, |table| Known::Entry {
            table,
            size,
            is_signed,
            count,
        })
    }

    fn spill(&mut self, from: Register, memory: Memory, size: u8, further: i64) {
        if let (SP | FP, Term::Constant(offset)) = (memory.base, memory.offset) {
            let place = (memory.base, offset + further);
            self.spilled.retain(|it| (it.0, it.1) != place);
            if let (known @ (Known::Page(_) | Known::Address(..) | Known::Loaded(..)), WORD) =
                (self.get(from), size)
            {
                self.spilled.push((place.0, place.1, known));
            }
        }
    }

    fn reload(&self, memory: Memory, size: u8, further: i64) -> Known {
        let is_it = |it: &&(Register, i64, Known)| {
            it.0 == memory.base && Term::Constant(it.1 - further) == memory.offset
        };
        match self.spilled.iter().find(is_it).filter(|_| size == WORD) {
            // A branch through it no longer goes straight through the slot.
            Some(&(.., Known::Loaded(slot, _))) => Known::Loaded(slot, u64::MAX),
            found => found.map_or(Known::Nothing, |it| it.2),
        }
    }
}
