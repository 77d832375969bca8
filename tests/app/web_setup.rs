//! `/setup` and `firstapply doctor`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use reqwest::Method;
use serde_json::Value;

use crate::samples::*;
use crate::support::*;
use crate::web_helpers::*;

const KEY: &str = "an-example-key-of-thirty-two-characters";
const NEW_KEY: &str = "another-example-key-of-enough-characters";

fn unregistered(replicas: usize, env: Vec<(&'static str, &'static str)>) -> Stage {
    Stage::with(Setup {
        registered: false,
        replicas,
        env,
        ..Setup::default()
    })
}

/// Goes as far as GitHub's redirect, and gives its address.
fn register(stage: &Stage, browser: &Session, choices: &[(&str, &str)]) -> String {
    let token = attribute(
        &browser.get(&setup_link(&stage.servers[0])),
        "name=\"token\" value",
    );
    let summary = browser.post_form("/setup", &[choices, &[("token", &token)]].concat());
    let manifest = attribute(&summary, "name=\"manifest\" value");
    let name = serde_json::from_str::<Value>(&manifest).unwrap()["name"]
        .as_str()
        .unwrap()
        .to_owned();
    let request = browser.request(Method::POST, &attribute(&summary, "action"));
    location(&browser.send(request.form(&[("manifest", manifest), ("name", name)])))
}

fn assert_it_reviews(stage: &Stage, name: &str) {
    let pull = stage
        .repo(name, [("main.tf", BASE)])
        .open_pull([("main.tf", faulty("readers"))]);
    stage.verdict(&pull);
    assert_eq!(pull.threads().len(), 1);
}

/// Its exit status, and what it printed.
fn doctor(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[track_caller]
fn assert_fault(command: &mut Command, subject: &str, words: &str) {
    let (status, report) = doctor(command);
    assert!(
        status == 1 && report.contains(&format!("FAIL {subject}")) && report.contains(words),
        "{report}"
    );
}

#[test]
fn an_app_is_registered_works_at_once_and_outlives_a_restart() {
    let stage = unregistered(1, Vec::new());
    assert_fault(&mut stage.command("doctor"), "key", "/setup");
    let (browser, server) = (stage.visitor(), &stage.servers[0]);
    let done = browser.get(&register(&stage, &browser, &[("organisation", "acme")]));
    let app = stage.github.world().app.clone();
    assert_eq!(
        (app.owner.as_str(), app.slug.as_str()),
        ("acme", "firstapply-acme")
    );
    assert_fault(
        &mut stage.command("doctor"),
        "installations",
        "/installations/new",
    );

    stage.github.sign_in("admin");
    assert_eq!(
        browser
            .post_form(&attribute(&done, "primary\" href"), &[("account", "acme")])
            .url
            .path(),
        "/"
    );
    assert_it_reviews(&stage, "first");
    assert_eq!(browser.get(&setup_link(server)).status, 404);

    let stored = stage.sql("select encode(sealed, 'escape') from app_credentials")[0].to_string();
    assert!(
        ["PRIVATE KEY", &app.webhook_secret, &app.client_secret]
            .iter()
            .all(|secret| !stored.contains(secret))
    );
    assert_eq!(
        server
            .data_dir()
            .join("secret.key")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );

    server.stop();
    server.start();
    assert_it_reviews(&stage, "second");
    assert_eq!(findings(&browser, "").len(), 2);
    let (status, report) = doctor(&mut stage.command("doctor"));
    assert!(
        status == 0 && report.contains("without the optional write access"),
        "{report}"
    );
}

#[test]
fn only_the_browser_that_spent_the_link_can_register() {
    let stage = unregistered(1, Vec::new());
    let (owner, other, link) = (
        stage.visitor(),
        stage.visitor(),
        setup_link(&stage.servers[0]),
    );
    assert_eq!(
        [
            other.get("/setup").status,
            other.get("/setup?token=guess").status
        ],
        [403, 403]
    );
    assert_eq!(other.post_form("/setup", &[("token", "")]).status, 403);
    assert_eq!(
        [
            owner.get(&link).status,
            other.get(&link).status,
            owner.get(&link).status
        ],
        [200, 403, 200]
    );
    assert_ne!(setup_link(&stage.servers[0]), link);
    assert_eq!(
        owner.post_form("/setup", &[("token", "forged")]).status,
        403
    );
    let token = attribute(&owner.get("/setup"), "name=\"token\" value");
    assert!(
        owner
            .post_form("/setup", &[("token", &token), ("organisation", "a/../b")])
            .body
            .contains("role=\"alert\"")
    );

    let callback = register(&stage, &owner, &[]);
    assert_eq!(other.get(&callback).status, 403);
    assert_eq!(
        owner.get(&callback.replace("state=", "state=0")).status,
        403
    );
    assert_eq!(owner.get(&callback).status, 200);
    assert_eq!(stage.github.world().app.owner, "admin");
    assert_eq!(owner.get(&callback).status, 404);
}

#[test]
fn other_replicas_take_up_the_app() {
    let stage = unregistered(2, vec![("FIRSTAPPLY_SECRET_KEY", KEY)]);
    let browser = stage.visitor();
    browser.get(&register(
        &stage,
        &browser,
        &[("organisation", "acme"), ("write", "true")],
    ));
    wait_until("the other replica", || {
        Session::new(&stage.servers[1].url()).get("/setup").status == 404
    });
    stage.github.install("acme");
    assert_it_reviews(&stage, "infra");
    assert!(
        doctor(&mut stage.command("doctor"))
            .1
            .contains("and the optional write access")
    );
}

#[test]
fn the_secret_key_can_be_changed() {
    let stage = unregistered(1, vec![("FIRSTAPPLY_SECRET_KEY", KEY)]);
    let browser = stage.visitor();
    browser.get(&register(&stage, &browser, &[]));
    stage.servers[0].stop();
    let with_key = |command, keys: &str| {
        let mut command = stage.command(command);
        command.env("FIRSTAPPLY_SECRET_KEY", keys);
        command
    };
    for wrong in [NEW_KEY, "short"] {
        let refusal = with_key("serve", wrong).output().unwrap();
        assert!(
            !refusal.status.success()
                && String::from_utf8_lossy(&refusal.stderr).contains("FIRSTAPPLY_SECRET_KEY")
        );
    }

    let mut server = with_key("serve", &format!("{NEW_KEY},{KEY}"))
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let moved = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        wait_until("the new key to do alone", || {
            doctor(&mut with_key("doctor", NEW_KEY))
                .1
                .contains("ok   key")
        });
    }));
    server.kill().unwrap();
    server.wait().unwrap();
    moved.unwrap();
    assert_fault(&mut stage.command("doctor"), "key", "another key");
}

