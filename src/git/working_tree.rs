//! Uncommitted work: which files differ, and the trees that committing them would give.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::process::Git;
use super::scratch::Scratch;
use super::{CommitTree, Error, Repository, Result};
use crate::terraform::tree::{MAX_FILE_BYTES, is_input_file, is_terraform_file};

#[derive(Clone)]
pub struct WorkingTree {
    pub top: PathBuf,
    /// Where git is run. Relative paths in its environment variables start here.
    folder: PathBuf,
}

#[derive(Default)]
pub struct Uncommitted {
    /// The files that differ from `HEAD`, with the untracked ones that git does not ignore.
    pub files: Vec<String>,
    pub is_any_staged: bool,
}

/// One line of `git status`.
struct Difference {
    /// Git's letters for how the index differs from `HEAD`, and the disk from the index.
    staged: u8,
    unstaged: u8,
    /// From the top.
    path: PathBuf,
}

impl WorkingTree {
    /// The working tree of the repository that holds a folder, unless it is bare.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        let folder = top_within_a_hook(folder).unwrap_or(folder);
        let answers = Git::in_checkout(folder)
            .args(["rev-parse", "--is-inside-work-tree", "--show-cdup"])
            .text()?;
        let mut answers = answers.lines();
        let is_inside = answers.next() == Some("true");
        let depth = answers.next().unwrap_or_default().matches("..").count();
        let top = folder.ancestors().nth(depth).filter(|_| is_inside);
        Ok(top.map(|top| Self {
            top: top.to_owned(),
            folder: folder.to_owned(),
        }))
    }

    pub fn uncommitted(&self) -> Result<Uncommitted> {
        let differences = self.differences()?;
        let paths = differences.iter().map(|it| it.path.to_string_lossy());
        let mut files = Vec::from_iter(paths.map(String::from));
        files.sort_unstable();
        files.dedup();
        let is_staged = |it: &Difference| !matches!(it.staged, b' ' | b'?');
        Ok(Uncommitted {
            files,
            is_any_staged: differences.iter().any(is_staged),
        })
    }

    /// The commits that an unfinished merge brings in.
    pub fn merge_heads(&self) -> Result<Vec<String>> {
        match fs::read_to_string(self.path_of(&["--git-path", "MERGE_HEAD"])?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            text => Ok(text?.lines().map(str::to_owned).collect()),
        }
    }

    /// What `git commit` would record.
    pub fn staged(&self) -> Result<CommitTree> {
        tree_of(self.scratch()?)
    }

    /// What `git add --all` and `git commit` would record. Git reads the files itself, so line ends
    /// and filters are treated as they were for the base.
    pub fn on_disk(&self) -> Result<CommitTree> {
        let differences = self.differences()?;
        let (mut gone, mut edited, mut large) = (Vec::new(), Vec::new(), Vec::new());
        let mut repositories = Vec::new();
        for difference in differences.iter().filter(|it| it.unstaged != b' ') {
            let path = difference.path.as_path();
            // In a conflict, the letter tells what the other branch did.
            let is_deleted = difference.unstaged == b'D' && difference.staged != b'U';
            match self.top.join(path).symlink_metadata() {
                Err(_) => gone.push(path),
                Ok(_) if is_deleted => gone.push(path),
                Ok(found) if found.is_dir() => repositories.push(path.components().as_path()),
                Ok(found) if is_never_read(path, found.len()) => large.push(path),
                Ok(found) if found.is_file() && self.is_unreadable_litter(difference) => {}
                Ok(_) => edited.push(path),
            }
        }

        let scratch = self.scratch()?;
        update_index(&scratch, &["--force-remove"], &gone)?;
        // An editor or a build may delete a temporary file meanwhile, which `--remove` allows.
        update_index(&scratch, &["--add", "--remove", "--replace"], &edited)?;
        let without_content = ["--add", "--remove", "--replace", "--info-only"];
        update_index(&scratch, &without_content, &large)?;
        for repository in repositories {
            // It becomes a submodule. Git refuses one that has no commit, which is then left out.
            update_index(&scratch, &["--add", "--replace"], &[repository]).ok();
        }
        tree_of(scratch)
    }

    /// Such as a log that a container has left as root. Git would stop at it.
    fn is_unreadable_litter(&self, difference: &Difference) -> bool {
        difference.unstaged == b'?'
            && !is_configuration(&difference.path)
            && fs::File::open(self.top.join(&difference.path)).is_err()
    }

    fn differences(&self) -> Result<Vec<Difference>> {
        let output = Git::in_checkout(&self.folder)
            // Without the first flag, git would refresh the user's index.
            .args(["--no-optional-locks", "status", "--porcelain", "-z"])
            .args(["--untracked-files=all", "--ignore-submodules=all"])
            .args(["--no-renames"])
            .run()?;
        let records = output.split(|byte| *byte == 0);
        Ok(records.filter_map(Difference::parse).collect())
    }

    fn scratch(&self) -> Result<Scratch> {
        // Within a hook, this index is the one that `GIT_INDEX_FILE` names.
        let index = self.path_of(&["--git-path", "index"])?;
        let objects = self.path_of(&["--git-path", "objects"])?;
        let git_dir = self.path_of(&["--git-dir"])?;
        Ok(Scratch::new(&self.top, &git_dir, &index, &objects)?)
    }

    fn path_of(&self, question: &[&str]) -> Result<PathBuf> {
        let line = Git::in_checkout(&self.folder)
            .args(["rev-parse", "--path-format=absolute"])
            .args(question)
            .run()?;
        Ok(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)).into())
    }
}

