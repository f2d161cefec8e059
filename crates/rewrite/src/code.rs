//! An index of all code: where instructions start, and how control can get to each.
//!
//! It comes from one linear sweep, which starts afresh at each known function. Data among the code
//! adds edges that do not exist, which only makes the later phases more careful.

use crate::file::File;
use crate::labels;
use hauberk_elf::Section;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind};
use object::{Object, ObjectSymbol, elf};
use std::ops::Range;

const LONGEST_INSTRUCTION: u64 = 15;
/// How far to look for the uses of a register or a jump table, in code without unwind entries.
const ASSUMED_FUNCTION_SIZE: u64 = 4096;

/// A direct jump or call, or an instruction that takes the address of code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub target: u64,
    pub from: u64,
}

pub struct Code<'data> {
    pub file: File<'data>,
    /// For each section, a bit for each byte that starts an instruction.
    starts: Vec<Vec<u8>>,
    jumps: Vec<Edge>,
    calls: Vec<Edge>,
    /// Through an immediate, a `lea` or a slot. For another module's symbol, the target is the slot.
    references: Vec<Edge>,
    /// From the `lea` of a position-independent jump table, to each of its entries.
    cases: Vec<Edge>,
    indirect_jumps: Vec<u64>,
    /// What unwind entries and symbols name.
    functions: Vec<u64>,
    /// Where control can come from places unknown: what data, exports and references name.
    taken: Vec<u64>,
    /// The `syscall` instructions, real or not.
    pub candidates: Vec<u64>,
    /// Where glibc's loader takes the address of its own end.
    pub loader_ends: Vec<Edge>,
}

impl<'data> Code<'data> {
    pub fn index(file: File<'data>) -> Self {
        let mut functions: Vec<u64> = file.functions.iter().map(|code| code.start).collect();
        functions.extend(file.image.function_symbols().map(|s| s.code.start));
        functions.push(file.image.entry());
        sort(&mut functions);
        let mut code = Self {
            file,
            functions,
            starts: Vec::new(),
            jumps: Vec::new(),
            calls: Vec::new(),
            references: Vec::new(),
            cases: Vec::new(),
            indirect_jumps: Vec::new(),
            taken: Vec::new(),
            candidates: Vec::new(),
            loader_ends: Vec::new(),
        };
        let mut tables = Vec::new();
        for index in 0..code.file.image.sections().len() {
            let starts = code.sweep(index, &mut tables);
            code.starts.push(starts);
        }
        for edges in [&mut code.jumps, &mut code.calls, &mut code.references] {
            sort(edges);
        }
        sort(&mut tables);
        if let Some(end) = code.file.end_of_loader() {
            code.loader_ends = edges_to(&tables, only(end)).to_vec();
        }
        code.cases = code.find_cases(&tables);
        code.taken = code.find_taken();
        code
    }

    fn sweep(&mut self, index: usize, tables: &mut Vec<Edge>) -> Vec<u8> {
        let section = &self.file.image.sections()[index];
        if !section.executable {
            return Vec::new();
        }
        let (range, bytes) = (section.range(), section.bytes);
        let mut starts = vec![0; bytes.len().div_ceil(8)];
        let mut bounds = vec![range.start];
        bounds.extend(within(&self.functions, &range));
        bounds.push(range.end);
        for piece in bounds.windows(2) {
            let offset = |address: u64| (address - range.start) as usize;
            for instruction in decode(&bytes[offset(piece[0])..offset(piece[1])], piece[0]) {
                let at = offset(instruction.ip());
                starts[at / 8] |= 1 << (at % 8);
                self.record(&instruction, tables);
            }
        }
        starts
    }

    fn record(&mut self, instruction: &Instruction, tables: &mut Vec<Edge>) {
        let from = instruction.ip();
        match instruction.flow_control() {
            _ if instruction.mnemonic() == Mnemonic::Syscall => self.candidates.push(from),
            FlowControl::IndirectBranch => self.indirect_jumps.push(from),
            flow if instruction.op0_kind() == OpKind::NearBranch64 => {
                let target = instruction.near_branch_target();
                match flow {
                    FlowControl::Call => self.calls.push(Edge { target, from }),
                    _ => self.jumps.push(Edge { target, from }),
                }
            }
            _ => {}
        }
        let image = &self.file.image;
        let target = if instruction.is_ip_rel_memory_operand() {
            let address = instruction.ip_rel_memory_address();
            if instruction.mnemonic() == Mnemonic::Lea {
                tables.push(Edge {
                    target: address,
                    from,
                });
                Some(address)
            } else if image
                .import_at(address)
                .is_some_and(|i| i.definition.is_none())
            {
                self.references.push(Edge {
                    target: address,
                    from,
                });
                None
            } else {
                let is_word = instruction.memory_size().size() == size_of::<u64>();
                is_word.then(|| image.pointer_at(address)).flatten()
            }
        } else {
            wide_immediate(instruction).filter(|_| self.file.is_fixed())
        };
        if let Some(target) = target.filter(|&target| self.is_code(target)) {
            self.references.push(Edge { target, from });
        }
    }

