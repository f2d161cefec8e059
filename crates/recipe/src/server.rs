//! Runs a client against a server that lives only for that run, on a free loopback port.

use anyhow::{Result, bail};
use hauberk_host::process::{self, Bounds, Finished, Group, POLL, Usage};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};

/// Gives how the client finished, and the server with what it used while the client ran.
pub fn exchange(
    server: &mut Command,
    client: &mut Command,
    bounds: Bounds,
) -> Result<(Finished, Finished)> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
    let port = address.port().to_string();
    let server = Group::start(server.env("PORT", &port), bounds)?;
    let mut server = await_listening(server, address, bounds.time)?;

    let cpu_before = server.cpu_so_far();
    let mut client = process::run(client.env("PORT", &port), bounds)?;
    let cpu = server.cpu_so_far().saturating_sub(cpu_before);

    let died = server.ends_within(Duration::ZERO);
    let mut server = server.stop()?;
    if died {
        bail!("the server {} under load{}", server.ending, server.log());
    }
    server.usage = Usage {
        cpu,
        wall: client.usage.wall,
        peak_memory: server.usage.peak_memory,
    };
    if !client.succeeded() {
        client.stderr.extend(&server.stderr);
    }
    Ok((client, server))
}

fn await_listening(mut server: Group, address: SocketAddr, limit: Duration) -> Result<Group> {
    let started = Instant::now();
    while TcpStream::connect_timeout(&address, POLL).is_err() {
        process::check_interrupt()?;
        if server.ends_within(POLL) {
            let server = server.stop()?;
            let (ending, log) = (server.ending, server.log());
            bail!("the server {ending} before it listened; it must stay in the foreground{log}");
        }
        if started.elapsed() > limit {
            let (seconds, log) = (limit.as_secs_f64(), server.stop()?.log());
            bail!("the server did not listen on 127.0.0.1:$PORT in {seconds} s{log}");
        }
    }
    Ok(server)
}
