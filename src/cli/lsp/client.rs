//! What the editor can do, and what it has been told.

use std::collections::HashSet;
use std::mem;
use std::path::PathBuf;

use gen_lsp_types::{MessageType, PublishDiagnosticsParams, ShowMessageParams, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Serialize;
use serde_json::{Value, json};

use super::documents::{Documents, behind_links, path_of};
use super::projects::Analyses;
use crate::report::printable;
use crate::settings;

#[derive(Default)]
pub struct Client {
    /// The messages that are yet to be written.
    pub outbox: Vec<Message>,
    workspace_folders: Vec<Uri>,
    pub takes_versioned_edits: bool,
    watches_files: bool,
    /// The files in which it shows a diagnostic of ours.
    marked: HashSet<Uri>,
    /// The warnings and skips of the last analysis, which are not told again while they last.
    told: HashSet<String>,
}

impl Client {
    /// Takes the parameters of `initialize`. Only the few that matter are read, so that no other
    /// can stop the start.
    pub fn initialize(&mut self, id: RequestId, params: &Value) {
        let workspace = &params["capabilities"]["workspace"];
        self.takes_versioned_edits = workspace["workspaceEdit"]["documentChanges"] == true;
        self.watches_files = workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        let uris = match params["workspaceFolders"].as_array() {
            Some(folders) if !folders.is_empty() => folders.iter().map(|it| &it["uri"]).collect(),
            _ => vec![&params["rootUri"]],
        };
        let uris = uris.into_iter().filter_map(Value::as_str);
        self.workspace_folders = uris.map(Uri::from).collect();

        const WHOLE_TEXT: u8 = 1;
        let capabilities = json!({
            "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": { "includeText": true } },
            "hoverProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        let server = json!({ "name": "firstapply", "version": env!("CARGO_PKG_VERSION") });
        self.answer(
            id,
            json!({ "capabilities": capabilities, "serverInfo": server }),
        );
    }

    /// Then a `git switch` or new settings show without a save.
    pub fn ask_to_watch_files(&mut self) {
        if !self.watches_files {
            return;
        }
        let watchers = [
            "**/*.{tf,tofu,tfvars,hcl}",
            "**/*.{tf,tofu,tfvars}.json",
            &format!("**/{}", settings::FILE_NAME),
        ]
        .map(|pattern| json!({ "globPattern": pattern }));
        let params = json!({ "registrations": [{
            "id": "files",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": watchers },
        }] });
        let request = Request::new(1.into(), "client/registerCapability".into(), params);
        self.outbox.push(request.into());
    }

    pub fn change_workspace(&mut self, added: impl Iterator<Item = Uri>, removed: &HashSet<Uri>) {
        self.workspace_folders.retain(|it| !removed.contains(it));
        self.workspace_folders.extend(added);
    }

    /// Their real paths.
    pub fn workspace_folders(&self) -> Vec<PathBuf> {
        let paths = self.workspace_folders.iter().filter_map(path_of);
        paths.map(|path| behind_links(&path)).collect()
    }

    pub fn answer(&mut self, id: RequestId, result: impl Serialize) {
        self.outbox.push(Response::new_ok(id, result).into());
    }

    pub fn refuse(&mut self, id: RequestId, code: ErrorCode, reason: String) {
        let response = Response::new_err(id, code as i32, reason);
        self.outbox.push(response.into());
    }

    fn notify(&mut self, method: &str, params: impl Serialize) {
        let notification = Notification::new(method.to_owned(), params);
        self.outbox.push(notification.into());
    }

    pub fn show(&mut self, analyses: &Analyses, documents: &Documents) {
        self.tell_what_is_new(analyses);
        let (before, uris) = (mem::take(&mut self.marked), analyses.uris());
        // The old ones are cleared first, since the editor may take two URIs for the same file.
        for uri in before.difference(&uris).chain(&uris) {
            let shown = analyses.shown(uri, documents);
            if !shown.is_empty() {
                self.marked.insert(uri.clone());
            }
            let params = PublishDiagnosticsParams {
                uri: uri.clone(),
                version: documents.get(uri).map(|document| document.version),
                diagnostics: shown.into_iter().map(|shown| shown.diagnostic).collect(),
            };
            self.notify("textDocument/publishDiagnostics", params);
        }
    }

    fn tell_what_is_new(&mut self, analyses: &Analyses) {
        let before = mem::take(&mut self.told);
        for analysis in analyses.iter() {
            for (method, kind, texts) in [
                (
                    "window/showMessage",
                    MessageType::Warning,
                    &analysis.warnings,
                ),
                ("window/logMessage", MessageType::Info, &analysis.skipped),
            ] {
                for text in texts {
                    if self.told.insert(text.clone()) && !before.contains(text) {
                        let message = format!("firstapply: {}", printable(text));
                        self.notify(method, ShowMessageParams { kind, message });
                    }
                }
            }
        }
    }
}
