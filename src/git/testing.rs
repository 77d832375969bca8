//! A git host on loopback, for tests: real git behind a very small HTTP server.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;

/// Opens every repository and page whose name starts with `private`.
pub const TOKEN: &str = "s3cret-token";

/// A repository with a work tree.
pub struct Checkout(pub PathBuf);

impl Checkout {
    pub fn init(folder: &Path) -> Self {
        fs::create_dir_all(folder).unwrap();
        let checkout = Self(folder.to_owned());
        checkout.git(&["init", "--quiet", "--initial-branch=main"]);
        checkout
    }

    pub fn git(&self, args: &[&str]) -> String {
        let output = git().current_dir(&self.0).args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout)
            .unwrap()
            .trim_end()
            .to_owned()
    }

    /// A text of `-> TARGET` makes a link.
    pub fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            let path = self.0.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::remove_file(&path).ok();
            match text.strip_prefix("-> ") {
                Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
                None => fs::write(path, text).unwrap(),
            }
        }
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        self.write(files);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"])
    }
}

fn git() -> Command {
    let settings = [
        "user.name=test",
        "user.email=test@example.invalid",
        "uploadpack.allowFilter=true",
        "uploadpack.allowAnySHA1InWant=true",
        "http.receivepack=true",
    ];
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(settings.iter().flat_map(|setting| ["-c", setting]));
    git
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub path: String,
    pub authorization: Option<String>,
    pub bytes_sent: usize,
}

#[derive(Default)]
struct State {
    /// By path: the status and header lines, and the body.
    pages: Mutex<HashMap<String, (String, Vec<u8>)>>,
    log: Mutex<Vec<Exchange>>,
}

pub struct Host {
    /// `127.0.0.1:PORT`.
    pub address: String,
    folder: TempDir,
    state: Arc<State>,
}

impl Host {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let host = Self {
            address,
            folder: TempDir::new().unwrap(),
            state: Arc::default(),
        };
        let (state, root) = (host.state.clone(), host.folder.path().to_owned());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (state, root) = (state.clone(), root.clone());
                thread::spawn(move || answer(stream, &state, &root));
            }
        });
        host
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    /// Served at `url(name)`.
    pub fn repository(&self, name: &str) -> Checkout {
        Checkout::init(&self.folder.path().join(name))
    }

    /// `head` is a status such as `302 Found`, with any header lines after it.
    pub fn page(&self, path: &str, head: &str, body: impl Into<Vec<u8>>) {
        self.state.pages.lock().unwrap().insert(
            format!("/{path}"),
            (head.replace('\n', "\r\n"), body.into()),
        );
    }

    /// The exchanges since the last call.
    pub fn take_log(&self) -> Vec<Exchange> {
        std::mem::take(&mut self.state.log.lock().unwrap())
    }
}

fn answer(stream: TcpStream, state: &State, root: &Path) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let lines: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let header = |name: &str| {
        let mut headers = lines.iter().filter_map(|line| line.split_once(": "));
        headers
            .find(|(found, _)| found.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    };
    let (method, target) = lines.first()?.rsplit_once(' ')?.0.split_once(' ')?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;

    let credentials = format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"))
    );
    let page = state.pages.lock().unwrap().get(path).cloned();
    let tokens = [credentials, format!("Bearer {TOKEN}")];
    let has_token = tokens
        .iter()
        .any(|token| header("authorization") == Some(token));
    let (head, body) = if path.starts_with("/private") && !has_token {
        (
            "401 Unauthorized\r\nWWW-Authenticate: Basic".to_owned(),
            Vec::new(),
        )
    } else if let Some(page) = page {
        page
    } else {
        let mut backend = git();
        backend
            .arg("http-backend")
            .env("GIT_PROJECT_ROOT", root)
            .env("GIT_HTTP_EXPORT_ALL", "1");
        backend
            .env("REQUEST_METHOD", method)
            .env("PATH_INFO", path)
            .env("QUERY_STRING", query);
        let passed = [
            ("CONTENT_TYPE", "content-type"),
            ("HTTP_CONTENT_ENCODING", "content-encoding"),
            ("GIT_PROTOCOL", "git-protocol"),
        ];
        backend.envs(passed.map(|(variable, name)| (variable, header(name).unwrap_or(""))));
        run_cgi(backend, &body)?
    };

    let authorization = header("authorization").map(str::to_owned);
    state.log.lock().unwrap().push(Exchange {
        path: path.to_owned(),
        authorization,
        bytes_sent: body.len(),
    });
    let head = format!(
        "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    (&stream).write_all(&[head.as_bytes(), &body].concat()).ok()
}

fn run_cgi(mut program: Command, input: &[u8]) -> Option<(String, Vec<u8>)> {
    let mut child = program
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    child.stdin.take().unwrap().write_all(input).ok();
    let output = child.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|window| window == b"\r\n\r\n")?;
    let head = String::from_utf8_lossy(&output[..end]);
    let head = head
        .strip_prefix("Status: ")
        .map_or_else(|| format!("200 OK\r\n{head}"), str::to_owned);
    Some((head, output[end + 4..].to_vec()))
}
