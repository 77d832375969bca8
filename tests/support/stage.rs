//! The real server, its database and the fake GitHub, wired together.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::github::{KEY, Level, Manifest};
use super::janitor::Janitor;
use super::postgres::Postgres;
use super::server::Port;
use super::sql::Sql;
use super::{Change, CheckRun, GitHub, Pull, Repo, Server, Session, wait_until};

/// Creating a cluster takes seconds and a database in it a moment, so most tests share this one.
static SHARED: LazyLock<Postgres> = LazyLock::new(|| Postgres::create(false));

/// Gives the servers time to stop, ends an embedded Postgres that is left, and removes the stage's folder.
const SWEEP: &str = r#"sleep 5; find "$1" -name postmaster.pid -exec head -n 1 {} \; | xargs kill -QUIT; sleep 1; rm -rf "$1""#;

#[derive(Clone, Copy, PartialEq)]
pub enum Database {
    Shared,
    /// A cluster that the test may stop.
    Own,
    /// The same, with `fsync` on.
    Durable,
    /// The one that `serve` starts when it has no `DATABASE_URL`.
    Embedded,
}

pub struct Setup {
    /// Whether the server is given an App, which is then installed on `acme`.
    pub registered: bool,
    /// Whether the App may write contents.
    pub write_access: bool,
    pub replicas: usize,
    pub database: Database,
    /// Further settings, which override the stage's own.
    pub env: Vec<(&'static str, &'static str)>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            registered: true,
            write_access: false,
            replicas: 1,
            database: Database::Shared,
            env: Vec::new(),
        }
    }
}

/// When a test ends, the stage also fails it for a secret or a panic in a log, and for a call that the fake lacks.
// The fields are dropped in this order.
pub struct Stage {
    pub servers: Vec<Server>,
    pub github: GitHub,
    sql: Sql,
    pub database_url: String,
    /// Its name in the shared cluster.
    shared_database: Option<String>,
    postgres: Option<Postgres>,
    runtime: Option<Runtime>,
    folder: TempDir,
    _janitor: Janitor,
}

impl Stage {
    pub fn start() -> Self {
        Self::with(Setup::default())
    }

    pub fn with(setup: Setup) -> Self {
        // Not TMPDIR: the embedded Postgres needs a short path that another user can reach.
        let folder = tempfile::Builder::new()
            .prefix("firstapply-")
            .tempdir_in("/tmp")
            .unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        let janitor = Janitor::hire(SWEEP, &[folder.path().as_os_str()]);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let ports: Vec<_> = std::iter::repeat_with(Port::reserve)
            .take(setup.replicas)
            .collect();
        let url = ports[0].url();

        let github = GitHub::start(
            &runtime,
            &folder.path().join("github"),
            manifest(&url, setup.write_access),
        );
        github.world().mail.replicas = ports.iter().map(|port| port.url() + "/webhook").collect();
        let postgres = matches!(setup.database, Database::Own | Database::Durable);
        let postgres = postgres.then(|| Postgres::create(setup.database == Database::Durable));
        let shared_database =
            (setup.database == Database::Shared).then(|| format!("test_{}", fastrand::u64(..)));
        let external = match &shared_database {
            Some(name) => {
                administer(&runtime, &format!("create database {name}"));
                Some(SHARED.url(name))
            }
            None => postgres.as_ref().map(|postgres| postgres.url("postgres")),
        };

        let env = settings(&setup, &url, &github, external.clone());
        let server = |(index, port)| {
            Server::new(
                port,
                &folder.path().join(format!("server-{index}")),
                env.clone(),
            )
        };
        let servers: Vec<_> = ports.into_iter().enumerate().map(server).collect();
        servers.iter().for_each(Server::launch);
        let probe = if setup.registered {
            "/readyz"
        } else {
            "/healthz"
        };
        servers
            .iter()
            .for_each(|server| server.wait_until_up(probe));
        let database_url = external.unwrap_or_else(|| {
            let (_, socket) = servers[0]
                .embedded_postgres()
                .expect("the embedded Postgres is running");
            format!("postgres:///postgres?host={socket}&user=firstapply")
        });
        if setup.registered {
            github.install("acme");
        }
        let sql = Sql::new(&runtime, &database_url);
        Self {
            servers,
            github,
            sql,
            database_url,
            shared_database,
            postgres,
            runtime: Some(runtime),
            folder,
            _janitor: janitor,
        }
    }

    pub fn url(&self) -> String {
        self.servers[0].url()
    }