impl Difference {
    /// Reads `XY PATH`. It leaves out what Terraform and Terragrunt have downloaded.
    fn parse(record: &[u8]) -> Option<Self> {
        let [staged, unstaged, b' ', path @ ..] = record else {
            return None;
        };
        let path = PathBuf::from(OsStr::from_bytes(path));
        let is_download = |part: &OsStr| part == ".terraform" || part == ".terragrunt-cache";
        if *unstaged == b'?' && path.iter().any(is_download) {
            return None;
        }
        Some(Self {
            staged: *staged,
            unstaged: *unstaged,
            path,
        })
    }
}

/// In a linked worktree, git gives its hooks `GIT_DIR` alone. If a hook then enters a subfolder, git
/// takes that for the top, and every file for deleted.
fn top_within_a_hook(folder: &Path) -> Option<&Path> {
    let git_dir = PathBuf::from(env::var_os("GIT_DIR")?);
    if git_dir.is_relative() || env::var_os("GIT_WORK_TREE").is_some() {
        return None;
    }
    let top = folder.ancestors().find(|it| it.join(".git").exists())?;
    let question = ["rev-parse", "--resolve-git-dir", ".git"];
    let own = Git::in_checkout(top).args(question).answer().ok()??;
    (top.join(own).canonicalize().ok()? == git_dir.canonicalize().ok()?).then_some(top)
}

/// The analyser refuses so large a file, so copying it would only cost time and space.
fn is_never_read(path: &Path, bytes: u64) -> bool {
    bytes > MAX_FILE_BYTES as u64 && !is_configuration(path)
}

fn is_configuration(path: &Path) -> bool {
    let path = path.to_string_lossy();
    is_terraform_file(&path) || is_input_file(&path)
}

fn update_index(scratch: &Scratch, flags: &[&str], paths: &[&Path]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let ended = |path: &&Path| [path.as_os_str().as_bytes(), b"\0"].concat();
    let git = scratch.git().args(["update-index"]).args(flags);
    git.args(["-z", "--stdin"])
        .input(Vec::from_iter(paths.iter().flat_map(ended)))
        .run()?;
    Ok(())
}

fn tree_of(scratch: Scratch) -> Result<CommitTree> {
    let id = match scratch.git().args(["write-tree", "--missing-ok"]).text() {
        Err(Error::Failed(words)) if words.contains("unmerged") => {
            let advice = "the index has unresolved conflicts. Resolve them, and run `git add`";
            return Err(Error::Failed(advice.into()));
        }
        written => written?,
    };
    Repository::in_scratch(scratch).tree(&id)
}
