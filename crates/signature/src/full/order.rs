//! The order in which a site passes its six arguments.

use super::{Kind, first_block, mac};
use crate::Key;
use crate::calls::ARGUMENTS;

/// Argument `n` travels in the register that the kernel reads for argument `self.0[n]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Order([u8; ARGUMENTS]);

impl Order {
    /// The kernel's own.
    pub const PLAIN: Order = Order([0, 1, 2, 3, 4, 5]);
    /// How many there are: 6!
    pub const COUNT: u32 = 720;

    /// An order that cannot be guessed without the key, and is the same each time for one `site`.
    pub fn draw(key: &Key, site: u64) -> Order {
        let random = mac(key, &first_block(Kind::Order, 0, site));
        Order::from_rank((random % u64::from(Order::COUNT)) as u32).expect("the rank is in range")
    }

    /// The order at this place in the sorted list of all.
    pub fn from_rank(mut rank: u32) -> Option<Order> {
        if rank >= Order::COUNT {
            return None;
        }
        let (mut places, mut weight) = (Order::PLAIN.0, Order::COUNT);
        for first in 0..ARGUMENTS {
            weight /= (ARGUMENTS - first) as u32;
            places[first..=first + (rank / weight) as usize].rotate_right(1);
            rank %= weight;
        }
        Some(Order(places))
    }

    pub fn rank(self) -> u32 {
        (0..ARGUMENTS).fold(0, |rank, first| {
            let rest = &self.0[first..];
            let smaller = rest.iter().filter(|&&place| place < rest[0]).count();
            rank * rest.len() as u32 + smaller as u32
        })
    }

    /// For each argument, the register that it travels in.
    pub fn places(self) -> [usize; ARGUMENTS] {
        self.0.map(usize::from)
    }

    /// The arguments, from what a site left in the registers.
    pub fn restore<T: Copy>(self, registers: [T; ARGUMENTS]) -> [T; ARGUMENTS] {
        self.places().map(|place| registers[place])
    }

    /// The exchanges of registers that make this order. Run backwards, they undo it.
    pub fn exchanges(self) -> Vec<(usize, usize)> {
        let mut bound_for = self.places();
        let mut exchanges = Vec::new();
        for register in 0..ARGUMENTS {
            while bound_for[register] != register {
                let other = bound_for[register];
                exchanges.push((register, other));
                bound_for.swap(register, other);
            }
        }
        exchanges
    }
}
