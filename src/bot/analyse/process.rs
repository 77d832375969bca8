//! Starts a child, answers its questions, and ends it.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::{env, thread};

use nix::sys::signal::Signal;
use serde::de::DeserializeOwned;

use super::protocol::{COMMAND, Message, OUT_OF_MEMORY, Question, Reply, Request, send};
use super::tasks::AnyTask;
use crate::git;

/// The server holds an answer in its own memory, so this bounds what a pull request can cost it.
pub const MAX_MESSAGE_BYTES: u64 = 64 << 20;
/// The rest of the server's environment holds its secrets.
const INHERITED: [&str; 2] = ["LD_LIBRARY_PATH", "RAYON_NUM_THREADS"];

/// Why a child gave no answer.
pub enum Death {
    OutOfMemory,
    /// By the system when it is short of memory, or by whoever is stopping the server's processes.
    Killed,
    Crashed(ExitStatus),
    AnswerTooLarge,
    /// The server could not read a file that the child needs.
    Checkout(git::Error),
}

/// Dropping it kills the child, so whatever cancels a job ends its analysis too.
pub struct Process(Arc<Mutex<Child>>);

impl Drop for Process {
    fn drop(&mut self) {
        // It fails only if the child has ended by itself.
        self.0.lock().expect("no holder panics").kill().ok();
    }
}

pub struct Conversation {
    process: Process,
    to_child: Mutex<ChildStdin>,
    from_child: BufReader<ChildStdout>,
}

pub fn start() -> io::Result<(Process, Conversation)> {
    let inherited = env::vars_os().filter(|(name, _)| INHERITED.iter().any(|kept| name == kept));
    let mut child = Command::new(own_program()?)
        .arg0("firstapply")
        .arg(COMMAND)
        .env_clear()
        .envs(inherited)
        // Ctrl-C is for the server, which lets running reviews finish.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let (Some(stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
        unreachable!("both are piped")
    };
    let child = Arc::new(Mutex::new(child));
    let conversation = Conversation {
        process: Process(child.clone()),
        to_child: Mutex::new(stdin),
        from_child: BufReader::new(stdout),
    };
    Ok((Process(child), conversation))
}

/// On Linux it is this very program, even after an upgrade has replaced its file.
fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        env::current_exe()
    }
}

impl Conversation {
    /// Blocks until the child has answered or died.
    pub fn hold<T: DeserializeOwned>(
        mut self,
        request: &Request<AnyTask>,
        reply_to: impl Fn(Question) -> git::Result<Reply> + Sync,
    ) -> Result<T, Death> {
        let (to_child, process) = (&self.to_child, &self.process);
        let answer = |number: u64, question| -> git::Result<()> {
            let reply = (number, reply_to(question)?);
            // A child that has died is noticed at the next read.
            send(&*to_child.lock().expect("no holder panics"), &reply).ok();
            Ok(())
        };
        send(&*to_child.lock().expect("no holder panics"), request).ok();
        thread::scope(|scope| {
            let outcome = loop {
                match receive(&mut self.from_child, process) {
                    Ok(Message::Done(done)) => break Ok(done),
                    // A download takes long, and must not hold up the child's other threads.
                    Ok(Message::Ask(number, question @ Question::Module { .. })) => {
                        scope.spawn(move || answer(number, question));
                    }
                    Ok(Message::Ask(number, question)) => {
                        if let Err(error) = answer(number, question) {
                            break Err(Death::Checkout(error));
                        }
                    }
                    Err(death) => break Err(death),
                }
            };
            process.end();
            outcome
        })
    }
}

fn receive<T: DeserializeOwned>(
    pipe: &mut BufReader<ChildStdout>,
    process: &Process,
) -> Result<Message<T>, Death> {
    let mut line = Vec::new();
    pipe.take(MAX_MESSAGE_BYTES)
        .read_until(b'\n', &mut line)
        .ok();
    if line.len() as u64 == MAX_MESSAGE_BYTES {
        return Err(Death::AnswerTooLarge);
    }
    serde_json::from_slice(&line).map_err(|_| Death::of(process.end()))
}

impl Process {
    /// A child whose output has closed is dying already, so the signal does not change its status.
    fn end(&self) -> ExitStatus {
        let mut child = self.0.lock().expect("no holder panics");
        child.kill().ok();
        child.wait().unwrap_or_default()
    }
}

impl Death {
    fn of(status: ExitStatus) -> Self {
        let signal = status
            .signal()
            .and_then(|number| Signal::try_from(number).ok());
        match (status.code(), signal) {
            (Some(OUT_OF_MEMORY), _) => Self::OutOfMemory,
            (_, Some(Signal::SIGKILL | Signal::SIGTERM)) => Self::Killed,
            _ => Self::Crashed(status),
        }
    }
}