#[test]
fn doctor_names_each_fault_and_its_remedy() {
    let stage = Stage::with(Setup {
        database: Database::Embedded,
        ..Setup::default()
    });
    stage.settle();
    let (status, report) = doctor(&mut stage.command("doctor"));
    assert!(
        status == 0
            && report.lines().count() == 9
            && report.lines().all(|line| line.starts_with("ok ")),
        "{report}"
    );

    assert_fault(
        stage.command("doctor").env("PATH", ""),
        "git",
        "Install git",
    );
    assert_fault(
        stage.command("doctor").env("GITHUB_PRIVATE_KEY", "text"),
        "settings",
        "GITHUB_PRIVATE_KEY",
    );
    assert_fault(
        stage.command("doctor").env("GITHUB_APP_ID", "1"),
        "key",
        "GITHUB_APP_ID",
    );
    assert_fault(
        stage.command("doctor").env(
            "DATABASE_URL",
            stage.database_url.replace("///postgres", "///missing"),
        ),
        "database",
        "DATABASE_URL",
    );

    stage.github.set_permission("acme", "checks", "read");
    assert_fault(
        &mut stage.command("doctor"),
        "installations",
        "acme has not granted checks: write",
    );
    stage
        .github
        .world()
        .app
        .manifest
        .default_permissions
        .0
        .remove("issues");
    assert_fault(&mut stage.command("doctor"), "permissions", "issues: read");
    stage
        .github
        .world()
        .app
        .manifest
        .default_events
        .retain(|event| event != "push");
    assert_fault(&mut stage.command("doctor"), "events", "does not get push");
    stage.github.world().app.webhook_secret = "changed on GitHub alone".to_owned();
    stage.repo("infra", [("main.tf", BASE)]);
    assert_fault(
        &mut stage.command("doctor"),
        "deliveries",
        "GITHUB_WEBHOOK_SECRET",
    );
}
