//! Checks a signed file, by taking the signing back and doing it again.

use crate::{Note, Signed, has_sites, prepare, sign};
use anyhow::{Result, ensure};
use hauberk_signature::Key;

pub enum Verdict {
    /// Every stub, jump and tag is as this key makes it.
    Valid(Signed),
    /// It makes no system calls of its own, and so needs no signature.
    NoSites,
    Unsigned,
    OtherKey,
    /// It was changed after it was signed.
    Changed,
}

pub fn verify(bytes: &[u8], key: &Key) -> Result<Verdict> {
    let Some(note) = Note::read(bytes)? else {
        return Ok(match has_sites(bytes)? {
            true => Verdict::Unsigned,
            false => Verdict::NoSites,
        });
    };
    if note.key_id != key.id() {
        return Ok(Verdict::OtherKey);
    }
    Ok(match sign(bytes, key, &note.options) {
        Ok(signed) if signed.bytes == bytes => Verdict::Valid(signed),
        _ => Verdict::Changed,
    })
}

/// The file that a signed one was made from, or `None` if it is not signed. With no key, this
/// still checks that the stubs stand for that file's code.
pub fn unsigned_form(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some(note) = Note::read(bytes)? else {
        return Ok(None);
    };
    let prepared = prepare(bytes, &note.options)?;
    let mut expected = prepared.bytes().to_vec();
    let is_sound = expected.len() == bytes.len() && {
        for (offset, filling) in prepared.blanks(&Key::from_bytes([0; Key::SIZE]))? {
            let place = offset as usize..offset as usize + filling.len();
            expected[place.clone()].copy_from_slice(&bytes[place]);
        }
        let mut exchanges = prepared.sites().iter().filter_map(|site| site.exchanges);
        expected == bytes && exchanges.all(|offsets| crate::full::is_some_order(bytes, offsets))
    };
    ensure!(
        is_sound,
        "it was changed after it was signed; sign the original file again"
    );
    hauberk_rewrite::original(bytes)
}