    /// A position-independent jump table holds distances from itself, and ends before the next.
    fn find_cases(&self, tables: &[Edge]) -> Vec<Edge> {
        let mut cases = Vec::new();
        for (
            index,
            &Edge {
                target: table,
                from,
            },
        ) in tables.iter().enumerate()
        {
            let room = (tables.get(index + 1)).map_or(u64::MAX, |next| next.target - table);
            let entries = self
                .file
                .image
                .bytes_from(table)
                .chunks_exact(size_of::<i32>());
            let targets = entries
                .take((room / size_of::<i32>() as u64) as usize)
                .filter_map(|entry| entry.try_into().ok().map(i32::from_le_bytes))
                .map(|distance| table.wrapping_add_signed(distance.into()))
                .take_while(|&target| target != table && self.is_start(target));
            cases.extend(targets.map(|target| Edge { target, from }));
        }
        sort(&mut cases);
        cases
    }

    fn find_taken(&self) -> Vec<u64> {
        let image = &self.file.image;
        let mut taken: Vec<u64> = self.references.iter().map(|edge| edge.target).collect();
        taken.push(image.entry());
        taken.extend(image.file().dynamic_symbols().map(|s| s.address()));
        if !self.file.image.has_section_headers() {
            // The exports and the relocations are not known.
            taken.extend(self.calls.iter().map(|call| call.target));
            taken.extend(&self.functions);
        }
        let holds_pointers = |section: &&Section| {
            let is_data = !section.executable || section.name.is_empty();
            let is_table = matches!(section.kind, elf::SHT_RELA | elf::SHT_DYNSYM);
            is_data && !is_table && (section.writable || self.file.is_fixed())
        };
        let words = (image.sections().iter().filter(holds_pointers))
            .flat_map(Section::word_addresses)
            .filter_map(|address| image.pointer_at(address));
        taken.extend(words.filter(|&word| self.is_start(word)));
        taken.extend(self.cases.iter().map(|case| case.target));
        let mut hosts: Vec<&Range<u64>> = (self.candidates.iter())
            .filter_map(|&site| self.file.function_at(site))
            .collect();
        hosts.dedup();
        for host in hosts {
            let sites = self.file.unwind.call_sites(image, host.start);
            taken.extend(sites.iter().flatten().map(|site| site.landing_pad));
            taken.extend(labels::by_distance(self, host));
        }
        sort(&mut taken);
        taken
    }

    fn is_code(&self, address: u64) -> bool {
        (self.file.image.section_at(address)).is_some_and(|section| section.executable)
    }

    pub fn is_start(&self, address: u64) -> bool {
        let sections = self.file.image.sections();
        let after = sections.partition_point(|section| section.address <= address);
        after.checked_sub(1).is_some_and(|index| {
            let at = (address - sections[index].address) as usize;
            (self.starts[index].get(at / 8)).is_some_and(|bits| bits & 1 << (at % 8) != 0)
        })
    }

    /// An invalid instruction where there is no code.
    pub fn at(&self, address: u64) -> Instruction {
        decode(self.file.image.bytes_from(address), address).decode()
    }

