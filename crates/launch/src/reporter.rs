//! The process that hears of violations, reports them and kills.
//!
//! It enforces nothing: the kernel holds a refused call until the reporter answers, and fails it
//! with `ENOSYS` if the reporter is gone. It starts before the key is drawn, outside the program's
//! namespaces, and ends with the last process that the filter binds.

use crate::listener::Listener;
use crate::stream::{KILLED, Stream, process_of};
use crate::violation::Violation;
use crate::{OnViolation, process};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{self as kernel, PidfdFlags, Signal};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

/// Returns the socket on which the reporter waits for the filter's listener. If it gets none, it
/// ends with this process. At its end it removes `leftovers`.
pub fn start(policy: OnViolation, leftovers: Option<&Path>) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let first = kernel::pidfd_open(kernel::getpid(), PidfdFlags::empty())?;
    process::detach(&[theirs.as_raw_fd(), first.as_raw_fd()], || {
        match process::receive_descriptor(&theirs) {
            Some(listener) => serve(&Listener(listener), &first, policy),
            None => drop(poll(&mut [PollFd::new(&first, PollFlags::IN)], None)),
        }
        if let Some(folder) = leftovers {
            let _ = std::fs::remove_dir_all(folder);
        }
    })?;
    Ok(ours)
}

/// In place of a reporter: removes `leftovers` once no one holds the returned socket.
pub fn start_sweeper(leftovers: &Path) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    process::detach(&[theirs.as_raw_fd()], || {
        Stream::default().release_pipe();
        let _ = io::copy(&mut &theirs, &mut io::sink());
        let _ = std::fs::remove_dir_all(leftovers);
    })?;
    Ok(ours)
}

fn serve(listener: &Listener, first: &OwnedFd, policy: OnViolation) {
    let mut stream = Stream::default();
    let mut watched = vec![
        PollFd::new(&listener.0, PollFlags::IN),
        PollFd::new(first, PollFlags::IN),
    ];
    while rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok() {
        let events = watched[0].revents();
        if events.contains(PollFlags::IN) {
            handle_call(listener, policy, &mut stream);
        } else if !events.is_empty() {
            return;
        }
        if watched.get(1).is_some_and(|end| !end.revents().is_empty()) {
            watched.pop();
            stream.release_pipe();
        }
    }
}

fn handle_call(listener: &Listener, policy: OnViolation, stream: &mut Stream) {
    let Ok(call) = listener.receive() else {
        return;
    };
    let (thread, data) = (call.pid, call.data);
    let violation = Violation::locate(thread, data.arch, data.nr as u32, data.instruction_pointer);
    if policy == OnViolation::Log {
        stream.tell(thread, violation, "allowed");
        return listener.allow(&call);
    }
    // A signal can end the thread's wait, so a handle is taken before the report, which may
    // block. The report comes before the kill, so that whoever waits for the process has it.
    let process = process_of(thread);
    stream.tell(thread, violation, KILLED);
    if process.is_none_or(|process| kernel::pidfd_send_signal(process, Signal::KILL).is_err()) {
        listener.fail(&call);
    }
}
