//! The threads of the server, with an analysis that the test holds up or breaks. The protocol is
//! tested on the binary, in `tests/cli/lsp/`.

use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use super::projects::Analysis;
use super::{Event, serve, start_analyser};

type Outcome = fn() -> anyhow::Result<Analysis>;

struct Harness {
    events: Sender<Event>,
    sent: Receiver<Message>,
    /// Each analysis says that it has started, and then waits for its outcome.
    started: Receiver<()>,
    outcomes: Sender<Outcome>,
    server: JoinHandle<ExitCode>,
    file: Value,
    _folder: TempDir,
}

impl Harness {
    /// It has opened a file, and the first analysis is under way.
    fn analysing() -> Self {
        let (events, received) = mpsc::channel();
        let (send, sent) = mpsc::channel();
        let (start, started) = mpsc::channel();
        let (outcomes, next_outcome) = mpsc::channel::<Outcome>();
        let jobs = start_analyser(events.clone(), move |job| {
            job.run(|_, _| {
                start.send(())?;
                next_outcome.recv()?()
            })
        });
        let server = thread::spawn(move || {
            let send = |message| send.send(message).map_err(std::io::Error::other);
            serve(&received, &jobs, send).unwrap()
        });
        let folder = TempDir::new().unwrap();
        let uri = Url::from_file_path(folder.path().join("main.tf")).unwrap();
        let file = json!({
            "textDocument": { "uri": uri.as_str(), "languageId": "terraform", "version": 1, "text": "" },
            "position": { "line": 0, "character": 0 },
        });
        let harness = Self {
            events,
            sent,
            started,
            outcomes,
            server,
            file,
            _folder: folder,
        };
        harness.request("initialize");
        harness.notify("textDocument/didOpen");
        harness.started.recv().unwrap();
        harness
    }

    fn notify(&self, method: &str) {
        let message = Notification::new(method.into(), &self.file).into();
        self.events.send(Event::Received(message)).unwrap();
    }

    /// The next message must be its answer.
    fn request(&self, method: &str) {
        let message = Request::new(1.into(), method.into(), &self.file).into();
        self.events.send(Event::Received(message)).unwrap();
        let answer = self.next();
        assert!(answer.get("result").is_some(), "{answer}");
    }

    fn next(&self) -> Value {
        json!(self.sent.recv().unwrap())
    }

    fn finish(&self, outcome: Outcome) {
        self.outcomes.send(outcome).unwrap();
    }
}

#[test]
fn an_analysis_holds_up_neither_hover_nor_the_exit() {
    let harness = Harness::analysing();
    harness.request("textDocument/hover");
    harness.request("shutdown");
    harness.notify("exit");
    assert_eq!(harness.server.join().unwrap(), ExitCode::SUCCESS);
}

#[test]
fn a_burst_of_saves_is_analysed_and_shown_once() {
    let harness = Harness::analysing();
    for _ in 0..20 {
        harness.notify("textDocument/didSave");
    }
    harness.finish(|| Ok(Analysis::default()));
    harness.started.recv().unwrap();
    harness.finish(|| Ok(Analysis::default()));
    assert_eq!(harness.next()["method"], "textDocument/publishDiagnostics");
    harness.request("shutdown");
    harness.notify("exit");
    harness.server.join().unwrap();
    drop(harness.outcomes);
    assert_eq!(harness.started.iter().count(), 0);
}

#[test]
fn a_panic_is_told_and_the_next_save_is_analysed() {
    let harness = Harness::analysing();
    harness.finish(|| panic!("out of range"));
    let told = harness.next();
    assert_eq!(told["method"], "window/showMessage");
    assert!(told.to_string().contains("has a bug"), "{told}");
    assert_eq!(harness.next()["params"]["diagnostics"], json!([]));

    harness.notify("textDocument/didSave");
    harness.started.recv().unwrap();
    harness.finish(|| Ok(Analysis::default()));
    assert_eq!(harness.next()["method"], "textDocument/publishDiagnostics");
    harness.request("shutdown");
    harness.notify("exit");
    assert_eq!(harness.server.join().unwrap(), ExitCode::SUCCESS);
}
