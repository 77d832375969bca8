//! The server as the child sees it: the source of all files and modules.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::{io, process, thread};

use serde::Serialize;

use crate::bot::analyse::protocol::{Entry, Message, Outline, Question, Reply, TreeId, send};
use crate::terraform::tree::{
    FileEntry, FileTree, GitIgnores, ModuleFetcher, Presence, RemoteModule, presence_in_commit,
};

#[derive(Default)]
pub struct Server {
    asked: AtomicU64,
    waiting: Mutex<HashMap<u64, mpsc::Sender<Reply>>>,
}

impl Server {
    /// Ends the process once standard input closes, which it also does if the server is killed.
    pub fn listen() -> Arc<Self> {
        let server = Arc::new(Self::default());
        let listener = server.clone();
        thread::spawn(move || {
            listener.hand_out_replies().ok();
            process::exit(1);
        });
        server
    }

    fn hand_out_replies(&self) -> io::Result<()> {
        for line in io::stdin().lines() {
            let (number, reply): (u64, Reply) = serde_json::from_str(&line?)?;
            let mut waiting = self.waiting.lock().expect("no holder panics");
            if let Some(asker) = waiting.remove(&number) {
                asker.send(reply).ok();
            }
        }
        Ok(())
    }

    fn ask(&self, question: Question) -> Reply {
        let number = self.asked.fetch_add(1, Ordering::Relaxed);
        let (asker, reply) = mpsc::channel();
        self.waiting
            .lock()
            .expect("no holder panics")
            .insert(number, asker);
        // If this fails the server is gone, and the listener ends the process.
        send(io::stdout().lock(), &Message::<()>::Ask(number, question)).ok();
        reply.recv().expect("a sender is kept until it has sent")
    }

    pub fn finish(&self, answer: impl Serialize) -> io::Result<()> {
        send(io::stdout().lock(), &Message::Done(answer))
    }
}

pub struct ServerTree {
    server: Arc<Server>,
    id: TreeId,
    /// None for a remote package, of which little is read.
    folders: Option<BTreeMap<String, Vec<Entry>>>,
    files: OnceLock<Arc<[FileEntry]>>,
    ignores: GitIgnores,
}

impl ServerTree {
    pub fn outlined(server: Arc<Server>, outline: Outline) -> Self {
        Self {
            folders: Some(outline.folders),
            ..Self::new(server, outline.tree)
        }
    }

    fn new(server: Arc<Server>, id: TreeId) -> Self {
        Self {
            server,
            id,
            folders: None,
            files: OnceLock::new(),
            ignores: GitIgnores::default(),
        }
    }
}

const MISMATCH: &str = "the server replies to what was asked";

impl FileTree for ServerTree {
    fn module_folders(&self) -> Vec<String> {
        if let Some(folders) = &self.folders {
            return folders.keys().cloned().collect();
        }
        match self.server.ask(Question::Folders(self.id)) {
            Reply::Folders(folders) => folders,
            _ => unreachable!("{MISMATCH}"),
        }
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        let known = self.folders.as_ref().and_then(|all| all.get(folder));
        let entries = match known {
            Some(entries) => entries.clone(),
            None => match self.server.ask(Question::List(self.id, folder.to_owned())) {
                Reply::List(entries) => entries,
                _ => unreachable!("{MISMATCH}"),
            },
        };
        entries.into_iter().map(FileEntry::from).collect()
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.server.ask(Question::Read(self.id, path.to_owned())) {
            Reply::Read(file) => file.map(|file| file.0).map_err(io::Error::other),
            _ => unreachable!("{MISMATCH}"),
        }
    }

    fn real_path(&self, path: &str) -> String {
        match self
            .server
            .ask(Question::RealPath(self.id, path.to_owned()))
        {
            Reply::RealPath(path) => path,
            _ => unreachable!("{MISMATCH}"),
        }
    }

    fn files(&self) -> Arc<[FileEntry]> {
        let ask = || match self.server.ask(Question::Files(self.id)) {
            Reply::List(entries) => entries.into_iter().map(FileEntry::from).collect(),
            _ => unreachable!("{MISMATCH}"),
        };
        self.files.get_or_init(ask).clone()
    }

    fn presence(&self, path: &str) -> Presence {
        presence_in_commit(self, &self.ignores, path)
    }
}

pub struct ServerModules(pub Arc<Server>);

impl ModuleFetcher for ServerModules {
    fn fetch(&self, source: &str, version: Option<&str>) -> Result<RemoteModule, String> {
        let question = Question::Module {
            source: source.to_owned(),
            version: version.map(str::to_owned),
        };
        let Reply::Module(module) = self.0.ask(question) else {
            unreachable!("{MISMATCH}")
        };
        let module = module?;
        let tree = ServerTree::new(self.0.clone(), module.tree);
        Ok(RemoteModule {
            tree: Arc::new(tree),
            folder: module.folder,
            label: module.label,
            private: module.private,
        })
    }
}
