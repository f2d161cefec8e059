//! Which checks report a violation and go on.

use crate::protections::{COOKIES, POINTERS, RETURNS, nearest};
use anyhow::{Result, bail};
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
        let known = || CHECKS.into_iter().chain([ALL]);
        match known().find(|known| *known == name) {
            Some(ALL) => self.set_all(on),
            Some(check) if on => _ = self.0.insert(check),
            Some(check) => _ = self.0.remove(check),
            None => match nearest(name, known()) {
                Some(near) => bail!("'{name}' has no recover mode; did you mean '{near}'?"),
                None => bail!(
                    "'{name}' has no recover mode; choose from {}",
                    known().collect::<Vec<_>>().join(", ")
                ),
            },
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
