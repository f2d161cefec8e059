//! What is said about a call that was not signed.

use hauberk_host::files::shown;
use hauberk_host::maps;
use hauberk_signature::calls;

/// A refused call and its place. Equal ones are reported once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Violation {
    call: String,
    place: String,
    advice: &'static str,
}

impl Violation {
    /// `address` is the one after the instruction. The thread must still be stopped there.
    pub fn locate(thread: u32, architecture: u32, number: u32, address: u64) -> Violation {
        let address = address.wrapping_sub(calls::INSTRUCTION.len() as u64);
        let foreign = calls::foreign_name(architecture, number);
        let is_native = foreign.is_none();
        let call = foreign.unwrap_or_else(|| hauberk_sign::call_name(number));
        let mappings = maps::read(thread).unwrap_or_default();
        let mapping = mappings.iter().find(|m| m.addresses.contains(&address));
        let (place, advice) = match mapping {
            None => (format!("{address:#x}"), ""),
            Some(mapping) if !mapping.name.is_absolute() => {
                (format!("{address:#x}, which is in no file"), "")
            }
            Some(mapping) => {
                let offset = address - mapping.addresses.start + mapping.offset;
                let advice = match mapping.is_execute_only() {
                    _ if !is_native => "",
                    true => " (the site is not signed for this call, these arguments or this run)",
                    false => " (no signed site is there)",
                };
                (format!("{}+{offset:#x}", shown(&mapping.name)), advice)
            }
        };
        Violation {
            call,
            place,
            advice,
        }
    }

    /// For a verifier that knows more of the cause.
    pub fn because(self, advice: &'static str) -> Violation {
        Violation { advice, ..self }
    }

    /// For a call whose number is hidden.
    pub fn nameless(self) -> Violation {
        let call = "of unknown number".to_owned();
        Violation { call, ..self }
    }

    /// The whole report, with its line break.
    pub fn line(&self, thread: u32, outcome: &str) -> String {
        let program = std::fs::read_link(format!("/proc/{thread}/exe"))
            .map_or_else(|_| "an unreadable program".to_owned(), |path| shown(&path));
        let Violation {
            call,
            place,
            advice,
        } = self;
        format!(
            "hauberk: unsigned system call {call} at {place}{advice} in {program}, \
             thread {thread}: {outcome}\n"
        )
    }
}
