//! The server's life: the handshake, the loop over messages, and the publishing of diagnostics.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as Notice};
use lsp_types::request::{RegisterCapability, Request as _, Shutdown};
use lsp_types::{Diagnostic, InitializeParams, MessageType, Url, WorkspaceFolder};
use serde_json::json;

use super::convert::Converter;
use super::workspace::{Buffer, Workspace, path_of};
use super::{Error, requests};

const FAULT: &str = "pipec met a fault of its own, which its log describes. Please report it.";

/// What a request is answered from.
pub struct ServerState {
    pub workspace: Workspace,
    pub has_snippets: bool,
}

type Answer = fn(&mut ServerState, Request) -> Response;

struct Server {
    connection: Connection,
    state: ServerState,
    /// Whether the editor tells of changes on disk. If not, opening or saving a file looks for some.
    is_watching: bool,
    /// Whether anything has happened since diagnostics were last published.
    is_behind: bool,
    /// Buffers that changed since then, which hear back even if their diagnostics are the same.
    edited: BTreeSet<Url>,
    published: BTreeMap<Url, Vec<Diagnostic>>,
}

pub fn serve(connection: Connection, answer: Answer) -> Result<(), Error> {
    let mut server = Server::start(connection)?;
    let mut is_shut_down = false;
    while let Some(message) = server.next_message() {
        match message {
            Message::Notification(it) if it.method == notice::Exit::METHOD => break,
            Message::Request(request) if is_shut_down => {
                let (code, message) = (ErrorCode::InvalidRequest, "the server has shut down");
                server.send(Response::new_err(request.id, code as i32, message.into()));
            }
            Message::Request(request) if request.method == Shutdown::METHOD => {
                is_shut_down = true;
                server.send(Response::new_ok(request.id, ()));
            }
            Message::Request(request) => server.respond(request, answer),
            Message::Notification(it) => server.guarded(|server| _ = server.take_note(it)),
            Message::Response(_) => {}
        }
    }
    if is_shut_down { Ok(()) } else { Err(Error::NoShutdown) }
}

impl Server {
    fn start(connection: Connection) -> Result<Self, Error> {
        let (id, params) = connection.initialize_start()?;
        let can = |path| params.pointer(path) == Some(&json!(true));
        let has_snippets =
            can("/capabilities/textDocument/completion/completionItem/snippetSupport");
        let is_watching = can("/capabilities/workspace/didChangeWatchedFiles/dynamicRegistration");
        let params: InitializeParams = serde_json::from_value(params)?;
        let about = json!({ "name": "pipec", "version": env!("CARGO_PKG_VERSION") });
        let result = json!({ "capabilities": requests::capabilities(), "serverInfo": about });
        connection.initialize_finish(id, result)?;

        let state = ServerState { workspace: Workspace::default(), has_snippets };
        let (edited, published) = Default::default();
        let mut server =
            Self { connection, state, is_watching, is_behind: false, edited, published };
        if is_watching {
            server.ask_to_watch();
        }
        #[expect(deprecated, reason = "some editors give only `rootUri`")]
        let folders = match params.workspace_folders {
            Some(folders) if !folders.is_empty() => uris(folders),
            _ => Vec::from_iter(params.root_uri),
        };
        server.guarded(|server| server.state.workspace.change_folders(&folders, &[]));
        Ok(server)
    }

    /// Of a folder that is moved or deleted, an editor reports only the folder itself.
    fn ask_to_watch(&self) {
        let (created, deleted) = (1, 4);
        let watchers = json!([
            { "globPattern": "**/*.{pipe,csv,tsv}" },
            { "globPattern": "**/*", "kind": created | deleted },
        ]);
        let method = notice::DidChangeWatchedFiles::METHOD;
        let params = json!({ "registrations": [
            { "id": method, "method": method, "registerOptions": { "watchers": watchers } },
        ]});
        self.send(Request::new(0.into(), RegisterCapability::METHOD.into(), params));
    }

    /// A burst of edits is checked once, when no more are waiting.
    fn next_message(&mut self) -> Option<Message> {
        self.connection.receiver.try_recv().ok().or_else(|| {
            self.catch_up();
            self.connection.receiver.recv().ok()
        })
    }

