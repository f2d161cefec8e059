//! Chaskey-12 (Mouha, 2015; ISO/IEC 29192-6). It needs only 32-bit additions, rotations and
//! exclusive ors, so a seccomp filter can compute it.

/// A key, a block or the state, as little-endian words.
pub type Block = [u32; 4];

pub const BLOCK_SIZE: usize = 16;
pub const ROUNDS: usize = 12;

pub fn to_block(bytes: [u8; BLOCK_SIZE]) -> Block {
    let whole = u128::from_le_bytes(bytes);
    std::array::from_fn(|word| (whole >> (32 * word)) as u32)
}

fn to_bytes(block: Block) -> [u8; BLOCK_SIZE] {
    std::array::from_fn(|byte| block[byte / 4].to_le_bytes()[byte % 4])
}

/// Doubles in GF(2^128). Doubling the key gives the subkey for a whole last block.
pub fn double(block: Block) -> Block {
    const REDUCTION: u128 = 0x87;
    let whole = u128::from_le_bytes(to_bytes(block));
    to_block(((whole << 1) ^ ((whole >> 127) * REDUCTION)).to_le_bytes())
}

fn permute([mut a, mut b, mut c, mut d]: Block) -> Block {
    for _ in 0..ROUNDS {
        a = a.wrapping_add(b);
        b = b.rotate_left(5) ^ a;
        a = a.rotate_left(16);
        c = c.wrapping_add(d);
        d = d.rotate_left(8) ^ c;
        a = a.wrapping_add(d);
        d = d.rotate_left(13) ^ a;
        c = c.wrapping_add(b);
        b = b.rotate_left(7) ^ c;
        c = c.rotate_left(16);
    }
    [a, b, c, d]
}

fn xor(left: Block, right: Block) -> Block {
    std::array::from_fn(|word| left[word] ^ right[word])
}

/// The whole tag of a message of any length.
pub fn mac(key: Block, message: &[u8]) -> [u8; BLOCK_SIZE] {
    let block = |bytes: &[u8]| {
        let mut padded = [0; BLOCK_SIZE];
        padded[..bytes.len()].copy_from_slice(bytes);
        if let Some(next) = padded.get_mut(bytes.len()) {
            *next = 1;
        }
        to_block(padded)
    };
    let (head, last) = message.split_at(message.len().saturating_sub(1) / BLOCK_SIZE * BLOCK_SIZE);
    let absorb = |state, bytes| permute(xor(state, block(bytes)));
    let state = head.chunks(BLOCK_SIZE).fold(key, absorb);
    let subkey = match last.len() {
        BLOCK_SIZE => double(key),
        _ => double(double(key)),
    };
    to_bytes(xor(absorb(xor(state, subkey), last), subkey))
}
