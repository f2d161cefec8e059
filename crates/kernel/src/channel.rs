//! Reads what `kernel/guest/init.c` sends: frames of a kind, a length and that many bytes.

use anyhow::{Result, bail};
use std::io::Write;

#[derive(Default)]
pub struct Channel {
    /// The command was about to run.
    pub has_started: bool,
    pub status: Option<u8>,
    pending: Vec<u8>,
}

impl Channel {
    /// Acts on the frames that `bytes` complete. The command's output goes to `out` and `err`.
    pub fn receive(
        &mut self,
        bytes: &[u8],
        out: &mut dyn Write,
        err: &mut dyn Write,
    ) -> Result<()> {
        self.pending.extend(bytes);
        let mut unread = &self.pending[..];
        while let [kind, length, rest @ ..] = unread {
            let Some((payload, rest)) = rest.split_at_checked(usize::from(*length)) else {
                break;
            };
            match (kind, payload) {
                (b's', []) => self.has_started = true,
                (b'o', _) => out.write_all(payload)?,
                (b'e', _) => err.write_all(payload)?,
                (b'x', &[status]) => self.status = Some(status),
                _ => bail!("the guest's output is garbled; the command must leave its port alone"),
            }
            unread = rest;
        }
        self.pending = unread.to_vec();
        Ok(out.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use super::Channel;
    use std::io::sink;

    #[test]
    fn a_frame_may_arrive_in_pieces() {
        let (mut channel, mut out) = (Channel::default(), Vec::new());
        channel.receive(b"o\x03x", &mut out, &mut sink()).unwrap();
        assert!(out.is_empty());
        channel
            .receive(b"\x01\x00x\x01\x07e", &mut out, &mut sink())
            .unwrap();
        assert_eq!((&out[..], channel.status), (&b"x\x01\x00"[..], Some(7)));
    }

    #[test]
    fn garbage_is_an_error() {
        let receive = |bytes| Channel::default().receive(bytes, &mut sink(), &mut sink());
        assert!(receive(b"x\x00").is_err());
        assert!(receive(b"?\x01a").is_err());
    }
}
