//! Whether the code after a site still needs a register, or the flags.

use crate::code::{is_call, runs_on};
use crate::sites::{ARGUMENT_REGISTERS, Program, Site};
use iced_x86::{FlowControl, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use iced_x86::{Instruction, RflagsBits as Flags};
use std::collections::HashSet;

/// Steps after which a resource counts as live.
const BUDGET: usize = 4096;
const STATUS_FLAGS: u32 = Flags::OF | Flags::SF | Flags::ZF | Flags::AF | Flags::CF | Flags::PF;

#[derive(Clone, Copy)]
pub enum Resource {
    /// One of those that a function need not preserve.
    Register(Register),
    Flags,
}

/// What to assume where control leaves the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Boundary {
    /// Callees and callers may read anything: a compiler knows what its own functions leave alone.
    Live,
    /// They read nothing that the site's own code did not set after the system call. That holds
    /// for the assembly around calls that switch stacks.
    Dead,
}

impl Program<'_> {
    /// `arity` tells how many arguments a later site reads, or `None` if it does not return.
    pub fn is_live_after(
        &self,
        site: &Site,
        resource: Resource,
        boundary: Boundary,
        arity: impl Fn(&Site) -> Option<usize>,
    ) -> bool {
        let mut info = InstructionInfoFactory::new();
        let mut seen = HashSet::new();
        let mut pending = vec![(site.end(), STATUS_FLAGS)];
        while let Some((at, mut flags)) = pending.pop() {
            if !seen.insert((at, flags)) {
                continue;
            }
            if seen.len() > BUDGET {
                return true;
            }
            let instruction = self.code.at(at);
            let later = self.site_at(at).map(&arity);
            match resource {
                // The kernel hands them back as they were.
                Resource::Flags if later.is_some() => {}
                Resource::Flags if instruction.rflags_read() & flags != 0 => return true,
                Resource::Flags => flags &= !instruction.rflags_modified(),
                Resource::Register(register) => {
                    // A call that does not return reads only its status.
                    let passed = later.map_or(0, |arity| arity.unwrap_or(1));
                    match first_use(&mut info, &instruction, register) {
                        _ if ARGUMENT_REGISTERS[..passed].contains(&register) => return true,
                        Some(Use::Read) => return true,
                        Some(Use::Overwritten) => continue,
                        None => {}
                    }
                }
            }
            if flags == 0 || later == Some(None) {
                continue;
            }
            let flow = instruction.flow_control();
            if is_call(&instruction)
                || matches!(flow, FlowControl::Return | FlowControl::IndirectBranch)
            {
                if boundary == Boundary::Live {
                    return true;
                }
                continue;
            }
            if instruction.op0_kind() == OpKind::NearBranch64 {
                pending.push((instruction.near_branch_target(), flags));
            }
            if runs_on(&instruction) {
                pending.push((instruction.next_ip(), flags));
            }
        }
        false
    }
}

enum Use {
    Read,
    Overwritten,
}

fn first_use(
    info: &mut InstructionInfoFactory,
    instruction: &Instruction,
    register: Register,
) -> Option<Use> {
    if instruction.mnemonic() == Mnemonic::Syscall {
        return None;
    }
    let uses = info.info(instruction).used_registers().iter();
    let mut found = None;
    for used in uses.filter(|used| used.register().full_register() == register.full_register()) {
        match used.access() {
            OpAccess::Write if used.register().size() >= size_of::<u32>() => {
                found = Some(Use::Overwritten);
            }
            _ => return Some(Use::Read),
        }
    }
    found
}
