//! The editor's open buffers, and the way between its URIs and real paths.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{TextDocumentItem, Uri};
use url::Url;

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: Arc<str>,
    /// See [`in_real_folder`].
    pub path: PathBuf,
    /// The file behind all links.
    pub real: PathBuf,
}

/// The one that was opened or changed last stands last.
#[derive(Clone, Default)]
pub struct Documents(Vec<Document>);

impl Documents {
    /// A buffer with no path, such as `untitled:1` or an old revision, is in no module and is left out.
    pub fn open(&mut self, item: TextDocumentItem) {
        self.close(&item.uri);
        if let Some(path) = path_of(&item.uri) {
            self.0.push(Document {
                uri: item.uri,
                version: item.version,
                text: item.text.into(),
                path: in_real_folder(&path),
                real: behind_links(&path),
            });
        }
    }

    pub fn change(&mut self, uri: &Uri, version: Option<i32>, text: String) {
        if let Some(mut document) = self.close(uri) {
            document.version = version.unwrap_or(document.version);
            document.text = text.into();
            self.0.push(document);
        }
    }

    pub fn close(&mut self, uri: &Uri) -> Option<Document> {
        let position = self.0.iter().position(|document| document.uri == *uri)?;
        Some(self.0.remove(position))
    }

    pub fn get(&self, uri: &Uri) -> Option<&Document> {
        self.0.iter().find(|document| document.uri == *uri)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.0.iter()
    }

    /// Where one file is open under two names, the buffer that was changed last counts.
    pub fn by_real_path(&self) -> HashMap<&Path, &Document> {
        self.iter().map(|it| (it.real.as_path(), it)).collect()
    }
}

/// Names files as the editor does. If it reaches a project through a link, it would take a file's
/// real path for another file.
pub struct Uris<'a> {
    open: HashMap<&'a Path, &'a Uri>,
    /// The folders around the open files: for each real path, the editor's.
    folders: HashMap<PathBuf, PathBuf>,
}

impl<'a> Uris<'a> {
    pub fn new(documents: &'a Documents) -> Self {
        let mut folders = HashMap::new();
        for path in documents.iter().filter_map(|it| path_of(&it.uri)) {
            for folder in path.ancestors().skip(1) {
                folders.insert(behind_links(folder), folder.to_owned());
            }
        }
        let open = documents.iter().map(|it| (it.path.as_path(), &it.uri));
        Self {
            open: open.collect(),
            folders,
        }
    }

    /// Takes a path [`in_real_folder`].
    pub fn of(&self, path: &Path) -> Option<Uri> {
        if let Some(&uri) = self.open.get(path) {
            return Some(uri.clone());
        }
        let spelled = path.ancestors().skip(1).find_map(|folder| {
            let rest = path.strip_prefix(folder).ok()?;
            Some(self.folders.get(folder)?.join(rest))
        })?;
        Some(Uri(Url::from_file_path(spelled).ok()?.into()))
    }
}

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let url = Url::parse(&uri.0).ok()?;
    if url.scheme() != "file" {
        return None;
    }
    url.to_file_path().ok()
}

/// Follows links as far as the path exists. A new buffer may have no file or folder yet.
pub fn behind_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| in_real_folder(path))
}

/// A file's own name is kept, since a linked file belongs to the link's module.
pub fn in_real_folder(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => behind_links(folder).join(name),
        _ => path.to_owned(),
    }
}
