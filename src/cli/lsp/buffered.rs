//! The files on disk with the editor's buffers in their place.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::documents::{Document, Documents, behind_links};
use crate::terraform::tree::{FileEntry, FileTree, Presence};

type Buffers<'a> = HashMap<&'a Path, &'a Document>;

/// What an analysis has read, by real path. Its fixes are proved only while all of it stays the same.
#[derive(Default)]
pub struct Sources(HashMap<PathBuf, Source>);

#[derive(PartialEq)]
enum Source {
    Buffer(Arc<str>),
    OnDisk { modified: SystemTime, bytes: u64 },
    Missing,
}

impl Source {
    fn at(real: &Path, buffers: &Buffers) -> Self {
        if let Some(document) = buffers.get(real) {
            return Self::Buffer(document.text.clone());
        }
        match real
            .metadata()
            .and_then(|it| Ok((it.modified()?, it.len())))
        {
            Ok((modified, bytes)) => Self::OnDisk { modified, bytes },
            Err(_) => Self::Missing,
        }
    }
}

impl Sources {
    pub fn are_unchanged(&self, documents: &Documents) -> bool {
        let buffers = documents.by_real_path();
        (self.0.iter()).all(|(real, source)| Source::at(real, &buffers) == *source)
    }
}

/// A buffer is read under every name that its file has, also outside the project.
pub struct BufferedTree<'a> {
    disk: &'a dyn FileTree,
    root: &'a Path,
    buffers: Buffers<'a>,
    sources: Mutex<Sources>,
}

impl<'a> BufferedTree<'a> {
    pub fn new(disk: &'a dyn FileTree, root: &'a Path, documents: &'a Documents) -> Self {
        Self {
            disk,
            root,
            buffers: documents.by_real_path(),
            sources: Mutex::default(),
        }
    }

    /// Notes the state of a file or folder before it is read, and returns its buffer if it has one.
    fn visit(&self, path: &str) -> Option<&Document> {
        let real = behind_links(&self.root.join(path));
        let source = Source::at(&real, &self.buffers);
        let buffer = self.buffers.get(real.as_path()).copied();
        let mut sources = self.sources.lock().expect("nothing panics under this lock");
        sources.0.entry(real).or_insert(source);
        buffer
    }

    pub fn into_sources(self) -> Sources {
        (self.sources.into_inner()).expect("nothing panics under this lock")
    }
}

impl FileTree for BufferedTree<'_> {
    fn module_folders(&self) -> Vec<String> {
        self.disk.module_folders()
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        self.visit(folder);
        self.disk.list(folder)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.visit(path) {
            Some(document) => Ok(document.text.as_bytes().to_vec()),
            None => self.disk.read(path),
        }
    }

    fn real_path(&self, path: &str) -> String {
        self.disk.real_path(path)
    }

    fn files(&self) -> Arc<[FileEntry]> {
        self.disk.files()
    }

    fn presence(&self, path: &str) -> Presence {
        self.disk.presence(path)
    }

    fn top(&self) -> String {
        self.disk.top()
    }
}
