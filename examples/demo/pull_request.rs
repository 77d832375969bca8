//! The demo's pull request: the bundled sample, or two commits of a local repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::support::github::NewPull;
use crate::support::{Change, Pull, Stage};

pub struct Source {
    name: String,
    title: String,
    /// Those of a local repository, which is only ever read.
    objects: Option<PathBuf>,
    base: Vec<Change>,
    change: Vec<Change>,
}

impl Source {
    pub fn sample() -> Result<Self> {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/demo/sample");
        Ok(Self {
            name: "shop".to_owned(),
            title: "Encrypt the orders database and give checkout a role".to_owned(),
            objects: None,
            base: files_in(&sample.join("base"))?,
            change: files_in(&sample.join("change"))?,
        })
    }

    pub fn local(repository: &Path, base: Option<&str>, head: &str) -> Result<Self> {
        let git = |arguments: &[&str]| -> Result<String> {
            let output = Command::new("git")
                .arg("-C")
                .arg(repository)
                .args(arguments)
                .output()
                .context("cannot run git")?;
            ensure!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        let objects = git(&[
            "rev-parse",
            "--path-format=absolute",
            "--git-path",
            "objects",
        ])?;
        let commit = |revision: &str| {
            git(&[
                "rev-parse",
                "--verify",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ])
            .with_context(|| format!("`{revision}` is not a commit of {}", repository.display()))
        };
        let tree = |commit: &str| {
            git(&["rev-parse", &format!("{commit}^{{tree}}")]).map(|id| vec![Change::Tree(id)])
        };
        let head = commit(head)?;
        let base = match base {
            Some(base) => tree(
                &git(&["merge-base", &commit(base)?, &head])
                    .context("base and head share no history")?,
            )?,
            None => vec![Change::write("README.md", "")],
        };
        let folder = repository
            .canonicalize()?
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            name: folder
                .trim_end_matches(".git")
                .replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
            title: git(&["show", "--no-patch", "--format=%s", &head])?,
            objects: Some(objects.into()),
            base,
            change: tree(&head)?,
        })
    }

    pub fn open(self, stage: &Stage) -> Pull {
        let repo = stage.repo(&self.name, Vec::<Change>::new());
        if let Some(objects) = &self.objects {
            repo.state().git.borrow_objects(objects);
        }
        repo.commit(self.base);
        repo.open_pull_as(
            NewPull {
                title: &self.title,
                ..NewPull::default()
            },
            self.change,
        )
    }
}

fn files_in(folder: &Path) -> Result<Vec<Change>> {
    let mut files = Vec::new();
    for entry in ignore::Walk::new(folder) {
        let path = entry?.into_path();
        if path.is_file() {
            files.push(Change::write(
                &path.strip_prefix(folder)?.to_string_lossy(),
                fs::read(&path)?,
            ));
        }
    }
    Ok(files)
}
