//! What the user chooses about a signing.

use anyhow::{Result, anyhow};
use hauberk_signature::calls;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Both formats give the number ten bits.
pub const NUMBER_LIMIT: u32 = 1 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// For the seccomp verifier.
    #[default]
    Compact,
    /// For verifiers that can rewrite registers.
    Full,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub format: Format,
    /// Signed at each site whose number is chosen at run time, beside those that were found.
    pub listed: BTreeSet<u32>,
    /// Signed nowhere.
    pub denied: BTreeSet<u32>,
}

/// Reads names and numbers of calls, separated by commas. `all` stands for every known call.
pub fn parse_calls(list: &str) -> Result<BTreeSet<u32>> {
    let mut numbers = BTreeSet::new();
    for word in list.split(',').map(str::trim).filter(|w| !w.is_empty()) {
        if word == "all" {
            numbers.extend(calls::all().iter().map(|call| call.number));
            continue;
        }
        let number = (calls::by_name(word).map(|call| call.number))
            .or_else(|| word.parse().ok().filter(|&number| number < NUMBER_LIMIT));
        numbers.insert(number.ok_or_else(|| {
            let word = hauberk_elf::escape(word.as_bytes());
            anyhow!("'{word}' is no system call; give its name in syscalls(2), or its number")
        })?);
    }
    Ok(numbers)
}

/// Its number, if it has no name.
pub fn call_name(number: u32) -> String {
    calls::by_number(number).map_or_else(|| number.to_string(), |call| call.name.to_owned())
}

/// How many arguments it reads. One that is not known has none that can be covered.
pub(crate) fn arity(number: u32) -> Option<usize> {
    calls::by_number(number).map(|call| call.arguments.len())
}

pub(crate) fn is_one_of(number: u32, names: &[&str]) -> bool {
    calls::by_number(number).is_some_and(|call| names.contains(&call.name))
}
