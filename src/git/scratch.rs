//! A copy of the user's index with an object store of its own. Git can record files here as it
//! would for a commit, and the user's repository stays as it is.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::process::Git;

const SETTINGS: [&str; 3] = [
    // The larger part of a split index would be written into the user's repository.
    "core.splitIndex=false",
    "core.hooksPath=/dev/null",
    "core.safecrlf=false",
];

pub(super) struct Scratch {
    folder: TempDir,
    top: PathBuf,
    git_dir: PathBuf,
}

impl Scratch {
    /// Takes the absolute paths of the user's working tree, repository, index and objects.
    pub fn new(top: &Path, git_dir: &Path, index: &Path, objects: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("firstapply-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let info = folder.path().join("objects/info");
        fs::create_dir_all(&info)?;
        fs::write(info.join("alternates"), objects.as_os_str().as_bytes())?;
        copy_index(index, &folder.path().join("index"))?;
        Ok(Self {
            folder,
            top: top.to_owned(),
            git_dir: git_dir.to_owned(),
        })
    }

    pub fn git(&self) -> Git {
        Git::in_checkout(&self.top)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.top)
            .env("GIT_INDEX_FILE", self.folder.path().join("index"))
            .env("GIT_OBJECT_DIRECTORY", self.folder.path().join("objects"))
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
    }
}

fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = match File::open(from) {
        // Nothing was ever added to this repository.
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    // Git trusts the size and time of a file only if the file is older than the index.
    copy.set_modified(original.metadata()?.modified()?)
}
