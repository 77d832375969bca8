//! One `firstapply serve` process.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use wait_timeout::ChildExt;

use super::janitor::Janitor;
use super::{Session, wait_until};

/// `$FIRSTAPPLY`, or the one that cargo has built.
pub fn binary() -> PathBuf {
    let given = std::env::var_os("FIRSTAPPLY").map(PathBuf::from);
    let built = option_env!("CARGO_BIN_EXE_firstapply").map(PathBuf::from);
    // Cargo does not tell an example, which it puts one folder below the binary.
    let beside = || {
        std::env::current_exe()
            .unwrap()
            .with_file_name("../firstapply")
    };
    given
        .or(built)
        .unwrap_or_else(beside)
        .canonicalize()
        .expect("the firstapply binary exists")
}

/// A port that stays free across restarts.
pub struct Port {
    pub number: u16,
    /// Tells other tests, in any process, that the number is taken.
    _claim: UdpSocket,
}

impl Port {
    pub fn reserve() -> Self {
        // Below the range from which the system gives out ports.
        let mut numbers = std::iter::repeat_with(|| fastrand::u16(20_000..32_000)).take(1000);
        let free = numbers.find_map(|number| {
            let claim = UdpSocket::bind(("127.0.0.1", number)).ok()?;
            TcpListener::bind(("127.0.0.1", number)).ok().map(|_| Self {
                number,
                _claim: claim,
            })
        });
        free.expect("a port is free")
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.number)
    }
}

pub struct Server {
    port: Port,
    folder: PathBuf,
    env: Vec<(String, String)>,
    process: Mutex<Option<(Child, Janitor)>>,
}

impl Server {
    pub fn new(port: Port, folder: &Path, mut env: Vec<(String, String)>) -> Self {
        fs::create_dir_all(folder).unwrap();
        fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap();
        env.push((
            "FIRSTAPPLY_LISTEN".to_owned(),
            format!("127.0.0.1:{}", port.number),
        ));
        env.push((
            "FIRSTAPPLY_DATA_DIR".to_owned(),
            folder.join("data").display().to_string(),
        ));
        Self {
            port,
            folder: folder.to_owned(),
            env,
            process: Mutex::default(),
        }
    }

    pub fn url(&self) -> String {
        self.port.url()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// The binary with this server's settings, and no others.
    pub fn command(&self, subcommand: &str) -> Command {
        let kept = ["PATH", "RUST_LOG"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(binary());
        command
            .arg(subcommand)
            .env_clear()
            .envs(kept)
            .env("HOME", &self.folder)
            .envs(self.env.iter().cloned());
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    fn process(&self) -> MutexGuard<'_, Option<(Child, Janitor)>> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts it without waiting for it to be ready.
    pub fn launch(&self) {
        let mut process = self.process();
        assert!(process.is_none(), "the server is running already");
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.folder.join("log"))
            .unwrap();
        // Out of the terminal's reach, so that it is the janitor who stops it, and in good order.
        let child = self
            .command("serve")
            .process_group(0)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let janitor = Janitor::hire(r#"kill "$1""#, &[OsStr::new(&child.id().to_string())]);
        *process = Some((child, janitor));
    }

    pub fn start(&self) {
        self.launch();
        self.wait_until_up("/readyz");
    }

    pub fn wait_until_up(&self, probe: &str) {
        let session = Session::new(&self.url());
        wait_until("the server to start", || {
            assert!(self.is_running(), "the server has exited:\n{}", self.log());
            session
                .request(reqwest::Method::GET, probe)
                .send()
                .is_ok_and(|answer| answer.status() == 200)
        });
    }

    pub fn is_running(&self) -> bool {
        self.process()
            .as_mut()
            .is_some_and(|(child, _)| child.try_wait().unwrap().is_none())
    }

    /// Signals it and goes on. [`Server::stop`] collects it.
    pub fn signal(&self, signal: Signal) {
        if self.is_running() {
            kill(Pid::from_raw(self.id() as i32), signal).unwrap();
        }
    }

    /// Asks it to stop, and gives it half a minute. `None` if it was not started, or had to be killed.
    pub fn stop(&self) -> Option<ExitStatus> {
        self.signal(Signal::SIGTERM);
        let (mut child, _janitor) = self.process().take()?;
        let status = child.wait_timeout(Duration::from_secs(30)).unwrap();
        if status.is_none() {
            child.kill().unwrap();
            child.wait().unwrap();
        }
        status
    }

    pub fn kill(&self) {
        self.signal(Signal::SIGKILL);
        self.stop();
    }

    fn id(&self) -> u32 {
        self.process().as_ref().expect("it is running").0.id()
    }

    /// The child processes that are analysing for it. Only on Linux.
    pub fn analyses(&self) -> Vec<Pid> {
        let parent = format!("PPid:\t{}", self.id());
        let is_analysis = |folder: &Path| {
            let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
            read("status").lines().any(|line| line == parent)
                && read("cmdline").contains("analyse-for-server")
        };
        let processes = fs::read_dir("/proc").unwrap().flatten();
        processes
            .filter(|entry| is_analysis(&entry.path()))
            .filter_map(|entry| Some(Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)))
            .collect()
    }

    /// From files and pipes, by it and by its children that have ended. Only on Linux.
    pub fn bytes_read(&self) -> u64 {
        let counts = fs::read_to_string(format!("/proc/{}/io", self.id())).unwrap();
        let count = counts.lines().find_map(|line| line.strip_prefix("rchar: "));
        count.unwrap().parse().unwrap()
    }

    /// Of all its runs.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join("log")).unwrap_or_default()).into_owned()
    }

    /// The process id and the socket's folder of the embedded Postgres, while it runs.
    pub fn embedded_postgres(&self) -> Option<(Pid, String)> {
        let mut files = ignore::WalkBuilder::new(self.data_dir())
            .standard_filters(false)
            .max_depth(Some(3))
            .build();
        let file = files.find_map(|entry| {
            entry
                .ok()
                .filter(|entry| entry.file_name() == "postmaster.pid")
        })?;
        let text = fs::read_to_string(file.path()).ok()?;
        Some((
            Pid::from_raw(text.lines().next()?.parse().ok()?),
            text.lines().nth(4)?.to_owned(),
        ))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
        // A server that was killed has left its database running.
        if let Some((postmaster, _)) = self.embedded_postgres() {
            kill(postmaster, Signal::SIGQUIT).ok();
        }
    }
}
