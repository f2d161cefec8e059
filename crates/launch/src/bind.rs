//! Binds calls to the full addresses of the stubs.
//!
//! Those are known only once the loader has run. So a short-lived tracer stops the program at its
//! entry point, and makes it install a filter that lists them.
#![allow(unsafe_code)]

use crate::enter::{explain_refused_filter, filter_flags};
use crate::filter::Filter;
use crate::listener::Listener;
use crate::process;
use crate::stream::process_of;
use anyhow::{Context, Result, ensure};
use hauberk_host::maps;
use hauberk_host::ptrace::{self, BREAKPOINT, Registers, Stop, Tid};
use hauberk_signature::calls::INSTRUCTION;
use libc::c_long;
use rustix::process::{self as kernel, PidfdGetfdFlags};
use std::fs::File;
use std::io::{self, Error, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;

/// What lies over the entry point meanwhile.
const PATCH: [&[u8]; 3] = [BREAKPOINT, &INSTRUCTION, BREAKPOINT];

/// Arranges for the next program that this process executes to get `filter`, with its places
/// filled in. If that fails, the program dies before its entry point.
pub fn arrange(filter: &Filter, reporter: Option<&UnixStream>) -> Result<()> {
    let tracee = Tracee(kernel::getpid().as_raw_pid());
    let kept = reporter.map(AsRawFd::as_raw_fd);
    process::detach_tracer(kept.as_slice(), |answer| {
        let seized = ptrace::seize(tracee.0, 0);
        if answer(seized.as_ref().err()).and(seized).is_ok() {
            if let Err(error) = tracee.bind(filter, reporter) {
                let _ = writeln!(io::stderr(), "hauberk: cannot bind addresses: {error:#}");
            }
        }
    })
    .context("--bind-addresses needs ptrace, which a debugger has taken or a policy forbids")
}

struct Tracee(Tid);

impl Tracee {
    /// Waits for the stop at the breakpoint at `address`, or else for that of `execve`. False if the
    /// program ended first.
    fn reaches(&self, address: Option<u64>) -> io::Result<bool> {
        let is_there = || Registers::of(self.0).map(|it| Some(it.breakpoint()) == address);
        loop {
            match ptrace::wait()?.pop().map_or(Stop::Gone, |(_, stop)| stop) {
                Stop::Gone => return Ok(false),
                Stop::Exec if address.is_none() => return Ok(true),
                Stop::Exec => return Err(Error::other("it executed another")),
                Stop::Signal(libc::SIGTRAP) if is_there()? => return Ok(true),
                Stop::Signal(signal) => ptrace::resume(self.0, signal)?,
                _ => ptrace::resume(self.0, 0)?,
            }
        }
    }

    fn bind(&self, filter: &Filter, reporter: Option<&UnixStream>) -> Result<()> {
        if !self.reaches(None)? {
            return Ok(());
        }
        let vector = procfs::process::Process::new(self.0)?.auxv()?;
        let entry = *vector
            .get(&libc::AT_ENTRY)
            .context("it has no entry point")?;
        let path = format!("/proc/{}/mem", self.0);
        let memory = File::options().read(true).write(true).open(path)?;
        let mut original = PATCH.concat();
        memory.read_exact_at(&mut original, entry)?;
        memory.write_all_at(&PATCH.concat(), entry)?;
        ptrace::resume(self.0, 0)?;
        if !self.reaches(Some(entry))? {
            return Ok(());
        }
        let mut saved = Registers::of(self.0)?;
        // No handler may run while the key is on the stack.
        let blocked = ptrace::swap_blocked_signals(self.0, !(1 << (libc::SIGTRAP - 1)))?;
        self.install(filter, reporter, &memory, saved)?;
        ptrace::swap_blocked_signals(self.0, blocked)?;
        memory.write_all_at(&original, entry)?;
        saved.go_to(entry);
        saved.store(self.0)?;
        Ok(ptrace::detach(self.0)?)
    }

    /// `saved` are the registers at the patch's first breakpoint.
    fn install(
        &self,
        filter: &Filter,
        reporter: Option<&UnixStream>,
        memory: &File,
        saved: Registers,
    ) -> Result<()> {
        let instruction = saved.breakpoint() + BREAKPOINT.len() as u64;
        let start_call = |number: c_long, [first, second, third]: [u64; 3]| {
            let mut registers = saved;
            registers.go_to(instruction);
            registers.prepare_call(number as u32, [first, second, third, 0, 0, 0]);
            registers.store(self.0)?;
            ptrace::resume(self.0, 0)
        };
        let finish_call = || -> Result<i64> {
            let end = instruction + INSTRUCTION.len() as u64;
            ensure!(self.reaches(Some(end))?, "the program ended");
            Ok(Registers::of(self.0)?.result())
        };

        let mappings = maps::read(self.0)?.into_iter();
        let stubs = mappings.filter(|m| m.is_vdso() || m.is_execute_only() && m.name.is_absolute());
        let places: Vec<_> = stubs.map(|mapping| mapping.addresses).collect();
        let places = Some(&places[..]);
        let instructions = Filter { places, ..*filter }.build();

        // A sock_fprog, and its instructions after it, go below the stack pointer.
        let header_size = size_of::<libc::sock_fprog>();
        let at = saved.stack() - (header_size + size_of_val(&instructions[..])) as u64;
        let header = [instructions.len() as u64, at + header_size as u64];
        let mut bytes = header.map(u64::to_ne_bytes).concat();
        for libc::sock_filter { code, jt, jf, k } in instructions {
            bytes.extend([&code.to_ne_bytes()[..], &[jt, jf], &k.to_ne_bytes()].concat());
        }
        memory.write_all_at(&bytes, at)?;
        // A library's constructor may have started threads.
        let all_threads = libc::SECCOMP_FILTER_FLAG_TSYNC | libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
        let flags = filter_flags(reporter.is_some()) | all_threads;
        start_call(
            libc::SYS_seccomp,
            [libc::SECCOMP_SET_MODE_FILTER.into(), flags, at],
        )?;
        let result = finish_call()?;
        memory.write_all_at(&vec![0; bytes.len()], at)?;
        if result < 0 {
            return Err(explain_refused_filter(Error::from_raw_os_error(
                -result as i32,
            )));
        }
        let Some(reporter) = reporter else {
            return Ok(());
        };

        let program = process_of(self.0 as u32).context("the program ended")?;
        let listener = Listener(kernel::pidfd_getfd(
            program,
            result as _,
            PidfdGetfdFlags::empty(),
        )?);
        // The program must not keep the listener. Its call to close it has no tag.
        start_call(libc::SYS_close, [result as u64, 0, 0])?;
        let call = listener.receive()?;
        ensure!(call.pid as i32 == self.0, "a thread made an unsigned call");
        listener.allow(&call);
        ensure!(
            finish_call()? == 0,
            "the program kept the filter's listener"
        );
        // SAFETY: the message is valid while it is lent.
        let send = |message: &_| unsafe { libc::sendmsg(reporter.as_raw_fd(), message, 0) };
        ensure!(
            process::send_descriptor(listener.0.as_raw_fd(), send) > 0,
            "the reporter is gone"
        );
        Ok(())
    }
}
