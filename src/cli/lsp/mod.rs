//! `firstapply lsp`. `docs/editors.md` is its manual.
//!
//! One thread reads messages and one analyses, so the thread that answers never waits for either.
//!
//! | file | its job |
//! |---|---|
//! | `flags` | the command line |
//! | `documents` | the editor's open buffers, and the way between its URIs and real paths |
//! | `positions` | the protocol's lines and UTF-16 columns |
//! | `buffered` | the files on disk with the buffers in their place, and whether they have changed |
//! | `diagnostics` | which findings are shown, and where |
//! | `projects` | the analysis of each project that has an open file |
//! | `actions`, `hover` | fixes as code actions, and the pages of rules |
//! | `client` | what the editor can do, and what it has been told |
//! | `server` | what to do about each message |

mod actions;
mod buffered;
mod client;
mod diagnostics;
mod documents;
mod flags;
mod hover;
mod positions;
mod projects;
mod server;
#[cfg(test)]
mod tests;

use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Instant;
use std::{io, thread};

use anyhow::{Context, Result};
use lsp_server::Message;

use super::output;
use crate::finding::Severity;
pub use flags::Args;
use projects::{Analyses, Job};
use server::Server;

enum Event {
    Received(Message),
    Analysed(Analyses),
    /// The editor has gone.
    Closed,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (sender, events) = mpsc::channel();
    let jobs = start_analyser(sender.clone(), move |job| {
        job.run(|project, documents| project.analyse(documents, &args))
    });
    thread::spawn(move || read_messages(&sender));
    let send = |message: Message| message.write(&mut io::stdout().lock());
    serve(&events, &jobs, send).context("cannot write to the editor")
}

fn read_messages(events: &Sender<Event>) {
    loop {
        match Message::read(&mut io::stdin().lock()) {
            Ok(Some(message)) => drop(events.send(Event::Received(message))),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                // The error itself would repeat the message, which may hold a file of secrets.
                output::complain(Severity::Warning, "passed over a malformed message");
            }
            Ok(None) | Err(_) => break,
        }
    }
    events.send(Event::Closed).ok();
}

/// Nothing waits for its thread, so an exit need not wait for an analysis.
fn start_analyser(
    events: Sender<Event>,
    analyse: impl Fn(Job) -> Analyses + Send + 'static,
) -> Sender<Job> {
    let (sender, jobs) = mpsc::channel();
    thread::spawn(move || {
        for job in jobs {
            events.send(Event::Analysed(analyse(job))).ok();
        }
    });
    sender
}

fn serve(
    events: &Receiver<Event>,
    jobs: &Sender<Job>,
    mut send: impl FnMut(Message) -> io::Result<()>,
) -> io::Result<ExitCode> {
    let mut server = Server::default();
    loop {
        let event = match server.next_analysis() {
            Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => events.recv().map_err(RecvTimeoutError::from),
        };
        match event {
            Ok(Event::Received(Message::Notification(it))) if it.method == "exit" => break,
            Ok(Event::Received(message)) => server.receive(message),
            Ok(Event::Analysed(analyses)) => server.finish_analysis(analyses),
            Err(RecvTimeoutError::Timeout) => drop(jobs.send(server.start_analysis())),
            Ok(Event::Closed) | Err(RecvTimeoutError::Disconnected) => break,
        }
        server.client.outbox.drain(..).try_for_each(&mut send)?;
    }
    // The protocol asks for status 1 where no `shutdown` came first.
    Ok(u8::from(!server.is_shut_down()).into())
}
