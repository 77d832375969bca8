//! An editor's side of the protocol. It reads strictly, so any stray byte on standard output fails a test.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};
use url::Url;
use wait_timeout::ChildExt;

use crate::{Project, text};

/// It only keeps a broken server from hanging the tests.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor {
    server: Child,
    received: Receiver<Value>,
    /// Paths start here.
    pub folder: PathBuf,
    last_id: i32,
    /// The text and version of each open file.
    buffers: BTreeMap<String, (String, i32)>,
    /// By URI.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// The server's other notifications and requests.
    pub others: Vec<Value>,
}

pub fn uri_of(path: &Path) -> String {
    Url::from_file_path(path).unwrap().into()
}

fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let header = output.lines().next()?.unwrap();
    let length = header.strip_prefix("Content-Length: ").expect(&header);
    let mut rest = vec![0; "\r\n".len() + length.parse::<usize>().unwrap()];
    output.read_exact(&mut rest).unwrap();
    Some(serde_json::from_slice(&rest).unwrap())
}

impl Editor {
    pub fn start(mut command: Command, folder: &Path) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, received) = mpsc::channel();
        thread::spawn(move || {
            while let Some(message) = read_message(&mut output) {
                sender.send(message).ok();
            }
        });
        Self {
            server,
            received,
            folder: folder.to_owned(),
            last_id: 0,
            buffers: BTreeMap::new(),
            diagnostics: BTreeMap::new(),
            others: Vec::new(),
        }
    }

    pub fn on(project: &Project) -> Self {
        Self::with_flags(project, "--stdio")
    }

    pub fn with_flags(project: &Project, flags: &str) -> Self {
        let editor = Self::start(project.command(&format!("lsp {flags}")), project.root());
        editor.initialized(json!({
            "rootUri": uri_of(project.root()),
            "capabilities": { "workspace": { "workspaceEdit": { "documentChanges": true } } },
        }))
    }

    pub fn initialized(mut self, params: Value) -> Self {
        let answer = self.request("initialize", params);
        assert_eq!(answer["result"]["serverInfo"]["name"], "firstapply");
        self.notify("initialized", json!({}));
        self
    }

    pub fn write(&mut self, body: &str) {
        let input = self.server.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        self.write(&request.to_string());
        loop {
            if let Some(answer) = self.receive() {
                assert_eq!(answer["id"], id);
                return answer;
            }
        }
    }

    /// Takes in the next message, and returns it if it is an answer.
    pub fn receive(&mut self) -> Option<Value> {
        let message = self.received.recv_timeout(PATIENCE).unwrap();
        match message["method"].as_str() {
            None => return Some(message),
            Some("textDocument/publishDiagnostics") => {
                let params = &message["params"];
                let all = params["diagnostics"].as_array().unwrap().clone();
                self.diagnostics.insert(text(&params["uri"]).into(), all);
            }
            Some(_) => self.others.push(message),
        }
        None
    }

    pub fn uri(&self, path: &str) -> String {
        uri_of(&self.folder.join(path))
    }

    fn path(&self, uri: &str) -> String {
        let path = Url::parse(uri).unwrap().to_file_path().unwrap();
        let within = path.strip_prefix(&self.folder).expect(uri);
        within.to_str().unwrap().to_owned()
    }

    /// The buffer, or else the file without its byte order mark.
    pub fn text(&self, path: &str) -> String {
        if let Some((text, _)) = self.buffers.get(path) {
            return text.clone();
        }
        let saved = fs::read_to_string(self.folder.join(path)).unwrap();
        saved.trim_start_matches('\u{feff}').to_owned()
    }

    pub fn open(&mut self, path: &str) {
        self.open_with(path, &self.text(path));
    }

    pub fn open_with(&mut self, path: &str, text: &str) {
        self.buffers.insert(path.into(), (text.into(), 1));
        let item =
            json!({ "uri": self.uri(path), "languageId": "terraform", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
        self.await_analysis(path);
    }

    pub fn change(&mut self, path: &str, text: &str) {
        let version = self.buffers[path].1 + 1;
        self.buffers.insert(path.into(), (text.into(), version));
        let document = json!({ "uri": self.uri(path), "version": version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", params);
    }

    pub fn save(&mut self, path: &str) {
        fs::write(self.folder.join(path), self.text(path)).unwrap();
        let params = json!({ "textDocument": { "uri": self.uri(path) } });
        self.notify("textDocument/didSave", params);
        self.await_analysis(path);
    }

    pub fn close(&mut self, path: &str) {
        self.buffers.remove(path);
        let params = json!({ "textDocument": { "uri": self.uri(path) } });
        self.notify("textDocument/didClose", params);
    }

    /// A request for code actions in an open file is answered only after the diagnostics are out.
    pub fn await_analysis(&mut self, path: &str) {
        self.automatic_actions(path, 1);
    }

    /// Those that the user asks for, with the cursor at the start of a line.
    pub fn actions(&mut self, path: &str, line: u32) -> Vec<Value> {
        self.ask_for_actions(path, line, json!({ "diagnostics": [] }))
    }

    /// Those that an editor asks for by itself when the cursor moves.
    pub fn automatic_actions(&mut self, path: &str, line: u32) -> Vec<Value> {
        self.ask_for_actions(path, line, json!({ "diagnostics": [], "triggerKind": 2 }))
    }

    pub fn ask_for_actions(&mut self, path: &str, line: u32, context: Value) -> Vec<Value> {
        let cursor = json!({ "line": line - 1, "character": 0 });
        let params = json!({
            "textDocument": { "uri": self.uri(path) },
            "range": { "start": cursor, "end": cursor },
            "context": context,
        });
        let answer = self.request("textDocument/codeAction", params);
        answer["result"].as_array().unwrap().clone()
    }

    /// Applies the only fix on a line, and returns the files that it edits. They are left open and unsaved.
    pub fn fix(&mut self, path: &str, line: u32) -> Vec<String> {
        let actions = self.actions(path, line);
        assert_eq!(actions.len(), 1, "{actions:?}");
        assert_eq!(actions[0]["kind"], "quickfix");
        let mut edited = Vec::new();
        for change in actions[0]["edit"]["documentChanges"].as_array().unwrap() {
            let path = self.path(text(&change["textDocument"]["uri"]));
            let version = self.buffers.get(&path).map(|(_, version)| *version);
            assert_eq!(change["textDocument"].get("version"), Some(&json!(version)));
            if version.is_none() {
                self.open(&path);
            }
            let mut content = self.text(&path);
            for edit in change["edits"].as_array().unwrap().iter().rev() {
                content.replace_range(bytes_of(&content, &edit["range"]), text(&edit["newText"]));
            }
            self.change(&path, &content);
            edited.push(path);
        }
        edited
    }

    pub fn hover(&mut self, path: &str, line: u32, character: u32) -> Value {
        let position = json!({ "line": line - 1, "character": character });
        let params = json!({ "textDocument": { "uri": self.uri(path) }, "position": position });
        self.request("textDocument/hover", params)["result"].take()
    }

    /// Each as `FILE:LINE RULE`, as [`crate::Run::findings`] has them. A skip has `-` for a rule.
    pub fn findings(&self) -> Vec<String> {
        let mut findings = Vec::new();
        for (uri, diagnostics) in &self.diagnostics {
            for diagnostic in diagnostics {
                let line = diagnostic["range"]["start"]["line"].as_u64().unwrap() + 1;
                let rule = diagnostic["code"].as_str().unwrap_or("-");
                findings.push(format!("{}:{line} {rule}", self.path(uri)));
            }
        }
        findings
    }

    pub fn first_diagnostic(&self, path: &str) -> &Value {
        &self.diagnostics[&self.uri(path)][0]
    }

    /// The text in a range of a file.
    pub fn underlined(&self, uri: &str, range: &Value) -> String {
        let content = self.text(&self.path(uri));
        content[bytes_of(&content, range)].to_owned()
    }

    /// The texts of the notifications of one method.
    pub fn told(&self, method: &str) -> Vec<&str> {
        let messages = self.others.iter().filter(|it| it["method"] == method);
        messages.map(|it| text(&it["params"]["message"])).collect()
    }

    pub fn hang_up(&mut self) {
        self.server.stdin.take();
    }

    pub fn exit_status(&mut self) -> Option<i32> {
        self.server.wait_timeout(PATIENCE).unwrap()?.code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

fn bytes_of(content: &str, range: &Value) -> std::ops::Range<usize> {
    let offset = |position: &Value| {
        let [line, units] =
            ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        let start: usize = content.split_inclusive('\n').take(line).map(str::len).sum();
        let before = Vec::from_iter(content[start..].encode_utf16().take(units));
        start + String::from_utf16(&before).unwrap().len()
    };
    offset(&range["start"])..offset(&range["end"])
}
