//! A real Postgres in a temporary folder, reached through its socket.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::unistd::{Uid, User};
use tempfile::TempDir;

use super::janitor::Janitor;

const OPTIONS: &str = "-c listen_addresses= -c max_connections=800 -c shared_buffers=64MB";

pub struct Postgres {
    folder: TempDir,
    durable: bool,
    _janitor: Janitor,
}

impl Postgres {
    /// Tests do without `fsync`; a benchmark must be `durable`.
    pub fn create(durable: bool) -> Self {
        // Not TMPDIR: a socket's path is short, and another user may have to reach it.
        let folder = tempfile::Builder::new()
            .prefix("firstapply-pg-")
            .tempdir_in("/tmp")
            .unwrap();
        if let Some(user) = unprivileged() {
            nix::unistd::chown(folder.path(), Some(user.uid), Some(user.gid)).unwrap();
        }
        let script = r#"kill -QUIT "$(head -n 1 "$1/data/postmaster.pid")"; sleep 1; rm -rf "$1""#;
        let janitor = Janitor::hire(script, &[folder.path().as_os_str()]);
        let postgres = Self {
            folder,
            durable,
            _janitor: janitor,
        };
        assert!(postgres.run(
            "initdb",
            &[
                "-U",
                "app",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--locale=C",
                "--no-sync"
            ]
        ));
        postgres.start();
        postgres
    }

    pub fn url(&self, database: &str) -> String {
        format!(
            "postgres:///{database}?host={}&user=app",
            self.folder.path().display()
        )
    }

    pub fn start(&self) {
        let options = format!(
            "{OPTIONS} -c fsync={} -k {}",
            self.durable,
            self.folder.path().display()
        );
        assert!(self.run("pg_ctl", &["start", "--wait", "--options", &options]));
    }

    /// As a crash would: connections are cut, and the next start recovers.
    pub fn stop(&self) {
        assert!(self.run("pg_ctl", &["stop", "--wait", "--mode", "immediate"]));
    }

    fn run(&self, program: &str, arguments: &[&str]) -> bool {
        let path = self.folder.path().join("log");
        let log = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .unwrap();
        let mut command = Command::new(programs().join(program));
        command
            .args(arguments)
            .env_clear()
            .env("LC_ALL", "C")
            .env("PGDATA", self.folder.path().join("data"));
        command
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        if let Some(user) = unprivileged() {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        let succeeded = command.status().unwrap().success();
        if !succeeded {
            eprintln!(
                "{program} failed:\n{}",
                fs::read_to_string(path).unwrap_or_default()
            );
        }
        succeeded
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if self.folder.path().join("data/postmaster.pid").exists() {
            self.run("pg_ctl", &["stop", "--wait", "--mode", "immediate"]);
        }
    }
}

/// Postgres refuses to run as root.
fn unprivileged() -> Option<User> {
    Uid::effective().is_root().then(|| {
        User::from_name("nobody")
            .unwrap()
            .expect("there is a user `nobody`")
    })
}

/// The folder of `initdb`: on the path, or where Debian keeps it.
pub fn programs() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let debian = Path::new("/usr/lib/postgresql")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let mut folders =
        std::env::split_paths(&path).chain(debian.map(|version| version.path().join("bin")));
    let initdb = folders.find_map(|folder| folder.join("initdb").canonicalize().ok());
    initdb
        .expect("Postgres is installed: scripts/test installs it")
        .parent()
        .unwrap()
        .to_owned()
}
