//! Applies the patch series in `kernel/`, builds kernels from it, and boots and tests them under
//! QEMU's software emulation. `docs/kernel.md` is the manual.

mod arch;
pub mod boot;
pub mod build;
mod channel;
pub mod config;
mod initramfs;
mod kit;
mod libraries;
pub mod patch;
mod series;
pub mod source;
pub mod suite;
mod tools;
mod workshop;
mod x86_64;

pub use arch::Arch;
pub use kit::{Kit, Variant};