    fn respond(&mut self, request: Request, answer: Answer) {
        self.catch_up();
        let id = request.id.clone();
        let response = catch_unwind(AssertUnwindSafe(|| answer(&mut self.state, request)));
        let fault = |_| Response::new_err(id, ErrorCode::InternalError as i32, FAULT.into());
        self.send(response.unwrap_or_else(fault));
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            let params = json!({ "type": MessageType::ERROR, "message": FAULT });
            self.send(Notification::new(notice::ShowMessage::METHOD.into(), params));
        }
    }

    /// A notification that is unknown or malformed has no one to be refused to.
    fn take_note(&mut self, it: Notification) -> Option<()> {
        use notice::*;
        let workspace = &mut self.state.workspace;
        match it.method.as_str() {
            DidOpenTextDocument::METHOD => {
                let document = params::<DidOpenTextDocument>(it)?.text_document;
                self.edit(document.uri, document.version, document.text);
                self.look_at_disk();
            }
            DidChangeTextDocument::METHOD => {
                let mut params = params::<DidChangeTextDocument>(it)?;
                let (document, change) = (params.text_document, params.content_changes.pop()?);
                self.edit(document.uri, document.version, change.text);
            }
            DidCloseTextDocument::METHOD => {
                workspace.close(&params::<DidCloseTextDocument>(it)?.text_document.uri);
            }
            DidSaveTextDocument::METHOD => self.look_at_disk(),
            DidChangeWatchedFiles::METHOD => {
                let changes = params::<DidChangeWatchedFiles>(it)?.changes;
                changes.iter().find(|change| workspace.is_affected_by(&path_of(&change.uri)))?;
                workspace.reload();
            }
            DidChangeWorkspaceFolders::METHOD => {
                let event = params::<DidChangeWorkspaceFolders>(it)?.event;
                workspace.change_folders(&uris(event.added), &uris(event.removed));
            }
            _ => return None,
        }
        self.is_behind = true;
        Some(())
    }

    fn edit(&mut self, uri: Url, version: i32, text: String) {
        self.edited.insert(uri.clone());
        self.state.workspace.edit(Buffer { uri, version }, text);
    }

    fn look_at_disk(&mut self) {
        if !self.is_watching {
            self.state.workspace.reload();
        }
    }

    fn catch_up(&mut self) {
        if mem::take(&mut self.is_behind) {
            self.guarded(|server| server.state.workspace.check(false));
            self.guarded(Self::publish);
        }
    }

    /// Sends the diagnostics of each file where they have changed.
    fn publish(&mut self) {
        let workspace = &self.state.workspace;
        let mut current = BTreeMap::<_, Vec<_>>::new();
        for convert in Converter::all(workspace).filter(Converter::was_opened) {
            for (uri, it) in
                convert.project.problems().iter().filter_map(|it| convert.diagnostic(it))
            {
                current.entry(uri).or_default().push(it);
            }
        }
        let mut due = mem::take(&mut self.edited);
        let uris = current.keys().chain(self.published.keys());
        due.extend(uris.filter(|uri| current.get(uri) != self.published.get(uri)).cloned());
        // One file may have two spellings, so what is cleared goes before what is set.
        let (cleared, set): (Vec<_>, Vec<_>) = due.iter().partition(|it| !current.contains_key(it));
        for uri in cleared.into_iter().chain(set) {
            let diagnostics = current.get(uri).cloned().unwrap_or_default();
            let version = workspace.buffer(&path_of(uri)).map(|buffer| buffer.version);
            let params =
                lsp_types::PublishDiagnosticsParams::new(uri.clone(), diagnostics, version);
            self.send(Notification::new(notice::PublishDiagnostics::METHOD.into(), params));
        }
        self.published = current;
    }

    /// If the editor has gone, the next read says so.
    fn send(&self, message: impl Into<Message>) {
        _ = self.connection.sender.send(message.into());
    }
}

fn params<N: Notice>(notification: Notification) -> Option<N::Params> {
    serde_json::from_value(notification.params).ok()
}

fn uris(folders: Vec<WorkspaceFolder>) -> Vec<Url> {
    folders.into_iter().map(|folder| folder.uri).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_one_request_and_the_server_goes_on() {
        let (client, server) = Connection::memory();
        let ask = |id: i32, method: &str| {
            let params = json!({ "capabilities": {}, "query": "" });
            client.sender.send(Request::new(id.into(), method.into(), params).into()).unwrap();
        };
        let tell = |method: &str| {
            client.sender.send(Notification::new(method.into(), json!({})).into()).unwrap();
        };
        ask(1, "initialize");
        tell("initialized");
        ask(2, "panic");
        ask(3, "workspace/symbol");
        ask(4, "shutdown");
        tell("exit");

        let answer: Answer = |state, request| {
            assert_ne!(request.method, "panic");
            requests::answer(state, request)
        };
        serve(server, answer).unwrap();
        let errors = client.receiver.iter().map(|message| match message {
            Message::Response(response) => response.error.map(|error| error.code),
            other => panic!("{other:?}"),
        });
        let fault = Some(ErrorCode::InternalError as i32);
        assert_eq!(errors.collect::<Vec<_>>(), [None, fault, None, None]);
    }
}
