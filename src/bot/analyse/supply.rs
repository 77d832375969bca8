//! The server's replies to a child: the files of the checkout, and the remote modules that it may
//! read.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use secrecy::ExposeSecret;
use url::Url;

use super::checkout::Checkout;
use super::clearance::{Clearance, Origin};
use super::protocol::{Bytes, Entry, Module, Question, Reply, TreeId};
use crate::bot::{Result, Work};
use crate::git;
use crate::git::modules::source::Source;
use crate::git::modules::{Access, Fetcher, Policy, authority};
use crate::terraform::tree::{FileTree, Overlay, folder_of};

/// Whose calls of modules a child follows.
#[derive(Clone, Copy)]
pub enum Caller {
    Anyone,
    /// It reads nothing but the base, and nothing of its answer is shown.
    Base,
}

pub struct Supply {
    pub checkout: Checkout,
    pub fetcher: Fetcher,
    pub clearance: Clearance,
    remote_trees: Mutex<Vec<Arc<dyn FileTree>>>,
    folders_read: Mutex<BTreeSet<String>>,
}

impl Supply {
    pub async fn new(work: &Work, origin: Origin, checkout: Checkout) -> Result<Self> {
        Ok(Self {
            checkout,
            fetcher: Fetcher::new(&work.bot.checkouts, module_policy(work).await?),
            clearance: Clearance::new(origin, work.repo.clone(), work.bot.config.github.clone()),
            remote_trees: Mutex::default(),
            folders_read: Mutex::default(),
        })
    }

    /// The folders of the repository from which a child has read so far.
    pub fn folders_read(&self) -> BTreeSet<String> {
        self.folders_read.lock().expect("no holder panics").clone()
    }

    pub fn reply(&self, question: Question, caller: Caller) -> git::Result<Reply> {
        Ok(match question {
            Question::Folders(tree) => Reply::Folders(self.tree(tree).module_folders()),
            Question::Files(tree) => {
                let files = self.tree(tree).files();
                Reply::List(files.iter().cloned().map(Entry::from).collect())
            }
            Question::List(tree, folder) => {
                let entries = self.tree(tree).list(&folder);
                Reply::List(entries.into_iter().map(Entry::from).collect())
            }
            Question::Read(tree, path) => self.read(tree, &path)?,
            Question::RealPath(tree, path) => Reply::RealPath(self.tree(tree).real_path(&path)),
            Question::Module { source, version } => {
                Reply::Module(self.module(&source, version.as_deref(), caller))
            }
        })
    }

    /// A failure of git fails the analysis: it says nothing about the file, and must not pass for a
    /// skipped module.
    fn read(&self, tree: TreeId, path: &str) -> git::Result<Reply> {
        if !matches!(tree, TreeId::Remote(_)) {
            let mut folders = self.folders_read.lock().expect("no holder panics");
            folders.insert(folder_of(path).to_owned());
        }
        match self.tree(tree).read(path) {
            Ok(file) => Ok(Reply::Read(Ok(Bytes(file)))),
            Err(error) => match error.downcast::<git::Error>() {
                Ok(failure) => Err(failure),
                Err(error) => Ok(Reply::Read(Err(error.to_string()))),
            },
        }
    }

    fn module(
        &self,
        source: &str,
        version: Option<&str>,
        caller: Caller,
    ) -> std::result::Result<Module, String> {
        let clear = |source: &Source| {
            if matches!(caller, Caller::Base) {
                self.clearance.note_call_by_base(source);
            }
            self.clearance.clear(source)
        };
        let module = self.fetcher.fetch_if_cleared(source, version, clear)?;
        let mut trees = self.remote_trees.lock().expect("no holder panics");
        trees.push(module.tree);
        Ok(Module {
            tree: TreeId::Remote(trees.len() - 1),
            folder: module.folder,
            label: module.label,
            private: module.private,
        })
    }

    /// A tree that was never handed out is empty.
    fn tree(&self, id: TreeId) -> Arc<dyn FileTree> {
        let tree: Option<Arc<dyn FileTree>> = match id {
            TreeId::Base => self.checkout.base.clone().map(|base| base as _),
            TreeId::Head => Some(self.checkout.head.clone()),
            TreeId::Remote(number) => {
                let trees = self.remote_trees.lock().expect("no holder panics");
                trees.get(number).cloned()
            }
        };
        tree.unwrap_or_else(|| Arc::new(Overlay::default()))
    }
}

/// Each token goes only to its own host, and a public repository gets only what anyone can read.
async fn module_policy(work: &Work) -> Result<Policy> {
    let config = &work.bot.config;
    let (github, registry_tokens) = (config.github.clone(), config.module_tokens.clone());
    let installations_token = work.repo.installation.token().await?.secret;
    let is_private = work.repo.info.private;
    let access = move |url: &Url| {
        let token = if github.serves(url) {
            Some(&installations_token)
        } else {
            registry_tokens.get(&authority(url))
        };
        match token {
            Some(token) if is_private => Access::Token(token.expose_secret().to_owned()),
            _ => Access::Anonymous,
        }
    };
    Ok(Policy {
        installation: work.repo.installation.id,
        hosts: config.module_hosts.clone(),
        access: Box::new(access),
    })
}
