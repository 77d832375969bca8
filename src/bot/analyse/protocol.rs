//! What the server and the process of an analysis say to each other, as one line of JSON each.
//!
//! The server sends a [`Request`]. The child asks for the files and modules that it needs, from
//! several threads at once, and ends with [`Message::Done`]. It is given no token, and fetches
//! nothing itself.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bot::settings::SettingsFiles;
use crate::terraform::tree::{FileEntry, FileTree};

/// The hidden subcommand that starts a child.
pub const COMMAND: &str = "analyse-for-server";
/// The exit status of a child that has passed its limit on memory.
pub const OUT_OF_MEMORY: i32 = 75;

#[derive(Serialize, Deserialize)]
pub struct Request<T> {
    pub task: T,
    pub settings: SettingsFiles,
    pub base: Option<Outline>,
    pub head: Outline,
    /// Modules that are not done by then are skipped.
    pub time_left: Duration,
    pub memory_bytes: u64,
    /// Where the analyser's cache for this repository is kept between reviews.
    pub cache_file: Option<PathBuf>,
}

/// A tree's module folders with their files. A review looks at all of them, so they are sent
/// unasked.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub tree: TreeId,
    pub folders: BTreeMap<String, Vec<Entry>>,
}

impl Outline {
    pub fn of(id: TreeId, tree: &dyn FileTree) -> Self {
        let mut folders = BTreeMap::new();
        for folder in tree.module_folders() {
            let entries = tree.list(&folder).into_iter().map(Entry::from).collect();
            folders.insert(folder, entries);
        }
        Self { tree: id, folders }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum TreeId {
    Base,
    Head,
    /// The package of a remote module, numbered as it was handed out.
    Remote(usize),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry(String, Option<String>);

impl From<FileEntry> for Entry {
    fn from(entry: FileEntry) -> Self {
        Self(entry.path, entry.content_id)
    }
}

impl From<Entry> for FileEntry {
    fn from(Entry(path, content_id): Entry) -> Self {
        Self { path, content_id }
    }
}

/// From the child.
#[derive(Serialize, Deserialize)]
pub enum Message<T> {
    /// The reply carries the same number.
    Ask(u64, Question),
    Done(T),
}

#[derive(Serialize, Deserialize)]
pub enum Question {
    Folders(TreeId),
    Files(TreeId),
    List(TreeId, String),
    Read(TreeId, String),
    RealPath(TreeId, String),
    Module {
        source: String,
        version: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Folders(Vec<String>),
    List(Vec<Entry>),
    Read(Result<Bytes, String>),
    RealPath(String),
    Module(Result<Module, String>),
}

#[derive(Serialize, Deserialize)]
pub struct Module {
    pub tree: TreeId,
    pub folder: String,
    pub label: String,
    pub private: bool,
}

/// A file's content, which JSON would otherwise hold as a list of numbers.
#[derive(Clone)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        bytes.map(Self).map_err(serde::de::Error::custom)
    }
}

pub fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)?;
    pipe.flush()
}
