//! A tree in memory.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::{
    FileEntry, FileTree, GitIgnores, Presence, folder_of, is_terraform_file, marks_module,
    presence_in_commit,
};

/// Files held in memory, over another tree if there is one.
#[derive(Default)]
pub struct Overlay<'a> {
    pub under: Option<&'a dyn FileTree>,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Overlay<'_> {
    #[cfg(test)]
    pub fn of(files: &[(&str, &str)]) -> Self {
        Self {
            under: None,
            files: files
                .iter()
                .map(|(path, text)| (path.to_string(), text.as_bytes().into()))
                .collect(),
        }
    }

    fn terraform_files(&self) -> impl Iterator<Item = &String> {
        self.files.keys().filter(|path| is_terraform_file(path))
    }
}

impl FileTree for Overlay<'_> {
    fn module_folders(&self) -> Vec<String> {
        if let Some(under) = self.under {
            return under.module_folders();
        }
        let mut folders: Vec<String> = self
            .files
            .keys()
            .filter(|path| marks_module(path))
            .map(|path| folder_of(path).to_owned())
            .collect();
        folders.sort();
        folders.dedup();
        folders
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        let mut entries = self
            .under
            .map(|under| under.list(folder))
            .unwrap_or_default();
        entries.retain(|entry| !self.files.contains_key(&entry.path));
        let own = self
            .terraform_files()
            .filter(|path| folder_of(path) == folder);
        entries.extend(own.map(|path| FileEntry {
            path: path.clone(),
            content_id: None,
        }));
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries
    }

    fn real_path(&self, path: &str) -> String {
        match self.under {
            Some(under) => under.real_path(path),
            None => path.to_owned(),
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match (self.files.get(path), self.under) {
            (Some(bytes), _) => Ok(bytes.clone()),
            (None, Some(under)) => under.read(path),
            (None, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn files(&self) -> Arc<[FileEntry]> {
        let under = self.under.map(FileTree::files).unwrap_or_default();
        if self.files.is_empty() {
            return under;
        }
        // No tree lists what is reached through a link to a folder.
        let is_listed = |path: &&String| self.real_path(folder_of(path)) == folder_of(path);
        let own = self.files.keys().filter(is_listed).map(|path| FileEntry {
            path: path.clone(),
            content_id: None,
        });
        let others = (under.iter()).filter(|entry| !self.files.contains_key(&entry.path));
        let mut files: Vec<FileEntry> = others.cloned().chain(own).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.into()
    }

    fn presence(&self, path: &str) -> Presence {
        match self.under {
            _ if self.files.contains_key(path) => Presence::File,
            Some(under) => under.presence(path),
            None => presence_in_commit(self, &GitIgnores::default(), path),
        }
    }

    fn top(&self) -> String {
        self.under.map(FileTree::top).unwrap_or_default()
    }
}
