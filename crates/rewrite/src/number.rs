//! Finds the instruction that loads a site's number, where nothing but that site can see it.

use crate::asm;
use crate::code::{Code, only};
use iced_x86::{Mnemonic, Register};
use std::ops::Range;

/// The bytes of the number, in a `mov` to eax or rax that is the only way to `site` and ends there.
pub fn private_immediate(code: &Code, site: u64) -> Option<Range<u64>> {
    let load = code.before(site).filter(|_| !code.has_target(only(site)))?;
    let fields = asm::fields(code.bytes_of(&load));
    let is_load = load.mnemonic() == Mnemonic::Mov
        && matches!(load.op0_register(), Register::EAX | Register::RAX)
        && fields.has_immediate();
    is_load.then(|| load.ip() + fields.immediate_offset() as u64..site)
}
