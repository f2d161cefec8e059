//! Cuts all code into units: the range of each unwind entry, and each gap between two.

use anyhow::{Result, ensure};
use hauberk_rewrite::{File, TRAP, decode};
use iced_x86::{Decoder, FlowControl, Instruction, Mnemonic, OpKind};
use serde::Serialize;
use std::ops::Range;

/// Where an instruction leads.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Nop,
    /// `int3`, which is padding too.
    Break,
    Call,
    Jump,
    /// With its condition, as encoded.
    JumpIf(u8),
    /// `loop`, `jrcxz` and `xbegin`, which have one length only.
    OddJump,
    IndirectJump,
    Return,
    Trap,
}

/// What an instruction's relative field stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    None,
    ShortBranch,
    Branch,
    Address,
    Memory,
}

#[derive(Clone, Copy)]
pub struct Op {
    pub target: u64,
    /// From the start of its unit.
    pub offset: u32,
    pub length: u8,
    /// Where it has its relative field.
    pub field: u8,
    pub flow: Flow,
    pub link: Link,
    /// Whether control is known to come here other than from the instruction before.
    pub is_entered: bool,
    pub is_live: bool,
}

/// Why code is not rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    MayBeData,
    ComputedJump,
    ReferredToInDoubt,
    TiedToNeighbour,
    InnerAddress,
    UnusualCode,
    UnusualTables,
    Runtime,
    OtherSection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Rewritten,
    /// It moves, but its instructions keep their distances.
    Whole(Reason),
    /// It stays, and its references are updated.
    Left(Reason),
    /// It may not be code, so not a byte changes, and all that it may refer to stays too.
    Opaque(Reason),
}

pub struct Unit<'data> {
    pub address: u64,
    pub bytes: &'data [u8],
    /// None, unless all of it decodes.
    pub ops: Vec<Op>,
    pub has_frame: bool,
    pub is_padding: bool,
    /// The code that it runs on into at its end.
    pub continues: Option<u64>,
    pub fate: Fate,
    /// Whether something may depend on the encoding of its instructions.
    pub is_verbatim: bool,
}

pub struct Code<'data> {
    /// Sorted. They cover every executable section.
    pub units: Vec<Unit<'data>>,
    pub text: Range<u64>,
}

impl Fate {
    pub fn moves(self) -> bool {
        matches!(self, Self::Rewritten | Self::Whole(_))
    }

    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Opaque(_))
    }
}

impl Op {
    fn new(decoder: &Decoder, instruction: &Instruction, start: u64) -> Self {
        let mut op = Self {
            target: 0,
            offset: (instruction.ip() - start) as u32,
            length: instruction.len() as u8,
            field: 0,
            flow: flow_of(instruction),
            link: Link::None,
            is_entered: false,
            is_live: false,
        };
        if instruction.op0_kind() == OpKind::NearBranch64 {
            let fields = decoder.get_constant_offsets(instruction);
            op.target = instruction.near_branch_target();
            op.field = fields.immediate_offset() as u8;
            op.link = match fields.immediate_size() {
                4 => Link::Branch,
                _ => Link::ShortBranch,
            };
        } else if instruction.is_ip_rel_memory_operand() {
            op.target = instruction.ip_rel_memory_address();
            op.field = (decoder.get_constant_offsets(instruction)).displacement_offset() as u8;
            op.link = match instruction.mnemonic() {
                Mnemonic::Lea => Link::Address,
                _ => Link::Memory,
            };
        }
        op
    }

    pub fn falls_through(&self) -> bool {
        !matches!(
            self.flow,
            Flow::Jump | Flow::IndirectJump | Flow::Return | Flow::Trap
        )
    }

    pub fn is_padding(&self) -> bool {
        matches!(self.flow, Flow::Nop | Flow::Break)
    }

    pub fn branches(&self) -> bool {
        matches!(self.link, Link::ShortBranch | Link::Branch)
    }

    /// A branch that is no call.
    pub fn jumps(&self) -> bool {
        self.branches() && self.flow != Flow::Call
    }
}

fn flow_of(instruction: &Instruction) -> Flow {
    match (instruction.mnemonic(), instruction.flow_control()) {
        (Mnemonic::Nop, _) => Flow::Nop,
        (Mnemonic::Int3, _) => Flow::Break,
        (Mnemonic::Call, _) => Flow::Call,
        (Mnemonic::Hlt, _) | (_, FlowControl::Exception) => Flow::Trap,
        (_, FlowControl::UnconditionalBranch) => Flow::Jump,
        (_, FlowControl::IndirectBranch) => Flow::IndirectJump,
        (_, FlowControl::Return) => Flow::Return,
        // iced numbers the conditions from 1.
        _ if instruction.is_jcc_short_or_near() => {
            Flow::JumpIf(instruction.condition_code() as u8 - 1)
        }
        _ if instruction.op0_kind() == OpKind::NearBranch64 => Flow::OddJump,
        _ => Flow::Next,
    }
}

