//! A bare repository, driven by the real git.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;

/// One part of a commit. A `(path, text)` pair converts to `Write`.
#[derive(Clone, Debug)]
pub enum Change {
    Write(String, Vec<u8>),
    Link(String, String),
    Delete(String),
    /// Replaces everything with the tree of this id.
    Tree(String),
    /// Takes over an entry that git already has: path, mode and id.
    Entry(String, String, String),
}

impl Change {
    pub fn write(path: &str, text: impl AsRef<[u8]>) -> Self {
        Self::Write(path.to_owned(), text.as_ref().to_vec())
    }

    pub fn delete(path: &str) -> Self {
        Self::Delete(path.to_owned())
    }

    pub fn all(changes: impl IntoIterator<Item = impl Into<Self>>) -> Vec<Self> {
        changes.into_iter().map(Into::into).collect()
    }

    fn fast_import(&self) -> Vec<u8> {
        let quoted = |path: &str| {
            format!(
                "\"{}\"",
                path.replace('\\', r"\\")
                    .replace('"', "\\\"")
                    .replace('\n', r"\n")
            )
        };
        let inline = |mode: &str, path: &str, data: &[u8]| {
            [
                format!("M {mode} inline {}\ndata {}\n", quoted(path), data.len()).as_bytes(),
                data,
                b"\n",
            ]
            .concat()
        };
        match self {
            Self::Write(path, data) => inline("100644", path, data),
            Self::Link(path, target) => inline("120000", path, target.as_bytes()),
            Self::Delete(path) => format!("D {}\n", quoted(path)).into_bytes(),
            Self::Tree(id) => format!("M 040000 {id} \"\"\n").into_bytes(),
            Self::Entry(path, mode, id) => format!("M {mode} {id} {}\n", quoted(path)).into_bytes(),
        }
    }
}

impl<P: AsRef<str>, T: AsRef<[u8]>> From<(P, T)> for Change {
    fn from((path, text): (P, T)) -> Self {
        Self::write(path.as_ref(), text)
    }
}

#[derive(Clone)]
pub struct Bare(pub PathBuf);

/// git, deaf to the configuration and the repository of whoever runs the tests.
pub fn git() -> Command {
    let mut command = Command::new("git");
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default())
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

pub fn run_with_input(command: &mut Command, input: &[u8]) -> Output {
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped.spawn().expect("git is installed");
    let mut stdin = child.stdin.take().unwrap();
    thread::scope(|scope| {
        // A child that stops reading says why in its output.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    })
}

impl Bare {
    pub fn create(path: PathBuf) -> Self {
        for folder in ["objects/info", "refs"] {
            fs::create_dir_all(path.join(folder)).unwrap();
        }
        let config = "[core]\nbare = true\nfsync = none\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n\
                      [receive]\nhideRefs = refs/pull\nautogc = false\n";
        fs::write(path.join("config"), config).unwrap();
        fs::write(
            path.join("HEAD"),
            format!("ref: refs/heads/{}\n", super::world::DEFAULT_BRANCH),
        )
        .unwrap();
        Self(path)
    }

    /// Makes the objects of another repository readable here, without copying them.
    pub fn borrow_objects(&self, objects: &Path) {
        fs::write(
            self.0.join("objects/info/alternates"),
            format!("{}\n", objects.display()),
        )
        .unwrap();
    }

    fn command(&self) -> Command {
        let mut command = git();
        command.arg("--git-dir").arg(&self.0);
        command
    }

    /// The output, if git succeeds.
    pub fn bytes(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = self
            .command()
            .args(arguments)
            .output()
            .expect("git is installed");
        output.status.success().then_some(output.stdout)
    }

    pub fn text(&self, arguments: &[&str]) -> Option<String> {
        self.bytes(arguments)
            .map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned())
    }

    pub fn commit_of(&self, revision: &str) -> Option<String> {
        self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    pub fn read(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.bytes(&["cat-file", "blob", &format!("{commit}:{path}")])
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.text(&["merge-base", one, other])
    }

    pub fn set_ref(&self, name: &str, commit: &str) {
        self.text(&["update-ref", name, commit])
            .expect("the ref can be written");
    }

    /// Commits `changes` on top of the first parent, and points `reference` at the result.
    pub fn commit(
        &self,
        reference: &str,
        parents: &[&str],
        message: &str,
        changes: &[Change],
    ) -> String {
        // The same files pushed twice within a second are still two commits.
        let author = format!("Author <{}@example.com>", super::app::random_text(12));
        let now = chrono::Utc::now().timestamp();
        let mut script = format!(
            "commit {reference}\nmark :1\ncommitter {author} {now} +0000\ndata {}\n{message}\n",
            message.len()
        );
        for (index, parent) in parents.iter().enumerate() {
            script += &format!("{} {parent}\n", if index == 0 { "from" } else { "merge" });
        }
        let mut script = script.into_bytes();
        script.extend(changes.iter().flat_map(Change::fast_import));
        script.extend(b"\nget-mark :1\n");
        let output = run_with_input(
            self.command().args(["fast-import", "--quiet", "--force"]),
            &script,
        );
        assert!(
            output.status.success(),
            "git fast-import: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }
}
