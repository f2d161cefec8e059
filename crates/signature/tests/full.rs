//! The full signature, against its vectors and its promises.

use hauberk_signature::Key;
use hauberk_signature::full::{Argument, Claim, Descriptor, MAX_STRING, Order, is_signature};
use std::collections::HashSet;
use std::ffi::CString;

fn bytes(hex: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn number(hex: &str) -> u64 {
    u64::from_str_radix(hex, 16).unwrap()
}

fn orders() -> impl Iterator<Item = Order> {
    (0..).map_while(Order::from_rank)
}

struct Vector {
    key: Key,
    claim: Claim,
    message: Vec<u8>,
    signature: u64,
}

fn rows(file: &str) -> Vec<&str> {
    let is_row = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let rows: Vec<_> = file.lines().filter(is_row).collect();
    assert!(!rows.is_empty());
    rows
}

fn vectors() -> Vec<Vector> {
    let file = include_str!("../../../tests/vectors/full-signature.txt");
    rows(file).into_iter().map(parse).collect()
}

fn parse(row: &str) -> Vector {
    let fields: Vec<_> = row.split(' ').collect();
    let is_named = |order: &Order| order.places().map(|at| at.to_string()).concat() == fields[2];
    let arguments = std::array::from_fn(|index| match fields[4 + index].split_at(1) {
        ("v", value) => Argument::Value(number(value)),
        ("s", text) => Argument::String(CString::new(bytes(text)).unwrap()),
        _ => Argument::Free,
    });
    Vector {
        key: Key::from_bytes(bytes(fields[0]).try_into().unwrap()),
        claim: Claim {
            number: fields[1].parse().unwrap(),
            order: orders().find(is_named).unwrap(),
            offset: number(fields[3]),
            arguments,
        },
        message: bytes(fields[10]),
        signature: number(fields[11]),
    }
}

#[test]
fn vectors_sign_and_open() {
    for vector in vectors() {
        assert_eq!(vector.claim.message(), Some(vector.message));
        assert_eq!(vector.claim.sign(&vector.key), Some(vector.signature));
        let opened = Descriptor::open(&vector.key, vector.signature);
        assert_eq!(opened, Some(vector.claim.descriptor()));
    }
}

#[test]
fn fields_out_of_range_are_refused() {
    let file = include_str!("../../../tests/vectors/full-signature-refused.txt");
    for row in rows(file) {
        let fields: Vec<_> = row.split(' ').collect();
        let key = Key::from_bytes(bytes(fields[0]).try_into().unwrap());
        assert_eq!(Descriptor::open(&key, number(fields[2])), None, "{row}");
    }
}

#[test]
fn no_changed_bit_verifies() {
    for vector in vectors() {
        for changed in (0..u64::BITS).map(|bit| vector.signature ^ 1 << bit) {
            let Some(Descriptor { number, order, .. }) = Descriptor::open(&vector.key, changed)
            else {
                continue;
            };
            let claim = Claim {
                number,
                order,
                ..vector.claim.clone()
            };
            assert_ne!(claim.sign(&vector.key), Some(changed));
        }
    }
}

#[test]
fn no_plain_number_is_a_signature() {
    const X32_GETPID: u64 = 1 << 30 | 39;
    for plain in [0, 39, X32_GETPID, u64::MAX] {
        assert!(!is_signature(plain));
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    let Vector { key, mut claim, .. } = vectors().remove(0);
    for (length, fits) in [(MAX_STRING - 1, true), (MAX_STRING, false)] {
        claim.arguments[0] = Argument::String(CString::new(vec![b'a'; length]).unwrap());
        assert_eq!(claim.sign(&key).is_some(), fits);
    }
    claim.arguments[0] = Argument::Free;
    claim.number = 1024;
    assert_eq!(claim.sign(&key), None);
}

#[test]
fn every_order_is_made_and_restored() {
    assert_eq!(orders().collect::<HashSet<_>>().len(), 720);
    for (rank, order) in orders().enumerate() {
        assert_eq!(order.rank() as usize, rank);
        let arguments = ['a', 'b', 'c', 'd', 'e', 'f'];
        let mut registers = arguments;
        for (one, other) in order.exchanges() {
            registers.swap(one, other);
        }
        assert_eq!(order.restore(registers), arguments);
    }
}

#[test]
fn sites_draw_every_order() {
    let key = &vectors()[0].key;
    let drawn: HashSet<_> = (0..20_000).map(|site| Order::draw(key, site)).collect();
    assert_eq!(drawn.len(), 720);
}
