//! Binds calls to the full addresses of the stubs.
//!
//! Those are known only once the loader has run. So a short-lived tracer stops the program at its
//! entry point, and makes it install a filter that lists them.
#![allow(unsafe_code)]

use crate::enter::{explain_refused_filter, filter_flags};
use crate::filter::Filter;
use crate::listener::Listener;
use crate::process;
use anyhow::{Context, Result, ensure};
use hauberk_host::maps;
use libc::{c_long, c_uint, user_regs_struct};
use rustix::process::{self as kernel, Pid, PidfdFlags, PidfdGetfdFlags};
use std::fs::File;
use std::io::{self, Error, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;

const BREAKPOINT: u8 = 0xcc;
/// What lies over the entry point meanwhile: a breakpoint, `syscall`, and a breakpoint.
const PATCH: [u8; 4] = [BREAKPOINT, 0x0f, 0x05, BREAKPOINT];

/// Arranges for the next program that this process executes to get `filter`, with its places
/// filled in. If that fails, the program dies before its entry point.
pub fn arrange(filter: &Filter, reporter: Option<&UnixStream>) -> Result<()> {
    let tracee = Tracee(kernel::getpid());
    let kept = reporter.map(AsRawFd::as_raw_fd);
    process::detach_tracer(kept.as_slice(), |answer| {
        let seized = tracee.seize();
        if answer(seized.as_ref().err()).and(seized).is_ok() {
            if let Err(error) = tracee.bind(filter, reporter) {
                let _ = writeln!(io::stderr(), "hauberk: cannot bind addresses: {error:#}");
            }
        }
    })
    .context("--bind-addresses needs ptrace, which a debugger has taken or a policy forbids")
}

struct Tracee(Pid);

impl Tracee {
    /// # Safety
    /// `address` and `data` must be what the request takes.
    unsafe fn request(&self, request: c_uint, address: usize, data: usize) -> io::Result<()> {
        // SAFETY: passed on to the caller.
        match unsafe { libc::ptrace(request, self.0.as_raw_pid(), address, data) } {
            -1 => Err(Error::last_os_error()),
            _ => Ok(()),
        }
    }

    fn seize(&self) -> io::Result<()> {
        let options = libc::PTRACE_O_EXITKILL | libc::PTRACE_O_TRACEEXEC;
        // SAFETY: the request takes no pointer.
        unsafe { self.request(libc::PTRACE_SEIZE, 0, options as usize) }
    }

    fn resume(&self, signal: i32) -> io::Result<()> {
        // SAFETY: the request takes no pointer.
        unsafe { self.request(libc::PTRACE_CONT, 0, signal as usize) }
    }

    fn registers(&self) -> io::Result<user_regs_struct> {
        // SAFETY: the structure is plain numbers, and is the request's.
        unsafe {
            let mut registers: user_regs_struct = std::mem::zeroed();
            self.request(libc::PTRACE_GETREGS, 0, &raw mut registers as usize)?;
            Ok(registers)
        }
    }

    fn set_registers(&self, registers: user_regs_struct) -> io::Result<()> {
        // SAFETY: the structure is the request's.
        unsafe { self.request(libc::PTRACE_SETREGS, 0, &raw const registers as usize) }
    }

    fn swap_blocked_signals(&self, new: u64) -> io::Result<u64> {
        let (size, mut old) = (size_of::<u64>(), 0u64);
        // SAFETY: each request takes a size, and a set of that size.
        unsafe {
            self.request(libc::PTRACE_GETSIGMASK, size, &raw mut old as usize)?;
            self.request(libc::PTRACE_SETSIGMASK, size, &raw const new as usize)?;
        }
        Ok(old)
    }

    /// Waits for the stop after the breakpoint that ends at `address`, or else for that of `execve`.
    /// False if the program ended first.
    fn reaches(&self, address: Option<u64>) -> io::Result<bool> {
        loop {
            let mut status = 0;
            // SAFETY: `status` outlives the call.
            if unsafe { libc::waitpid(self.0.as_raw_pid(), &mut status, libc::__WALL) } < 0 {
                return Err(Error::last_os_error());
            }
            if !libc::WIFSTOPPED(status) {
                return Ok(false);
            }
            match (status >> 16, libc::WSTOPSIG(status)) {
                (libc::PTRACE_EVENT_EXEC, _) if address.is_none() => return Ok(true),
                (libc::PTRACE_EVENT_EXEC, _) => return Err(Error::other("it executed another")),
                (0, libc::SIGTRAP) if Some(self.registers()?.rip) == address => return Ok(true),
                (0, signal) => self.resume(signal)?,
                _ => self.resume(0)?,
            }
        }
    }

    fn entry_point(&self) -> Result<u64> {
        let vector = std::fs::read(format!("/proc/{}/auxv", self.0))?;
        let word = |bytes: &[u8]| u64::from_ne_bytes(std::array::from_fn(|index| bytes[index]));
        let mut pairs = vector.chunks_exact(2 * size_of::<u64>());
        let pair = pairs.find(|pair| word(pair) == libc::AT_ENTRY);
        Ok(word(
            &pair.context("it has no entry point")?[size_of::<u64>()..],
        ))
    }

    fn bind(&self, filter: &Filter, reporter: Option<&UnixStream>) -> Result<()> {
        if !self.reaches(None)? {
            return Ok(());
        }
        let entry = self.entry_point()?;
        let path = format!("/proc/{}/mem", self.0);
        let memory = File::options().read(true).write(true).open(path)?;
        let mut original = PATCH;
        memory.read_exact_at(&mut original, entry)?;
        memory.write_all_at(&PATCH, entry)?;
        self.resume(0)?;
        if !self.reaches(Some(entry + 1))? {
            return Ok(());
        }
        let saved = self.registers()?;
        // No handler may run while the key is on the stack.
        let blocked = self.swap_blocked_signals(!(1 << (libc::SIGTRAP - 1)))?;
        self.install(filter, reporter, &memory, saved)?;
        self.swap_blocked_signals(blocked)?;
        memory.write_all_at(&original, entry)?;
        self.set_registers(user_regs_struct {
            rip: entry,
            ..saved
        })?;
        // SAFETY: the request takes no pointer.
        Ok(unsafe { self.request(libc::PTRACE_DETACH, 0, 0) }?)
    }

    /// `saved` are the registers at the patch's first breakpoint.
    fn install(
        &self,
        filter: &Filter,
        reporter: Option<&UnixStream>,
        memory: &File,
        saved: user_regs_struct,
    ) -> Result<()> {
        let start_call = |number: c_long, [rdi, rsi, rdx]: [u64; 3]| {
            let rax = number as u64;
            self.set_registers(user_regs_struct {
                rax,
                rdi,
                rsi,
                rdx,
                ..saved
            })?;
            self.resume(0)
        };
        let finish_call = || -> Result<i64> {
            let end = saved.rip - 1 + PATCH.len() as u64;
            ensure!(self.reaches(Some(end))?, "the program ended");
            Ok(self.registers()?.rax as i64)
        };

        let mappings = maps::read(self.0)?.into_iter();
        let stubs = mappings.filter(|m| m.is_vdso() || m.execute_only && m.name.is_absolute());
        let places: Vec<_> = stubs.map(|mapping| mapping.addresses).collect();
        let places = Some(&places[..]);
        let instructions = Filter { places, ..*filter }.build();

        // A sock_fprog, and its instructions after it, go below the stack pointer.
        let header_size = size_of::<libc::sock_fprog>();
        let at = saved.rsp - (header_size + size_of_val(&instructions[..])) as u64;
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

        let program = kernel::pidfd_open(self.0, PidfdFlags::empty())?;
        let listener = Listener(kernel::pidfd_getfd(
            program,
            result as _,
            PidfdGetfdFlags::empty(),
        )?);
        // The program must not keep the listener. Its call to close it has no tag.
        start_call(libc::SYS_close, [result as u64, 0, 0])?;
        let call = listener.receive()?;
        ensure!(
            call.pid as i32 == self.0.as_raw_pid(),
            "a thread made an unsigned call"
        );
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
