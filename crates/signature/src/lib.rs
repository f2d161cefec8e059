//! Keys, and the signatures of system calls (`docs/formats.md`). The signer and the verifiers
//! share this crate and nothing else.

pub mod chaskey;
pub mod compact;
pub mod full;
mod key;

pub use hauberk_isa::calls;
pub use key::Key;
