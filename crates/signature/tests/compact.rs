//! The MAC and the compact signature against their known answers.

use hauberk_signature::compact::{Carrier, Claim, coverable, mask};
use hauberk_signature::{Key, calls};

fn key() -> Key {
    Key::from_bytes(std::array::from_fn(|byte| byte as u8 * 0x11))
}

fn number(name: &str) -> u32 {
    calls::by_name(name).unwrap().number
}

fn hex(text: &str) -> u64 {
    u64::from_str_radix(text, 16).unwrap()
}

/// From the reference implementation of Chaskey-12, for the messages 0, 1, … of these lengths.
#[test]
fn chaskey_gives_the_published_answers() {
    for (length, answer) in [
        (0, 0xdd3e_1849_d682_4555),
        (1, 0xed1d_a89e_c931_79ca),
        (15, 0x6a3e_e3d3_5c04_3397),
        (16, 0xd139_70d7_be9b_2350),
        (17, 0x32ac_d914_bfda_3bc8),
        (31, 0xfd42_c39d_08ab_71a0),
        (32, 0xb465_c241_2610_bf84),
        (33, 0x89c4_a9dd_b53e_6991),
        (48, 0xaa04_7f07_c5ae_8db4),
        (63, 0xfc7f_9df7_991b_87bc_u64),
    ] {
        let message: Vec<u8> = (0..length).collect();
        assert_eq!(key().mac(&message)[..8], answer.to_be_bytes(), "{length}");
    }
}

#[test]
fn tags_match_the_vectors() {
    let vectors = include_str!("../../../tests/vectors/compact-signatures.txt");
    let rows: Vec<_> = vectors
        .lines()
        .filter(|row| !row.starts_with('#'))
        .collect();
    assert!(!rows.is_empty());
    for row in rows {
        let fields: Vec<_> = row.split_whitespace().collect();
        let argument = |index| {
            Some(fields[2 + index])
                .filter(|&f: &&str| f != "-")
                .map(hex)
        };
        let claim = Claim::new(
            number(fields[0]),
            hex(fields[1]),
            std::array::from_fn(argument),
        );
        assert_eq!(claim.unwrap().tag(&key()), hex(fields[8]), "{row}");
    }
}

#[test]
fn only_one_call_has_no_room() {
    let calls = calls::all();
    assert!(calls.is_sorted_by(|a, b| a.number < b.number));
    let no_room = calls.iter().filter(|c| Carrier::of(c.number).is_none());
    assert!(no_room.map(|call| call.name).eq(["io_pgetevents"]));
    assert_eq!(Carrier::of(1000), None);
}

#[test]
fn a_claim_must_fit_its_address() {
    let constants = [Some(1), Some(1 << 32), Some(u64::MAX), Some(4), None, None];
    let covered = coverable(number("write"), constants);
    assert_eq!(mask(&covered), 0b101);
    assert!(Claim::new(number("write"), 0x1045, covered).is_some());
    assert!(Claim::new(number("write"), 0x1044, covered).is_none());
    assert!(Claim::new(number("write"), 0x104f, constants).is_none());
}
