//! What to do about each message, and when to analyse.

use std::collections::HashSet;
use std::mem;
use std::time::{Duration, Instant};

use gen_lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CodeActionTriggerKind,
    DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, TextDocumentContentChangeEvent,
    TextDocumentPositionParams, Uri,
};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde_json::from_value;

use super::client::Client;
use super::documents::Documents;
use super::projects::{Analyses, Job};
use super::{actions, hover};
use crate::cli::output;
use crate::finding::Severity;

/// An analysis starts only after so long with no further save, so that "save all" costs one.
const QUIET_TIME: Duration = Duration::from_millis(100);
const NO_ACTIONS: [CodeAction; 0] = [];

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Starting,
    Running,
    ShutDown,
}

#[derive(Default)]
pub struct Server {
    pub client: Client,
    phase: Phase,
    documents: Documents,
    analyses: Analyses,
    /// When the next analysis is to start, and the files that asked for it.
    due: Option<Instant>,
    touched: HashSet<Uri>,
    is_analysing: bool,
    /// The user has typed since the last analysis started.
    has_new_edits: bool,
    /// The requests for code actions that wait for an analysis.
    waiting: Vec<(RequestId, CodeActionParams)>,
}

impl Server {
    pub fn is_shut_down(&self) -> bool {
        self.phase == Phase::ShutDown
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Request(request) => {
                let id = request.id.clone();
                if let Err(error) = self.on_request(request) {
                    (self.client).refuse(id, ErrorCode::InvalidParams, error.to_string());
                }
            }
            Message::Notification(notification) if self.phase == Phase::Running => {
                let method = notification.method.clone();
                if self.on_notification(notification).is_err() {
                    let complaint = format!("passed over a malformed `{method}`");
                    output::complain(Severity::Warning, &complaint);
                }
            }
            Message::Notification(_) | Message::Response(_) => {}
        }
    }

    fn on_request(&mut self, Request { id, method, params }: Request) -> serde_json::Result<()> {
        match (self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => {
                self.phase = Phase::Running;
                self.client.initialize(id, &params);
            }
            (Phase::Starting, _) => {
                let reason = "`initialize` must come first".to_owned();
                (self.client).refuse(id, ErrorCode::ServerNotInitialized, reason);
            }
            (Phase::ShutDown, _) | (Phase::Running, "initialize") => {
                let reason = format!("it is too late for `{method}`");
                self.client.refuse(id, ErrorCode::InvalidRequest, reason);
            }
            (Phase::Running, "shutdown") => {
                (self.phase, self.due) = (Phase::ShutDown, None);
                self.give_up_waiting();
                self.client.answer(id, ());
            }
            (Phase::Running, "textDocument/hover") => {
                let place: TextDocumentPositionParams = from_value(params)?;
                let shown = (self.analyses).shown(&place.text_document.uri, &self.documents);
                self.client.answer(id, hover::at(place.position, &shown));
            }
            (Phase::Running, "textDocument/codeAction") => {
                self.on_code_action(id, from_value(params)?);
            }
            (Phase::Running, _) => {
                let reason = format!("firstapply does not answer `{method}`");
                self.client.refuse(id, ErrorCode::MethodNotFound, reason);
            }
        }
        Ok(())
    }

    fn on_notification(&mut self, notification: Notification) -> serde_json::Result<()> {
        let Notification { method, params } = notification;
        match method.as_str() {
            "initialized" => self.client.ask_to_watch_files(),
            "textDocument/didOpen" => {
                let DidOpenTextDocumentParams { text_document } = from_value(params)?;
                let uri = text_document.uri.clone();
                self.documents.open(text_document);
                self.schedule([uri]);
            }
            "textDocument/didChange" => self.on_change(from_value(params)?),
            "textDocument/didSave" => {
                let saved: DidSaveTextDocumentParams = from_value(params)?;
                if let Some(text) = saved.text {
                    self.documents.change(&saved.text_document.uri, None, text);
                }
                self.schedule([saved.text_document.uri]);
            }
            "textDocument/didClose" => {
                let DidCloseTextDocumentParams { text_document } = from_value(params)?;
                self.documents.close(&text_document.uri);
                self.schedule([]);
            }
            "workspace/didChangeWatchedFiles" => {
                self.schedule(Vec::from_iter(
                    self.documents.iter().map(|it| it.uri.clone()),
                ));
            }
            "workspace/didChangeWorkspaceFolders" => {
                let DidChangeWorkspaceFoldersParams { event } = from_value(params)?;
                let added = event.added.into_iter().map(|folder| folder.uri);
                let removed = event.removed.into_iter().map(|folder| folder.uri);
                self.client.change_workspace(added, &removed.collect());
                self.schedule([]);
            }
            "$/cancelRequest" => {
                let cancelled: RequestId = from_value(params["id"].clone())?;
                for (id, _) in self.waiting.extract_if(.., |(id, _)| *id == cancelled) {
                    (self.client).refuse(id, ErrorCode::RequestCanceled, "cancelled".into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn on_change(&mut self, mut params: DidChangeTextDocumentParams) {
        use TextDocumentContentChangeEvent::*;
        let uri = &params.text_document.text_document_identifier.uri;
        match params.content_changes.pop() {
            Some(TextDocumentContentChangeWholeDocument(whole)) => {
                let version = Some(params.text_document.version);
                self.documents.change(uri, version, whole.text);
            }
            // We asked for whole texts. We no longer know this one, so it must get no fix.
            Some(TextDocumentContentChangePartial(_)) => drop(self.documents.close(uri)),
            None => {}
        }
        self.has_new_edits = true;
        // Their ranges are those of the text before.
        self.give_up_waiting();
    }

    fn on_code_action(&mut self, id: RequestId, params: CodeActionParams) {
        let uri = &params.text_document.uri;
        let is_wanted = (params.context.only.as_ref()).is_none_or(|kinds| {
            kinds.contains(&CodeActionKind::QuickFix) || kinds.contains(&CodeActionKind::Empty)
        });
        // An editor asks by itself whenever the cursor moves. That starts no analysis of half-typed text.
        let is_automatic = params.context.trigger_kind == Some(CodeActionTriggerKind::Automatic);
        if !is_wanted || self.documents.get(uri).is_none() {
            self.client.answer(id, NO_ACTIONS);
        } else if self.is_analysing || self.due.is_some() {
            self.waiting.push((id, params));
        } else if let Some(actions) = self.actions(&params) {
            self.client.answer(id, actions);
        } else if is_automatic && self.has_new_edits {
            self.client.answer(id, NO_ACTIONS);
        } else {
            self.due = Some(Instant::now());
            self.waiting.push((id, params));
        }
    }

    /// `None` if the file's fixes were proved for files that have changed since.
    fn actions(&self, params: &CodeActionParams) -> Option<Vec<CodeAction>> {
        let (uri, documents) = (&params.text_document.uri, &self.documents);
        if !self.analyses.has_fix_in(uri) {
            return Some(Vec::new());
        }
        if !self.analyses.are_current_for(uri, documents) {
            return None;
        }
        let shown = self.analyses.shown(uri, documents);
        let with_versions = self.client.takes_versioned_edits;
        Some(actions::on_lines(
            params.range,
            &shown,
            documents,
            with_versions,
        ))
    }

    fn give_up_waiting(&mut self) {
        for (id, _) in self.waiting.drain(..) {
            self.client.answer(id, NO_ACTIONS);
        }
    }

    fn schedule(&mut self, touched: impl IntoIterator<Item = Uri>) {
        self.touched.extend(touched);
        self.due = Some(Instant::now() + QUIET_TIME);
    }

    /// One analysis runs at a time. All that asks for another meanwhile shares the next.
    pub fn next_analysis(&self) -> Option<Instant> {
        if self.is_analysing { None } else { self.due }
    }

    pub fn start_analysis(&mut self) -> Job {
        (self.due, self.is_analysing, self.has_new_edits) = (None, true, false);
        Job {
            documents: self.documents.clone(),
            workspace_folders: self.client.workspace_folders(),
            touched: mem::take(&mut self.touched),
            previous: self.analyses.clone(),
        }
    }

    pub fn finish_analysis(&mut self, analyses: Analyses) {
        (self.analyses, self.is_analysing) = (analyses, false);
        // A later save has outdated it, and its findings would only flicker.
        if self.due.is_some() || self.is_shut_down() {
            return;
        }
        self.client.show(&self.analyses, &self.documents);
        for (id, params) in mem::take(&mut self.waiting) {
            let actions = self.actions(&params).unwrap_or_default();
            self.client.answer(id, actions);
        }
    }
}