    /// A folder that goes away with the stage.
    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }

    pub fn postgres(&self) -> &Postgres {
        self.postgres
            .as_ref()
            .expect("the stage has a Postgres of its own")
    }

    pub fn command(&self, subcommand: &str) -> Command {
        self.servers[0].command(subcommand)
    }

    pub fn repo(&self, name: &str, files: impl IntoIterator<Item = impl Into<Change>>) -> Repo {
        self.github.create_repo(&format!("acme/{name}"), files)
    }

    #[track_caller]
    pub fn sql(&self, query: &str) -> Vec<Value> {
        self.sql.rows(query)
    }

    #[track_caller]
    pub fn execute(&self, statements: &str) {
        self.sql.execute(statements);
    }

    /// In another database of the stage's own Postgres.
    #[track_caller]
    pub fn execute_in(&self, database: &str, statements: &str) {
        let sql = Sql::new(
            self.runtime.as_ref().unwrap(),
            &self.postgres().url(database),
        );
        sql.execute(statements);
        sql.close();
    }

    /// Waiting or running. The queue also keeps, until it is tidied, jobs that were replaced as they ran.
    pub fn jobs(&self) -> Vec<Value> {
        self.sql("select * from graphile_worker._private_jobs where attempts < max_attempts or locked_at is not null")
    }

    /// No job is left, and none can follow from a delivery that was under way while we looked.
    pub fn is_at_rest(&self) -> bool {
        let traffic = || {
            let mail = &self.github.world().mail;
            (mail.in_flight == 0).then_some(mail.deliveries.len())
        };
        let before = traffic();
        before.is_some() && self.jobs().is_empty() && traffic() == before
    }

    #[track_caller]
    pub fn settle(&self) {
        wait_until("the App to come to rest", || self.is_at_rest());
    }

    /// The last check run on the head, once the App is at rest. No check run may be left spinning then.
    #[track_caller]
    pub fn verdict(&self, pull: &Pull) -> CheckRun {
        self.settle();
        for run in self
            .github
            .world()
            .check_runs
            .values()
            .filter(|run| run.repo == pull.repo.id)
        {
            assert_eq!(
                (run.name.as_str(), run.status.as_str()),
                ("firstapply", "completed"),
                "{run:?}"
            );
        }
        pull.check_runs().pop().expect("the head has a check run")
    }

    pub fn visitor(&self) -> Session {
        Session::new(&self.url())
    }

    pub fn sign_in(&self, login: &str) -> Session {
        self.github.sign_in(login);
        let session = self.visitor();
        let page = session.get("/login");
        assert_eq!(page.status, 200, "signing in ends on a page: {page:?}");
        session
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.github.recover();
        let mut logs = String::new();
        for server in self.servers.drain(..) {
            server.stop();
            logs += &server.log();
        }
        self.sql.close();
        let runtime = self.runtime.take().unwrap();
        if let Some(name) = &self.shared_database {
            administer(&runtime, &format!("drop database {name} with (force)"));
        }
        // A held call or a git process must not keep the test waiting.
        runtime.shutdown_background();
        if std::thread::panicking() {
            let lines: Vec<_> = logs.lines().collect();
            eprintln!(
                "The end of the server's log:\n{}",
                lines[lines.len().saturating_sub(40)..].join("\n")
            );
            return;
        }
        assert!(
            !logs.contains("panicked at"),
            "the server panicked:\n{logs}"
        );
        let leaked = self
            .github
            .secrets()
            .into_iter()
            .find(|secret| logs.contains(secret));
        assert_eq!(leaked, None, "a secret is in the log");
        assert_eq!(
            self.github.world().unknown,
            [""; 0],
            "the fake GitHub lacks what the App called"
        );
    }
}

fn manifest(url: &str, write_access: bool) -> Manifest {
    let mut manifest = Manifest::of_the_project();
    manifest.hook_attributes.url = format!("{url}/webhook");
    manifest.callback_urls = vec![format!("{url}/auth/callback")];
    if write_access {
        manifest
            .default_permissions
            .0
            .insert("contents".to_owned(), Level::Write);
    }
    manifest
}

fn administer(runtime: &Runtime, statement: &str) {
    let sql = Sql::new(runtime, &SHARED.url("postgres"));
    sql.execute(statement);
    sql.close();
}

fn settings(
    setup: &Setup,
    url: &str,
    github: &GitHub,
    database_url: Option<String>,
) -> Vec<(String, String)> {
    let mut env = vec![
        ("FIRSTAPPLY_PUBLIC_URL", url.to_owned()),
        ("FIRSTAPPLY_RETRY_SECONDS", "0.1".to_owned()),
        ("GITHUB_URL", github.url()),
    ];
    env.extend(database_url.map(|url| ("DATABASE_URL", url)));
    if setup.registered {
        let app = github.world().app.clone();
        env.extend([
            ("GITHUB_APP_ID", app.id.to_string()),
            ("GITHUB_PRIVATE_KEY", KEY.pem.clone()),
            ("GITHUB_WEBHOOK_SECRET", app.webhook_secret),
            ("GITHUB_CLIENT_ID", app.client_id),
            ("GITHUB_CLIENT_SECRET", app.client_secret),
        ]);
    }
    env.extend(
        setup
            .env
            .iter()
            .map(|&(name, value)| (name, value.to_owned())),
    );
    env.into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
