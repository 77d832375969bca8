//! Makes one commit and pushes it.

use std::collections::BTreeMap;
use std::io::Write;

use super::listing::Kind;
use super::staging::Staging;
use super::{Error, Remote, Repository, Result, remote};

const STAGED: &str = "refs/heads/staged";

pub struct NewCommit<'a> {
    pub parent: &'a str,
    pub branch: &'a str,
    pub message: &'a str,
    pub author_name: &'a str,
    pub author_email: &'a str,
    /// The whole new content of files that the parent has. A link stays, and its target changes.
    pub files: &'a BTreeMap<String, Vec<u8>>,
}

impl Repository {
    /// Returns the new commit's id. Fails with [`Error::Moved`] unless the branch is exactly at the parent.
    pub fn push_commit(&self, remote: &Remote, commit: &NewCommit) -> Result<String> {
        let lease = self
            .lease()
            .ok_or_else(|| Error::Failed("only a fetched repository is pushed from".into()))?;
        let script = self.import_script(commit)?;
        let staging = Staging::new(lease, &[commit.parent])?;
        staging
            .git()
            .args(["fast-import", "--quiet", "--date-format=now"])
            .input(script)
            .run()?;

        // A plain push would also bring back a branch that was deleted, or a parent that was taken off it.
        let branch = format!("refs/heads/{}", commit.branch);
        let expected = format!("--force-with-lease={branch}:{}", commit.parent);
        let args = [
            "push",
            "--porcelain",
            "--no-thin",
            &expected,
            remote::NAME,
            &format!("{STAGED}:{branch}"),
        ];
        let output = staging.connect(remote).args(args).output()?;
        if output.succeeded {
            return staging.git().args(["rev-parse", STAGED]).text();
        }
        let report = String::from_utf8_lossy(&output.stdout);
        match report
            .lines()
            .find(|line| line.starts_with('!'))
            .and_then(|line| line.rsplit('\t').next())
        {
            None => Err(output.error()),
            Some(_) if remote.resolve(&branch)?.as_deref() != Some(commit.parent) => {
                Err(Error::Moved)
            }
            Some(refusal) => Err(Error::Denied(format!("git: {refusal}"))),
        }
    }

    fn import_script(&self, commit: &NewCommit) -> Result<Vec<u8>> {
        let tree = self.tree(commit.parent)?;
        let plain = |text: &str| text.replace(['<', '>', '\n'], "");
        let mut script = Vec::new();
        writeln!(script, "commit {STAGED}")?;
        writeln!(
            script,
            "committer {} <{}> now",
            plain(commit.author_name),
            plain(commit.author_email)
        )?;
        writeln!(
            script,
            "data {}\n{}\nfrom {}",
            commit.message.len(),
            commit.message,
            commit.parent
        )?;
        for (path, content) in commit.files {
            let file = tree.file(path)?;
            let mode = if file.kind == Kind::Executable {
                "100755"
            } else {
                "100644"
            };
            let quoted = file
                .path
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n");
            writeln!(
                script,
                "M {mode} inline \"{quoted}\"\ndata {}",
                content.len()
            )?;
            script.extend(content);
            script.push(b'\n');
        }
        Ok(script)
    }
}