impl<'data> Unit<'data> {
    fn read(address: u64, bytes: &'data [u8], has_frame: bool) -> Self {
        let (mut decoder, mut ops) = (decode(bytes, address), Vec::new());
        while decoder.can_decode() {
            let instruction = decoder.decode();
            if instruction.is_invalid() {
                ops = Vec::new();
                break;
            }
            ops.push(Op::new(&decoder, &instruction, address));
        }
        let is_blank = bytes.iter().all(|&byte| byte == 0 || byte == TRAP);
        let is_padding =
            !has_frame && (is_blank || !ops.is_empty() && ops.iter().all(Op::is_padding));
        if is_padding && !ops.iter().all(|op| op.flow == Flow::Nop) {
            ops.clear();
        }
        let fate = match ops.is_empty() && !is_padding {
            true => Fate::Opaque(Reason::MayBeData),
            false => Fate::Rewritten,
        };
        Self {
            address,
            bytes,
            ops,
            has_frame,
            is_padding,
            continues: None,
            fate,
            is_verbatim: false,
        }
    }

    pub fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }

    pub fn holds(&self, address: u64) -> bool {
        (self.address..self.end()).contains(&address)
    }

    /// Takes the more cautious of its fate and this one, and tells whether that is a change.
    pub fn restrict(&mut self, fate: Fate) -> bool {
        let is_stricter =
            fate > self.fate && std::mem::discriminant(&fate) != std::mem::discriminant(&self.fate);
        if is_stricter {
            self.fate = fate;
        }
        is_stricter
    }

    pub fn keep_verbatim(&mut self, fate: Fate) {
        self.restrict(fate);
        self.is_verbatim = true;
    }

    /// The instruction that starts at `address`.
    pub fn op_at(&self, address: u64) -> Option<usize> {
        let offset = u32::try_from(address.checked_sub(self.address)?).ok()?;
        self.ops.binary_search_by_key(&offset, |op| op.offset).ok()
    }

    pub fn address_of(&self, op: &Op) -> u64 {
        self.address + u64::from(op.offset)
    }

    pub fn bytes_of(&self, op: &Op) -> &'data [u8] {
        &self.bytes[op.offset as usize..][..op.length.into()]
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction> + use<'data> {
        decode(self.bytes, self.address).into_iter()
    }

    /// The addresses that it takes.
    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        let taking = self.ops.iter().filter(|op| op.link == Link::Address);
        taking.map(|op| op.target)
    }

    /// The references that it would have, from whichever byte it were decoded.
    pub fn possible_links(&self) -> impl Iterator<Item = Op> + use<'data> {
        let (bytes, address) = (self.bytes, self.address);
        (0..bytes.len()).filter_map(move |start| {
            let mut decoder = decode(&bytes[start..], address + start as u64);
            let instruction = decoder.decode();
            let op = Op::new(&decoder, &instruction, address);
            (!instruction.is_invalid() && op.link != Link::None).then_some(op)
        })
    }
}

impl<'data> Code<'data> {
    pub fn read(file: &File<'data>, text: Range<u64>) -> Result<Self> {
        let mut frames: Vec<_> = file.unwind.ranges().collect();
        // Folded functions each keep their entry.
        frames.dedup();
        let mut units = Vec::new();
        for section in file.image.sections().iter().filter(|it| it.executable) {
            let (all, first) = (section.range(), units.len());
            ensure!(
                section.bytes.len() < 1 << 30,
                "it has more than 1 GiB of code, which is the limit"
            );
            let mut add = |range: Range<u64>, has_frame| {
                let place = (range.start - all.start) as usize..(range.end - all.start) as usize;
                if !range.is_empty() {
                    units.push(Unit::read(range.start, &section.bytes[place], has_frame));
                }
            };
            let mut done = all.start;
            let from = frames.partition_point(|frame| frame.start < all.start);
            for frame in frames[from..]
                .iter()
                .take_while(|frame| frame.start < all.end)
            {
                ensure!(
                    done <= frame.start && frame.start < frame.end && frame.end <= all.end,
                    "its unwind entry for {:#x} overlaps another, or the end of the code; \
                     mend the `.cfi` directives there",
                    frame.start
                );
                add(done..frame.start, false);
                add(frame.clone(), true);
                done = frame.end;
            }
            add(done..all.end, false);
            if all != text {
                for unit in &mut units[first..] {
                    unit.keep_verbatim(Fate::Left(Reason::OtherSection));
                }
            }
        }
        Ok(Self { units, text })
    }

    pub fn index_at(&self, address: u64) -> Option<usize> {
        let after = self.units.partition_point(|unit| unit.address <= address);
        after
            .checked_sub(1)
            .filter(|&index| self.units[index].holds(address))
    }

    pub fn unit_at(&self, address: u64) -> Option<&Unit<'data>> {
        self.index_at(address).map(|index| &self.units[index])
    }

    /// Whether an instruction starts at `address`, outside the padding between units.
    pub fn starts_instruction(&self, address: u64) -> bool {
        self.unit_at(address)
            .is_some_and(|unit| !unit.is_padding && unit.op_at(address).is_some())
    }

    /// Whether `address` is the unit's end, with no code there. Clang has impossible cases go there.
    pub fn is_dead_end(&self, unit: &Unit, address: u64) -> bool {
        address == unit.end() && self.unit_at(address).is_none_or(|next| next.is_padding)
    }

    pub fn restrict_at(&mut self, address: u64, fate: Fate) {
        if let Some(index) = self.index_at(address) {
            self.units[index].restrict(fate);
        }
    }
}