    pub fn bytes_of(&self, instruction: &Instruction) -> &'data [u8] {
        &self.file.image.bytes_from(instruction.ip())[..instruction.len()]
    }

    /// The instruction that ends at `address`.
    pub fn before(&self, address: u64) -> Option<Instruction> {
        let mut earlier = (address.saturating_sub(LONGEST_INSTRUCTION)..address).rev();
        let instruction = self.at(earlier.find(|&start| self.is_start(start))?);
        (instruction.next_ip() == address).then_some(instruction)
    }

    pub fn jumps_to(&self, range: Range<u64>) -> &[Edge] {
        edges_to(&self.jumps, range)
    }

    pub fn calls_to(&self, range: Range<u64>) -> &[Edge] {
        edges_to(&self.calls, range)
    }

    pub fn references_to(&self, range: Range<u64>) -> &[Edge] {
        edges_to(&self.references, range)
    }

    pub fn is_taken(&self, address: u64) -> bool {
        self.taken.binary_search(&address).is_ok()
    }

    pub fn is_function(&self, address: u64) -> bool {
        self.functions.binary_search(&address).is_ok() || !self.calls_to(only(address)).is_empty()
    }

    /// Whether control can get into `range` other than by a direct jump or by running on.
    pub fn has_entry(&self, range: Range<u64>) -> bool {
        !within(&self.taken, &range).is_empty()
            || !within(&self.functions, &range).is_empty()
            || !self.calls_to(range).is_empty()
    }

    /// Whether control can get into `range` other than by running on.
    pub fn has_target(&self, range: Range<u64>) -> bool {
        self.has_entry(range.clone()) || !self.jumps_to(range).is_empty()
    }

    /// The code of the function around `address`: by its unwind entry, or else from the last
    /// known start up to there.
    pub fn instructions_around(&self, address: u64) -> Decoder<'data> {
        let range = self.file.function_at(address).cloned().unwrap_or_else(|| {
            let earlier = (address.saturating_sub(ASSUMED_FUNCTION_SIZE)..=address).rev();
            let starts = earlier.filter(|&at| self.is_start(at));
            let start = (starts.clone().find(|&at| self.is_function(at))).or(starts.min());
            start.unwrap_or(address)..address
        });
        decode(
            self.file.image.code(&range).unwrap_or_default(),
            range.start,
        )
    }

    /// The indirect jumps that lead to `label`, if it lies inside a function.
    pub fn switches_around(&self, label: u64) -> Vec<u64> {
        if let Some(function) = self.file.function_at(label) {
            let jumps = within(&self.indirect_jumps, function);
            return if function.start == label {
                Vec::new()
            } else {
                jumps.to_vec()
            };
        }
        let first_after = |load: &Edge| {
            within(
                &self.indirect_jumps,
                &(load.from..load.from + ASSUMED_FUNCTION_SIZE),
            )
            .first()
        };
        let loads = edges_to(&self.cases, only(label));
        loads.iter().filter_map(first_after).copied().collect()
    }

    /// The calls and jumps that go through a reference to `target`, at once or by way of a register.
    pub fn indirect_callers(&self, target: u64) -> Vec<u64> {
        let leaves = |instruction: &Instruction| {
            use FlowControl::{IndirectBranch, IndirectCall};
            matches!(instruction.flow_control(), IndirectBranch | IndirectCall)
        };
        let mut callers = Vec::new();
        for reference in self.references_to(only(target)) {
            let first = self.at(reference.from);
            if leaves(&first) {
                callers.push(first.ip());
            } else if first.op0_kind() == OpKind::Register {
                let register = first.op0_register().full_register();
                let function = self.file.function_at(first.ip());
                let end = function.map_or(first.ip() + ASSUMED_FUNCTION_SIZE, |f| f.end);
                let rest = decode(self.file.image.bytes_from(first.next_ip()), first.next_ip());
                let uses = (rest.into_iter().take_while(|next| next.ip() < end))
                    .filter(|next| next.op0_register().full_register() == register)
                    .take_while(|next| !matches!(next.mnemonic(), Mnemonic::Mov | Mnemonic::Lea));
                callers.extend(uses.filter(leaves).map(|call| call.ip()));
            }
        }
        callers
    }
}

pub fn decode(bytes: &[u8], address: u64) -> Decoder<'_> {
    Decoder::with_ip(u64::BITS, bytes, address, DecoderOptions::NONE)
}

pub fn only(address: u64) -> Range<u64> {
    address..address.saturating_add(1)
}

/// Whether control can go on to the next instruction.
pub fn runs_on(instruction: &Instruction) -> bool {
    use FlowControl::{Exception, IndirectBranch, Return, UnconditionalBranch};
    let flow = instruction.flow_control();
    !matches!(
        flow,
        Exception | IndirectBranch | Return | UnconditionalBranch
    ) && !matches!(instruction.mnemonic(), Mnemonic::Hlt | Mnemonic::Int3)
}

pub fn is_call(instruction: &Instruction) -> bool {
    instruction.mnemonic() == Mnemonic::Call
}

pub fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}

/// An immediate that is wide enough to be an address.
pub fn wide_immediate(instruction: &Instruction) -> Option<u64> {
    use OpKind::{Immediate32, Immediate32to64, Immediate64};
    let last = instruction.op_count().checked_sub(1)?;
    matches!(
        instruction.op_kind(last),
        Immediate32 | Immediate32to64 | Immediate64
    )
    .then(|| instruction.immediate(last))
}

fn sort<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}

fn within<'a>(sorted: &'a [u64], range: &Range<u64>) -> &'a [u64] {
    let rest = &sorted[sorted.partition_point(|&address| address < range.start)..];
    &rest[..rest.partition_point(|&address| address < range.end)]
}

fn edges_to(sorted: &[Edge], range: Range<u64>) -> &[Edge] {
    let rest = &sorted[sorted.partition_point(|edge| edge.target < range.start)..];
    &rest[..rest.partition_point(|edge| edge.target < range.end)]
}
