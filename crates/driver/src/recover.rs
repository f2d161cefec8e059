//! Which checks report a violation and go on.

use crate::protections::{COOKIES, POINTERS, RETURNS, choose};
use anyhow::Result;
use std::collections::BTreeSet;

const GUARDS: &str = "guards";
const ALL: &str = "all";
const CHECKS: [&str; 4] = [RETURNS, POINTERS, COOKIES, GUARDS];

#[derive(Default)]
pub struct Recover(BTreeSet<&'static str>);

impl Recover {
    pub fn set_all(&mut self, on: bool) {
        self.0 = CHECKS.into_iter().filter(|_| on).collect();
    }

    pub fn set(&mut self, name: &str, on: bool) -> Result<()> {
        let known = CHECKS.into_iter().chain([ALL]);
        match choose(name, known, &format!("'{name}' has no recover mode"))? {
            ALL => self.set_all(on),
            check if on => _ = self.0.insert(check),
            check => _ = self.0.remove(check),
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_guards(&self) -> bool {
        self.0.contains(GUARDS)
    }

    /// In one order, however the flags spell them, so that a compiler cache sees equal commands.
    pub fn protections(&self) -> Vec<&'static str> {
        self.0.iter().copied().filter(|it| *it != GUARDS).collect()
    }
}
