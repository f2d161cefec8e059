//! Follows the register of a computed jump or call back to where it was made.

use crate::units::{Flow, Link, Unit};
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use std::collections::{BTreeMap, BTreeSet};

/// One unit's flow of control, as far as it is known.
pub struct Graph<'a, 'data> {
    unit: &'a Unit<'data>,
    instructions: Vec<Instruction>,
    /// For each instruction, a bit for each general register that it writes.
    written: Vec<u16>,
    /// For each instruction, those that jump to it.
    sources: Vec<Vec<usize>>,
    /// For each instruction, the last search that came by, for each register.
    visits: Vec<(u32, u16)>,
    search: u32,
}

fn bit(register: Register) -> u16 {
    let whole = register.full_register();
    if whole.is_gpr64() {
        1 << whole.number()
    } else {
        0
    }
}

impl<'a, 'data> Graph<'a, 'data> {
    pub fn new(unit: &'a Unit<'data>) -> Self {
        let instructions: Vec<_> = unit.instructions().collect();
        let mut factory = InstructionInfoFactory::new();
        let written = instructions.iter().map(|instruction| {
            let used = factory.info(instruction).used_registers().iter();
            let writes = used.filter(|it| {
                !matches!(
                    it.access(),
                    OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess
                )
            });
            let result = if instruction.mnemonic() == Mnemonic::Call {
                bit(Register::RAX)
            } else {
                0
            };
            writes.fold(result, |all, it| all | bit(it.register()))
        });
        let mut sources = vec![Vec::new(); instructions.len()];
        for (index, op) in unit.ops.iter().enumerate().filter(|(_, op)| op.jumps()) {
            if let Some(target) = unit.op_at(op.target) {
                sources[target].push(index);
            }
        }
        Self {
            unit,
            written: written.collect(),
            visits: vec![(0, 0); sources.len()],
            sources,
            instructions,
            search: 0,
        }
    }

    /// Gives the tables, and whether they explain all computed jumps. One table's cases may be the
    /// only way to the jump of the next.
    pub fn solve(&mut self, read: impl Fn(u64) -> Vec<u64>) -> (BTreeMap<u64, Vec<u64>>, bool) {
        let mut tables = BTreeMap::new();
        let mut edges = BTreeSet::new();
        loop {
            let (known, mut is_explained) = (edges.len(), true);
            for jump in 0..self.instructions.len() {
                let instruction = self.instructions[jump];
                if !matches!(self.unit.ops[jump].flow, Flow::IndirectJump | Flow::Call)
                    || instruction.op0_kind() != OpKind::Register
                {
                    continue;
                }
                for origin in self.origins(jump, instruction.op0_register()) {
                    if loads_pointer(&self.instructions[origin]) {
                        continue;
                    }
                    let mut is_table = false;
                    for base in self.bases(origin) {
                        let targets = tables.entry(base).or_insert_with(|| read(base));
                        is_table |= !targets.is_empty();
                        if edges.insert((jump, base)) {
                            for case in targets.iter().filter_map(|&it| self.unit.op_at(it)) {
                                self.sources[case].push(jump);
                            }
                        }
                    }
                    is_explained &= is_table;
                }
            }
            if edges.len() == known {
                tables.retain(|_, targets| !targets.is_empty());
                return (tables, is_explained);
            }
        }
    }

    /// The lengths that its comparisons and masks would give a table.
    pub fn bounds(&self) -> BTreeSet<u64> {
        let constants = self.instructions.iter().filter_map(|it| {
            let is_bound = matches!(it.mnemonic(), Mnemonic::Cmp | Mnemonic::Sub | Mnemonic::And);
            it.try_immediate(1)
                .ok()
                .filter(|_| is_bound && it.op_count() == 2)
        });
        // The operand may be a byte, and the constant is sign-extended.
        constants.map(|last| if last > u64::from(u32::MAX) { last & 0xff } else { last } + 1).collect()
    }

    /// If this instruction adds a signed 32-bit entry to an address, the addresses that that may be.
    fn bases(&mut self, sum: usize) -> Vec<u64> {
        let it = self.instructions[sum];
        let terms = match it.mnemonic() {
            Mnemonic::Add if it.op1_kind() == OpKind::Register => {
                [it.op0_register(), it.op1_register()]
            }
            Mnemonic::Lea if it.memory_index_scale() == 1 && it.memory_displacement64() == 0 => {
                [it.memory_base(), it.memory_index()]
            }
            _ => return Vec::new(),
        };
        let origins = terms.map(|term| self.origins(sum, term));
        let is_entry = |&origin: &usize| {
            matches!(
                self.instructions[origin].mnemonic(),
                Mnemonic::Movsxd | Mnemonic::Cdqe
            )
        };
        let mut bases = Vec::new();
        for (entry, base) in [(0, 1), (1, 0)] {
            if !origins[entry].is_empty() && origins[entry].iter().all(is_entry) {
                let ops = origins[base].iter().map(|&origin| self.unit.ops[origin]);
                bases.extend(
                    ops.filter(|op| op.link == Link::Address)
                        .map(|op| op.target),
                );
            }
        }
        bases
    }

    /// The instructions that may have made what `register` holds before instruction `user`, through
    /// copies between registers.
    fn origins(&mut self, user: usize, register: Register) -> Vec<usize> {
        self.search += 1;
        let (mut origins, mut pending) = (Vec::new(), Vec::new());
        self.push_predecessors(user, bit(register), &mut pending);
        while let Some((index, wanted)) = pending.pop() {
            let (search, seen) = self.visits[index];
            let seen = if search == self.search { seen } else { 0 };
            if seen & wanted == wanted {
                continue;
            }
            self.visits[index] = (self.search, seen | wanted);
            let it = &self.instructions[index];
            if self.written[index] & wanted == 0 {
                self.push_predecessors(index, wanted, &mut pending);
            } else if it.mnemonic() == Mnemonic::Mov && it.op1_register().is_gpr64() {
                self.push_predecessors(index, bit(it.op1_register()), &mut pending);
            } else {
                origins.push(index);
            }
        }
        origins
    }

    fn push_predecessors(&self, index: usize, wanted: u16, pending: &mut Vec<(usize, u16)>) {
        let before = index
            .checked_sub(1)
            .filter(|&before| self.unit.ops[before].falls_through());
        pending.extend(
            before
                .iter()
                .chain(&self.sources[index])
                .map(|&from| (from, wanted)),
        );
    }
}

/// Whether it yields a whole pointer, or null, with no arithmetic.
fn loads_pointer(it: &Instruction) -> bool {
    match it.mnemonic() {
        Mnemonic::Mov | Mnemonic::Movq | Mnemonic::Pop | Mnemonic::Call | Mnemonic::Xchg => true,
        Mnemonic::Lea => it.is_ip_rel_memory_operand(),
        Mnemonic::Xor => it.op0_register() == it.op1_register(),
        // Of the instructions with a condition, only `cmov` writes a whole register.
        _ => it.condition_code() != iced_x86::ConditionCode::None && it.op_count() == 2,
    }
}
