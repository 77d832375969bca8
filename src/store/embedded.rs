//! A private Postgres in the data directory, run from the system's installation.
//!
//! It listens only on a socket in a folder that nobody else can enter, so it needs no password.

use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid, User};
use sha2::{Digest, Sha256};
use sqlx::postgres::PgConnectOptions;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Store;

const USER: &str = "firstapply";
const PORT: u16 = 5432;
const SOCKET: &str = ".s.PGSQL.5432";
/// The shortest limit of any system on a socket's path.
const MAX_SOCKET_PATH: usize = 103;
const POLL: Duration = Duration::from_millis(50);

pub struct Embedded {
    layout: Layout,
    programs: PathBuf,
    /// Postgres refuses to run as root.
    user: Option<User>,
}

struct Layout {
    folder: PathBuf,
    sockets: PathBuf,
}

impl Layout {
    fn of(data_dir: &Path) -> Self {
        let folder = data_dir.join("postgres");
        let sockets = if folder.join(SOCKET).as_os_str().len() <= MAX_SOCKET_PATH {
            folder.clone()
        } else {
            format!(
                "/tmp/firstapply-{}",
                hex::encode(&Sha256::digest(folder.as_os_str().as_bytes())[..8])
            )
            .into()
        };
        Self { folder, sockets }
    }

    fn data(&self) -> PathBuf {
        self.folder.join("data")
    }

    fn log(&self) -> PathBuf {
        self.folder.join("log")
    }

    fn connect_options(&self) -> PgConnectOptions {
        let options = PgConnectOptions::new_without_pgpass()
            .socket(&self.sockets)
            .port(PORT);
        options
            .username(USER)
            .database("postgres")
            .ssl_mode(sqlx::postgres::PgSslMode::Disable)
    }
}

/// How to reach the private database of a data directory, while it runs.
pub fn connect_options(data_dir: &Path) -> PgConnectOptions {
    Layout::of(data_dir).connect_options()
}

