//! What the runtime's routines ask of their operands, and what their answers are worth.

use super::routines::Routine;
use super::state::{Flags, State};
use super::steps::{Followed, Roles};
use super::value::{HALF_WORD, Trust, Value, WORD};
use crate::rules::Rule;
use hauberk_elf::{Image, abi};
use std::collections::{BTreeMap, BTreeSet};

/// What the calls of one function have shown so far. Each is known by its instruction's index.
#[derive(Default)]
pub struct Calls {
    /// By salt.
    tickets: BTreeMap<u64, Ticket>,
    /// The blocks to run again, since a ticket that they recheck has changed.
    pub stale: Vec<usize>,
    pub foreign_sites: BTreeSet<usize>,
    pub recovers: bool,
}

#[derive(Default)]
struct Ticket {
    /// All that is held with this salt.
    held: Option<Value>,
    /// The blocks that recheck it.
    readers: BTreeSet<usize>,
}

impl Calls {
    /// Runs the call at `index` of `block`. A path that rechecks what nothing is yet known to hold
    /// waits, and for that the answer is false.
    pub fn run<R: Followed>(
        &mut self,
        image: &Image,
        routine: Routine,
        (block, index): (usize, usize),
        state: &mut State<R>,
    ) -> Result<bool, Rule> {
        let Roles {
            value,
            slot,
            site,
            operand,
            ..
        } = R::ROLES;
        let (mut flags, mut answer) = (Flags::Unknown, None);
        match routine {
            Routine::Check => {
                let expected = site_at(image, immediate(state.get(operand))?)?;
                state.set(site, Value::COMPUTED);
                answer = Some(self.answer_at(index, expected)?);
            }
            Routine::Accept => {
                let expected = immediate(state.get(site))?;
                state.get(slot).require()?;
                answer = Some(self.answer_at(index, expected)?);
            }
            Routine::Label => {
                state.set(site, Value::COMPUTED);
                answer = Some(Value::TRUSTED);
            }
            Routine::Sign if immediate(state.get(site)) == Ok(0) => {}
            Routine::Sign | Routine::Lend => state.get(value).require()?,
            Routine::Hold { keeps_flags } => {
                let given = state.get(value);
                let ticket = self.tickets.entry(salt(state)?).or_default();
                let held = Some(ticket.held.map_or(given, |held| held.join(given, true)));
                if std::mem::replace(&mut ticket.held, held) != held {
                    self.stale.extend(&ticket.readers);
                }
                flags = if keeps_flags { state.flags } else { flags };
            }
            Routine::Recheck {
                keeps_flags,
                recovers,
            } => {
                let ticket = self.tickets.entry(salt(state)?).or_default();
                ticket.readers.insert(block);
                let Some(held) = ticket.held else {
                    return Ok(false);
                };
                state.vouch(value.part().expect("it is a general register"), held);
                self.recovers |= recovers;
                flags = if keeps_flags { state.flags } else { flags };
            }
            Routine::BadUse | Routine::BadEscape => {
                self.recovers |= immediate(state.get(site))? != 0;
                // In recover mode, what was reported is used as if it had passed.
                let is_use = routine == Routine::BadUse;
                answer = Some(Value::new(if is_use {
                    Trust::Vtable
                } else {
                    Trust::Trusted
                }));
            }
            Routine::Other => state.set(site, Value::COMPUTED),
            Routine::Window => state.lose(&R::ROLES.window),
            Routine::Thunk(_) => {}
        }
        state.flags = flags;
        state.lose(R::ROLES.scratch);
        if let Some(answer) = answer {
            state.set(value, answer);
        }
        Ok(true)
    }

    /// What the check at `index` answers with.
    fn answer_at(&mut self, index: usize, site: u64) -> Result<Value, Rule> {
        if site & u64::from(abi::SITE_FOREIGN) != 0 {
            self.foreign_sites.insert(index);
        }
        match (site as u32 & abi::LABEL_MASK) >> abi::LABEL_TYPE_BITS {
            abi::POINTER_VTABLE => Ok(Value::new(Trust::Vtable)),
            abi::POINTER_FUNCTION | abi::POINTER_MEMBER | abi::POINTER_ADJUSTMENT => {
                Ok(Value::TRUSTED)
            }
            _ => Err(Rule::WrongSite),
        }
    }

    /// Lets the paths go on that wait for a ticket which nothing holds. Tells whether there were any.
    pub fn give_up_waiting(&mut self) -> bool {
        for ticket in self.tickets.values_mut().filter(|it| it.held.is_none()) {
            ticket.held = Some(Value::EXPOSED);
            self.stale.extend(&ticket.readers);
        }
        !self.stale.is_empty()
    }
}

fn immediate(value: Value) -> Result<u64, Rule> {
    value.span.constant().ok_or(Rule::WrongSite)
}

/// A greater one would make the ticket a pointer's tag, or the same as that of another salt.
fn salt<R: Followed>(state: &State<R>) -> Result<u64, Rule> {
    let salt = immediate(state.get(R::ROLES.salt).cut(HALF_WORD))?;
    match state.get(R::ROLES.operand).trust {
        Trust::Frame if salt >> abi::LABEL_TYPE_BITS == 0 => Ok(salt),
        _ => Err(Rule::WrongSite),
    }
}

/// A site in writable memory would let an intruder choose what the check expects.
fn site_at(image: &Image, address: u64) -> Result<u64, Rule> {
    let bytes = image.bytes_from(address).first_chunk();
    (bytes.filter(|_| image.is_read_only(address, WORD.into())))
        .map(|&bytes| u64::from_le_bytes(bytes))
        .ok_or(Rule::WrongSite)
}
