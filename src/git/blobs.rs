//! Reads any number of blobs through one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use super::Result;
use super::process::Git;

/// So many ids fit in a pipe, so asking for them cannot block while git waits for us to read.
pub(super) const BATCH: usize = 64;

pub(super) struct BlobReader {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl BlobReader {
    pub fn start(git: Git) -> io::Result<Self> {
        let mut child = git.args(["cat-file", "--batch"]).converse()?;
        let (Some(requests), Some(answers)) = (child.stdin.take(), child.stdout.take()) else {
            unreachable!("both are piped")
        };
        Ok(Self {
            child,
            requests,
            answers: BufReader::new(answers),
        })
    }

    /// None for a blob that is not here. A blob is cut one byte past `longest`.
    pub fn read(&mut self, ids: &[&str], longest: usize) -> io::Result<Vec<Option<Vec<u8>>>> {
        let mut blobs = Vec::with_capacity(ids.len());
        for batch in ids.chunks(BATCH) {
            self.requests.write_all(one_a_line(batch).as_bytes())?;
            for _ in batch {
                blobs.push(self.next_answer(longest)?);
            }
        }
        Ok(blobs)
    }

    fn next_answer(&mut self, longest: usize) -> io::Result<Option<Vec<u8>>> {
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::Error::other("git cannot read the repository's objects"));
        }
        let Some(size) = size_in(&header) else {
            return Ok(None);
        };
        let mut blob = vec![0; size.min(longest as u64 + 1) as usize];
        self.answers.read_exact(&mut blob)?;
        let rest_and_line_end = size - blob.len() as u64 + 1;
        io::copy(
            &mut self.answers.by_ref().take(rest_and_line_end),
            &mut io::sink(),
        )?;
        Ok(Some(blob))
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// The size of each blob, or None where it is not here.
pub(super) fn sizes(git: Git, ids: &[&str]) -> Result<Vec<Option<u64>>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let headers = git
        .args(["cat-file", "--batch-check", "--buffer"])
        .input(one_a_line(ids))
        .text()?;
    Ok(headers.lines().map(size_in).collect())
}

pub(super) fn one_a_line(ids: &[impl AsRef<str>]) -> String {
    ids.iter().flat_map(|id| [id.as_ref(), "\n"]).collect()
}

/// A header is `ID TYPE SIZE` or `ID missing`.
fn size_in(header: &str) -> Option<u64> {
    header.split_ascii_whitespace().nth(2)?.parse().ok()
}