impl Embedded {
    /// Creates the database if there is none. The caller holds the lock on the data directory.
    pub async fn prepare(data_dir: &Path) -> anyhow::Result<Self> {
        let layout = Layout::of(data_dir);
        let version = fs::read_to_string(layout.data().join("PG_VERSION")).ok();
        let programs = find_programs(version.as_deref().map(str::trim)).await?;
        let user = if Uid::effective().is_root() {
            Some(unprivileged_user(data_dir)?)
        } else {
            None
        };
        for folder in [&layout.folder, &layout.sockets] {
            fs::create_dir_all(folder)?;
            ensure!(
                !folder.is_symlink(),
                "{} must not be a link",
                folder.display()
            );
            fs::set_permissions(folder, Permissions::from_mode(0o700))?;
            if let Some(user) = &user {
                lchown(folder, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
            }
        }
        let embedded = Self {
            layout,
            programs,
            user,
        };
        if version.is_none() {
            embedded.initialise().await?;
        }
        Ok(embedded)
    }

    /// Works in a folder of its own, so that an interrupted start leaves no half-made database.
    async fn initialise(&self) -> anyhow::Result<()> {
        let draft = self
            .layout
            .folder
            .join(format!("new-{}", std::process::id()));
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        let arguments = [
            "-U",
            USER,
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
            "-D",
        ];
        let output = self
            .command("initdb")
            .args(arguments)
            .arg(&draft)
            .output()
            .await
            .context("cannot run initdb")?;
        ensure!(
            output.status.success(),
            "initdb failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(fs::rename(draft, self.layout.data())?)
    }

    /// Returns once it takes connections.
    pub async fn start(&self) -> anyhow::Result<Child> {
        self.clear_remains().await?;
        let log = File::create(self.layout.log())?;
        let mut command = self.command("postgres");
        command
            .arg("-D")
            .arg(self.layout.data())
            .arg("-k")
            .arg(&self.layout.sockets);
        command.args([
            "-p",
            &PORT.to_string(),
            "-c",
            "listen_addresses=",
            "-c",
            "log_checkpoints=off",
        ]);
        // In a group of its own, Ctrl-C does not stop it under the jobs that are finishing.
        let mut server = command
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(log)
            .spawn()
            .context("cannot run postgres")?;
        let store = Store::connect(self.layout.connect_options());
        while store.probe().await.is_err() {
            if server.try_wait()?.is_some() {
                bail!(
                    "Postgres did not start: {}",
                    fs::read_to_string(self.layout.log())?
                );
            }
            sleep(POLL).await;
        }
        Ok(server)
    }

    /// After `kill -9` the last server may still run, or may have left lock files that name another
    /// process by now.
    async fn clear_remains(&self) -> anyhow::Result<()> {
        let pid_file = self.layout.data().join("postmaster.pid");
        let answers = || UnixStream::connect(self.layout.sockets.join(SOCKET)).is_ok();
        let pid = fs::read_to_string(&pid_file)
            .ok()
            .and_then(|text| text.lines().next()?.parse::<i32>().ok());
        if let Some(pid) = pid.filter(|pid| *pid > 1 && answers()) {
            tracing::info!(pid, "stopping the Postgres that an earlier run left behind");
            let _ = kill(Pid::from_raw(pid), Signal::SIGINT);
            let stopped = async {
                while pid_file.exists() && kill(Pid::from_raw(pid), None).is_ok() {
                    sleep(POLL).await;
                }
            };
            timeout(Duration::from_secs(60), stopped)
                .await
                .with_context(|| format!("Postgres (process {pid}) does not stop"))?;
        }
        for lock in [pid_file, self.layout.sockets.join(format!("{SOCKET}.lock"))] {
            let _ = fs::remove_file(lock);
        }
        Ok(())
    }

    /// Starts it again whenever it dies, and stops it when told.
    pub async fn supervise(self, mut server: Child, stop: CancellationToken) {
        while let Some(status) = stop.run_until_cancelled(server.wait()).await {
            tracing::error!(?status, "Postgres has stopped; starting it again");
            sleep(Duration::from_secs(1)).await;
            match self.start().await {
                Ok(started) => server = started,
                Err(error) => tracing::error!("{error:#}"),
            }
        }
        if let Some(pid) = server.id() {
            let _ = kill(Pid::from_raw(pid as i32), Signal::SIGINT);
            let _ = timeout(Duration::from_secs(10), server.wait()).await;
        }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        // The environment holds the App's secrets.
        command.env_clear().envs(
            std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"),
        );
        command
            // On macOS, looking up an unset locale starts a thread, and Postgres then refuses to go
            // on.
            .env("LC_ALL", "C")
            .current_dir(&self.layout.folder)
            .stdin(Stdio::null());
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }
}

/// The owner of the database so far, or else a user to give it to, with a way into the data
/// directory.
fn unprivileged_user(data_dir: &Path) -> anyhow::Result<User> {
    let owner = fs::metadata(Layout::of(data_dir).data())
        .ok()
        .and_then(|data| User::from_uid(data.uid().into()).ok()?);
    let user = owner.or_else(|| {
        ["postgres", "nobody"]
            .into_iter()
            .find_map(|name| User::from_name(name).ok()?)
    });
    let user =
        user.context("Postgres cannot run as root, and there is no user `postgres` or `nobody`")?;
    fs::set_permissions(
        data_dir,
        Permissions::from_mode(fs::metadata(data_dir)?.mode() | 0o001),
    )?;
    for folder in data_dir.canonicalize()?.ancestors() {
        let found = fs::metadata(folder)?;
        ensure!(
            found.mode() & 0o001 != 0 || found.uid() == user.uid.as_raw(),
            "Postgres runs as `{}`, who cannot enter {}: choose another FIRSTAPPLY_DATA_DIR",
            user.name,
            folder.display()
        );
    }
    Ok(user)
}

/// The folder with `initdb` and `postgres`: of the database's major version, or for a new one the
/// first found.
async fn find_programs(version: Option<&str>) -> anyhow::Result<PathBuf> {
    let mut installed: Vec<PathBuf> = [
        "/usr/lib/postgresql",
        "/usr",
        "/usr/libexec",
        "/opt/homebrew/opt",
        "/usr/local/opt",
    ]
    .into_iter()
    .flat_map(|parent| fs::read_dir(parent).into_iter().flatten().flatten())
    .flat_map(|entry| [entry.path().join("bin"), entry.path()])
    .collect();
    installed.sort_by(|a, b| b.cmp(a));
    let on_path =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    for folder in on_path.into_iter().chain(installed) {
        if !folder.join("initdb").is_file() {
            continue;
        }
        let Ok(output) = Command::new(folder.join("postgres"))
            .arg("--version")
            .output()
            .await
        else {
            continue;
        };
        if version.is_none_or(|major| {
            String::from_utf8_lossy(&output.stdout).contains(&format!(") {major}."))
        }) {
            return Ok(folder);
        }
    }
    match version {
        Some(major) => bail!("the database was made by PostgreSQL {major}, which is not installed"),
        None => {
            bail!("PostgreSQL is not installed: install its server package, or set DATABASE_URL")
        }
    }
}
