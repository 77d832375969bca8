//! The paths under which a tree shows one and the same file.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::{FileEntry, FileTree, below, entry_at, is_input_file, is_terraform_file, join};
use crate::terraform::once_map::OnceMap;

struct Link {
    path: String,
    /// With no link in it.
    target: String,
}

/// It looks for links only once it is asked, and only among the files that may be one to this file.
pub struct Links<'t> {
    tree: &'t dyn FileTree,
    to_files_by_content: OnceMap<Option<String>, Arc<[Link]>>,
    to_folders: OnceLock<Arc<[Link]>>,
}

impl<'t> Links<'t> {
    pub fn new(tree: &'t dyn FileTree) -> Self {
        Self {
            tree,
            to_files_by_content: OnceMap::default(),
            to_folders: OnceLock::new(),
        }
    }

    /// Every path of a file, the given one too. A copy is another file.
    pub fn names(&self, path: &str) -> BTreeSet<String> {
        let real = self.tree.real_path(path);
        let content = entry_at(&self.tree.files(), &real).and_then(|it| it.content_id.clone());
        let to_files = self.to_files_by_content.get(content.clone(), || {
            self.among(|file| {
                file.content_id == content
                    && (is_terraform_file(&file.path) || is_input_file(&file.path))
            })
        });
        let to_this = to_files.iter().filter(|link| link.target == real);
        let mut direct = Vec::from_iter(to_this.map(|link| link.path.clone()));
        direct.push(real);

        let mut names = BTreeSet::from([path.to_owned()]);
        let to_folders = || self.among(FileEntry::is_unfollowed);
        for link in self.to_folders.get_or_init(to_folders).iter() {
            let within = direct.iter().filter_map(|name| below(&link.target, name));
            names.extend(within.map(|rest| join(&link.path, rest)));
        }
        names.extend(direct);
        names
    }

    fn among(&self, is_candidate: impl Fn(&FileEntry) -> bool) -> Arc<[Link]> {
        let files = self.tree.files();
        let candidates = files.iter().filter(|file| is_candidate(file));
        let followed = candidates.map(|file| Link {
            path: file.path.clone(),
            target: self.tree.real_path(&file.path),
        });
        followed.filter(|link| link.target != link.path).collect()
    }
}
