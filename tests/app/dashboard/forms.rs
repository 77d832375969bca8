//! Nothing that a person has typed or pressed is lost without a word.

use reqwest::Method;
use serde_json::Value;

use crate::scene::*;
use crate::support::*;
use crate::web_helpers::{attribute, faulty, findings, form_token, setup_link};

#[test]
fn an_ignore_that_comes_after_the_sessions_end_is_offered_again() {
    let stage = Stage::start();
    stage.repo_with("infra", &[("app/main.tf", &faulty("readers"))]);
    let admin = stage.sign_in("admin");
    let (id, token) = (only(findings(&admin, ""))["id"].clone(), form_token(&admin));
    stage.execute("update sessions set expires_at = now()");

    let fields = [
        ("token", token.as_str()),
        ("reason", "made by hand & größer"),
    ];
    let welcome = admin.post_form(&format!("/findings/{id}/ignore"), &fields);
    assert_mentions(&welcome.body, &["nothing was saved"]);
    let again = admin.get(&attribute(&welcome, "primary\" href"));
    assert_mentions(&again.body, &["was not saved"]);
    assert_eq!(attribute(&again, "name=\"reason\" value"), fields[1].1);
    assert_eq!(admin.finding(&id)["status"], "open");
}

#[test]
fn the_settings_can_ask_for_a_reason() {
    let stage = Stage::start();
    let files = [
        ("app/main.tf", &*faulty("readers")),
        (".firstapply.toml", "ignore_needs_reason = true\n"),
    ];
    stage.repo_with("infra", &files);
    let admin = stage.sign_in("admin");
    let id = only(findings(&admin, ""))["id"].clone();
    let fields = [("token", &*form_token(&admin)), ("reason", " ")];
    let refusal = admin.post_form(&format!("/findings/{id}/ignore"), &fields);
    assert!(refusal.status == 400 && refusal.body.contains("ignore_needs_reason"));
    assert_eq!(admin.finding(&id)["status"], "open");
    admin.ignore(&id, "made by hand");
    assert_eq!(admin.finding(&id)["status"], "ignored");
}

#[test]
fn a_tab_from_an_earlier_session_signs_out_but_another_site_does_not() {
    let stage = Stage::start();
    let session = stage.sign_in("reader");
    let old_token = form_token(&session);
    session.get("/login");
    let sign_out = |origin: &str| {
        let request = session
            .request(Method::POST, "/logout")
            .header("origin", origin);
        session.send(request.form(&[("token", &old_token)]))
    };
    assert_eq!(sign_out("https://example.invalid").status, 403);
    assert_eq!(session.get("/").url.path(), "/");
    sign_out(&stage.url());
    assert_eq!(session.get("/").url.path(), "/welcome");
}

#[test]
fn a_mistyped_address_is_answered_in_plain_words() {
    let stage = Stage::start();
    let admin = stage.sign_in("admin");
    for (path, status, words) in [
        ("/findings/abc", 404, "There is nothing here"),
        (
            "/repositories/1/pulls/99999999999",
            404,
            "There is nothing here",
        ),
        ("/findings?cursor=abc", 400, "must be a whole number"),
        (
            "/findings?repository=a/b&pull_request=1.5",
            400,
            "must be a whole number",
        ),
        ("/findings?q=a&q=b", 400, "given twice"),
    ] {
        for page in [admin.get(path), admin.get(&format!("/api/v1{path}"))] {
            assert_eq!(page.status, status, "{path}");
            assert_mentions(&page.body, &[words]);
        }
    }
    let page = admin.get("/findings/1/ignore");
    assert!(page.status == 405 && page.headers["allow"] == "POST");
    assert_mentions(&page.body, &["Go to the overview"]);
}

#[test]
fn set_up_offers_a_public_app_only_with_a_list_of_accounts() {
    let confirm = |env| {
        let stage = Stage::with(Setup {
            registered: false,
            env,
            ..Setup::default()
        });
        let browser = stage.visitor();
        let token = attribute(
            &browser.get(&setup_link(&stage.servers[0])),
            "name=\"token\" value",
        );
        browser.post_form("/setup", &[("token", &token), ("public", "true")])
    };
    assert_mentions(
        &confirm(Vec::new()).body,
        &["anyone can install a public App"],
    );
    let page = confirm(vec![("FIRSTAPPLY_ALLOWED_ACCOUNTS", "acme,globex")]);
    let manifest: Value =
        serde_json::from_str(&attribute(&page, "name=\"manifest\" value")).unwrap();
    assert_eq!(manifest["public"], true);
}
