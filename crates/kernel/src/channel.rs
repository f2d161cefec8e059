//! Reads what `kernel/guest/init.c` sends: frames of a kind, a length and that many bytes.

use anyhow::{Result, bail};

#[derive(Debug, PartialEq)]
pub enum Frame {
    /// The command is about to run.
    Start,
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Status(u8),
}

#[derive(Default)]
pub struct Channel {
    pending: Vec<u8>,
}

impl Channel {
    /// The frames that `bytes` complete.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<Vec<Frame>> {
        self.pending.extend(bytes);
        let mut frames = Vec::new();
        let mut unread = &self.pending[..];
        while let [kind, length, rest @ ..] = unread {
            let Some((payload, rest)) = rest.split_at_checked(usize::from(*length)) else {
                break;
            };
            frames.push(match (kind, payload) {
                (b's', []) => Frame::Start,
                (b'o', _) => Frame::Stdout(payload.to_vec()),
                (b'e', _) => Frame::Stderr(payload.to_vec()),
                (b'x', &[status]) => Frame::Status(status),
                _ => bail!("the guest's output is garbled; the command must leave its port alone"),
            });
            unread = rest;
        }
        self.pending = unread.to_vec();
        Ok(frames)
    }
}

#[cfg(test)]
mod tests {
    use super::{Channel, Frame};

    #[test]
    fn a_frame_may_arrive_in_pieces() {
        let mut channel = Channel::default();
        assert_eq!(channel.receive(b"o\x03x").unwrap(), []);
        let frames = channel.receive(b"\x01\x00x\x01\x07e").unwrap();
        let output = Frame::Stdout(b"x\x01\x00".to_vec());
        assert_eq!(frames, [output, Frame::Status(7)]);
    }

    #[test]
    fn garbage_is_an_error() {
        assert!(Channel::default().receive(b"x\x00").is_err());
        assert!(Channel::default().receive(b"?\x01a").is_err());
    }
}
