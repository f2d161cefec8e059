//! Whether the code after a site still needs a register, or the flags.

use crate::sites::{Program, Site};
use hauberk_isa::{
    ARGUMENT_REGISTERS, Access, Decoded, Flow, Operands, Register, STATUS_FLAGS, Uses,
};
use std::collections::HashSet;

/// Steps after which a resource counts as live.
const BUDGET: usize = 4096;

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
        let mut uses = Uses::default();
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
                Resource::Flags if instruction.flags_read() & flags != 0 => return true,
                Resource::Flags => flags &= !instruction.flags_written(),
                Resource::Register(register) => {
                    // A call that does not return reads only its status.
                    let passed = later.map_or(0, |arity| arity.unwrap_or(1));
                    match uses.access(&instruction, register) {
                        _ if ARGUMENT_REGISTERS[..passed].contains(&register) => return true,
                        Some(Access::Read) => return true,
                        Some(Access::Overwritten) => continue,
                        None => {}
                    }
                }
            }
            if flags == 0 || later == Some(None) {
                continue;
            }
            match instruction.flow() {
                Flow::Call | Flow::Return | Flow::IndirectJump if boundary == Boundary::Dead => {}
                Flow::Call | Flow::Return | Flow::IndirectJump => return true,
                _ => pending.extend(instruction.successors().map(|next| (next, flags))),
            }
        }
        false
    }
}
