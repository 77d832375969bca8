//! Postgres as Homebrew builds it, behind a pooler, and as a managed service.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::scene::*;
use crate::support::*;

#[test]
fn the_private_database_starts_where_postgres_needs_a_locale() {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let real = postgres_programs();
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] || [ -n \"$LC_ALL\" ] || exit 1\nexec {}/postgres \"$@\"\n",
        real.display()
    );
    let picky = folder.path().join("postgres");
    fs::write(&picky, script).unwrap();
    symlink(real.join("initdb"), folder.path().join("initdb")).unwrap();
    for path in [folder.path(), &picky] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!(
        "{}:{}",
        folder.path().display(),
        std::env::var("PATH").unwrap()
    );

    let stage = Stage::with(Setup {
        database: Database::Embedded,
        env: vec![("PATH", path.leak())],
        ..Setup::default()
    });
    assert_eq!(stage.visitor().get("/readyz").status, 200);
}

#[test]
fn a_connection_sets_only_what_pgbouncer_accepts() {
    let stage = Stage::start();
    let pooler = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "postgres://app@{}/app?sslmode=disable",
        pooler.local_addr().unwrap()
    );
    let mut doctor = stage.command("doctor");
    doctor.env("DATABASE_URL", url).stdout(Stdio::null());
    let mut doctor = doctor.spawn().unwrap();

    // The first message is its length, the protocol's version, and then names and values that end in a zero.
    let (mut connection, mut start) = (pooler.accept().unwrap().0, [0; 4]);
    connection.read_exact(&mut start).unwrap();
    let mut message = vec![0; u32::from_be_bytes(start) as usize - start.len()];
    connection.read_exact(&mut message).unwrap();
    drop(connection);
    doctor.wait().unwrap();

    let parameters = str::from_utf8(&message[4..]).unwrap();
    let mut names: Vec<&str> = parameters
        .trim_end_matches('\0')
        .split('\0')
        .step_by(2)
        .collect();
    names.sort_unstable();
    assert_eq!(
        names,
        [
            "DateStyle",
            "TimeZone",
            "client_encoding",
            "database",
            "user"
        ]
    );
}

#[test]
fn the_documented_grants_are_enough_and_a_read_only_database_is_not_ready() {
    let provider = Stage::with(Setup {
        database: Database::Own,
        ..Setup::default()
    });
    // The database is the provider's, and our role gets only the grants of `docs/operations.md`.
    provider.servers[0].stop();
    provider.execute("create database managed");
    provider.execute_in(
        "managed",
        "revoke all on database managed from public;
         revoke all on schema public from public;
         create role firstapply login;
         grant connect, create on database managed to firstapply;
         grant usage, create on schema public to firstapply",
    );
    let url = provider
        .postgres()
        .url("managed")
        .replace("user=app", "user=firstapply");
    let stage = with_settings(&[("DATABASE_URL", url.leak())]);
    let pull = stage
        .repo("infra", [("main.tf", crate::samples::BASE)])
        .open_faulty_pull();
    wait_until("the review", || pull.is_concluded());
    assert_eq!(pull.threads().len(), 1);

    provider.execute(
        "alter database managed set default_transaction_read_only = on;
         select pg_terminate_backend(pid) from pg_stat_activity where datname = 'managed'",
    );
    wait_until("the server to notice", || {
        stage.visitor().get("/readyz").body.contains("read-only")
    });
}
