//! Reads any number of blobs through one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};
use std::thread;

use super::Result;
use super::process::Git;

/// So many ids fit in a pipe, so asking for them cannot block while git waits for us to read.
pub(super) const BATCH: usize = 64;
/// What a pipe holds on Linux.
const PIPE_BYTES: usize = 64 << 10;

pub(super) struct BlobReader {
    requests: ChildStdin,
    answers: Answers,
}

impl BlobReader {
    pub fn start(git: Git, flags: &[&str]) -> io::Result<Self> {
        let mut child = git.args(["cat-file", "--batch"]).args(flags).converse()?;
        let (Some(requests), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            unreachable!("both are piped")
        };
        let output = BufReader::with_capacity(PIPE_BYTES, output);
        let answers = Answers { child, output };
        Ok(Self { requests, answers })
    }

    /// None for a blob that is not here. A blob is cut one byte past `longest`.
    pub fn read(&mut self, ids: &[&str], longest: usize) -> io::Result<Vec<Option<Vec<u8>>>> {
        let mut blobs = Vec::with_capacity(ids.len());
        for batch in ids.chunks(BATCH) {
            self.requests.write_all(one_a_line(batch).as_bytes())?;
            for _ in batch {
                blobs.push(self.answers.next(longest)?.map(|object| object.content));
            }
        }
        Ok(blobs)
    }

    /// The id of the object that a name such as `main~1` stands for.
    pub fn id_of(&mut self, name: &str) -> io::Result<Option<String>> {
        // A second line would be a second request.
        if name.contains(['\n', '\0']) {
            return Ok(None);
        }
        self.requests.write_all(one_a_line(&[name]).as_bytes())?;
        Ok(self.answers.next(0)?.map(|object| object.id))
    }
}

/// Passes on each blob that is here, with its position. Git unpacks the next ones meanwhile.
pub(super) fn stream(
    git: Git,
    ids: &[&str],
    longest: usize,
    mut take: impl FnMut(usize, &[u8]),
) -> io::Result<()> {
    let BlobReader {
        mut requests,
        answers,
    } = BlobReader::start(git, &["--buffer"])?;
    thread::scope(|scope| {
        // Dropping the answers stops git, which lets the writer end too.
        let mut answers = answers;
        scope.spawn(move || requests.write_all(one_a_line(ids).as_bytes()));
        for position in 0..ids.len() {
            if let Some(object) = answers.next(longest)? {
                take(position, &object.content);
            }
        }
        Ok(())
    })
}

struct Answers {
    child: Child,
    output: BufReader<ChildStdout>,
}

struct Object {
    id: String,
    content: Vec<u8>,
}

impl Answers {
    fn next(&mut self, longest: usize) -> io::Result<Option<Object>> {
        let mut header = String::new();
        if self.output.read_line(&mut header)? == 0 {
            return Err(io::Error::other("git cannot read the repository's objects"));
        }
        let Some(size) = size_in(&header) else {
            return Ok(None);
        };
        let mut content = vec![0; size.min(longest as u64 + 1) as usize];
        self.output.read_exact(&mut content)?;
        let rest_and_line_end = size - content.len() as u64 + 1;
        io::copy(
            &mut self.output.by_ref().take(rest_and_line_end),
            &mut io::sink(),
        )?;
        let id = header.split(' ').next().unwrap_or_default().to_owned();
        Ok(Some(Object { id, content }))
    }
}

impl Drop for Answers {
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

/// A header is `ID TYPE SIZE` or `NAME missing`, where the name may hold blanks.
fn size_in(header: &str) -> Option<u64> {
    header.split_ascii_whitespace().next_back()?.parse().ok()
}
