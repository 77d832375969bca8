//! A person sees the repositories that they can read on GitHub, and nothing of the others.

use reqwest::Method;
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::*;
use crate::web_helpers::*;

/// `payments`, which `reader` can read, has one finding. `payroll` has two.
fn two_repositories(stage: &Stage) -> (Repo, Repo) {
    let (ours, theirs) = (
        stage.repo("payments", [("main.tf", BASE)]),
        stage.repo("payroll", [("main.tf", faulty("salaries"))]),
    );
    ours.open_pull([("main.tf", faulty("readers"))]);
    theirs.open_pull([("bonus.tf", binding("bonuses"))]);
    ours.grant("reader", "read");
    stage.settle();
    (ours, theirs)
}

const LISTS: [&str; 15] = [
    "/",
    "/findings",
    "/findings?q=secret",
    "/findings?rule=missing-dependency&status=open",
    "/findings.csv",
    "/findings.csv?repository=acme/payroll",
    "/repositories",
    "/rules",
    "/rules/missing-dependency",
    "/api/v1/overview",
    "/api/v1/findings",
    "/api/v1/findings?repository=acme/payroll&pull_request=1",
    "/api/v1/findings.csv",
    "/api/v1/repositories",
    "/api/v1/rules",
];

fn pages_of(stage: &Stage, repo: &Repo) -> Vec<String> {
    let finding = &stage.sql(&format!(
        "select id from findings where repository_id = {}",
        repo.id
    ))[0]["id"];
    let parts = ["", "/reviews", "/pulls", "/pulls/1"]
        .map(|part| format!("/repositories/{}{part}", repo.id));
    let pages = parts.into_iter().chain([format!("/findings/{finding}")]);
    let api_only = format!("/api/v1/repositories/{}/pulls/1/reviews", repo.id);
    pages
        .flat_map(|page| [format!("/api/v1{page}"), page])
        .chain([api_only])
        .collect()
}

fn with_bearer(stage: &Stage, token: &str, path: &str) -> Page {
    let session = stage.visitor();
    session.send(session.request(Method::GET, path).bearer_auth(token))
}

fn age_sessions(stage: &Stage, by: &str) {
    stage.execute(&format!(
        "update sessions set checked_at = checked_at - interval '{by}', claimed_at = claimed_at - interval '{by}'"
    ));
    stage.execute(&format!(
        "update repositories set created_at = created_at - interval '{by}'"
    ));
}

#[test]
fn no_page_total_chart_or_export_tells_of_another_repository() {
    let stage = Stage::start();
    let (ours, theirs) = two_repositories(&stage);
    let reader = stage.sign_in("reader");

    for path in LISTS
        .map(String::from)
        .into_iter()
        .chain(pages_of(&stage, &ours))
    {
        let page = reader.get(&path);
        assert_eq!(page.status, 200, "{path}");
        assert!(
            !["payroll", "salaries", "bonus"]
                .iter()
                .any(|word| page.body.contains(word)),
            "{path}: {}",
            page.body
        );
    }
    for path in pages_of(&stage, &theirs) {
        assert_eq!(reader.get(&path).status, 404, "{path}");
    }
    let [hidden, absent] =
        ["payroll", "nothing"].map(|name| reader.get(&format!("/findings?repository=acme/{name}")));
    assert_eq!((hidden.status, hidden.body), (absent.status, absent.body));

    for (session, count) in [(reader, 1), (stage.sign_in("admin"), 3)] {
        let overview = session.get("/api/v1/overview").json();
        assert_eq!(overview["counts"]["warnings"], count);
        let rules = session.get("/api/v1/rules").json();
        assert_eq!(
            rules["rules"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|rule| rule["counts"]["total"].as_i64())
                .sum::<i64>(),
            count
        );
        let home = session.get("/").body;
        assert!(home.contains(&format!("Open warnings</span><strong>{count}</strong>")));
        assert!(home.contains(&format!("{count} findings were opened")));
        assert!(
            session
                .get("/findings")
                .body
                .contains(&format!("<span>{count} finding"))
        );
        assert_eq!(
            session.get("/findings.csv").body.lines().count() as i64,
            1 + count
        );
    }
}

#[test]
fn a_visitor_is_asked_to_sign_in_and_then_gets_where_they_were_going() {
    let stage = Stage::start();
    let (ours, _) = two_repositories(&stage);
    let visitor = stage.visitor();
    for path in LISTS
        .map(String::from)
        .into_iter()
        .chain(pages_of(&stage, &ours))
    {
        let page = visitor.get(&path);
        assert!(
            if path.starts_with("/api") {
                page.status == 401
            } else {
                page.url.path() == "/welcome"
            },
            "{page:?}"
        );
    }
    assert!(!visitor.get("/metrics").body.contains("pay"));

    stage.github.sign_in("reader");
    let welcome = visitor.get("/findings?q=a%26b");
    assert_eq!(
        visitor
            .get(&attribute(&welcome, "primary\" href"))
            .url
            .as_str(),
        stage.url() + "/findings?q=a%26b"
    );
}

#[test]
fn signing_in_leads_to_no_other_host() {
    let stage = Stage::start();
    stage.github.sign_in("reader");
    for next in [
        "https://example.invalid",
        "//example.invalid",
        "/%5Cexample.invalid",
        "@example.invalid",
        "/%0D%0Ax:y",
    ] {
        let page = stage.visitor().get(&format!("/login?next={next}"));
        assert!(
            page.status < 500 && page.url.origin().ascii_serialization() == stage.url(),
            "{page:?}"
        );
    }
}

#[test]
fn a_sign_in_ends_only_in_the_browser_that_began_it() {
    let stage = Stage::start();
    stage.github.sign_in("reader");
    let hop =
        |session: &Session, url: &str| location(&session.send(session.request(Method::GET, url)));
    let (first, second) = (stage.visitor(), stage.visitor());
    let callback = hop(&first, &hop(&first, "/login"));
    assert_eq!(second.get(&callback).status, 403);
    hop(&second, "/login");
    assert_eq!(second.get(&callback).status, 403);
    assert_eq!(first.get(&callback).url.path(), "/");
    assert_eq!(first.get(&callback).status, 403);
}

#[test]
fn access_that_is_lost_on_github_is_lost_here() {
    let stage = Stage::start();
    let (ours, theirs) = two_repositories(&stage);
    let (reader, token) = (stage.sign_in("reader"), stage.github.user_token("reader"));
    let seen = || {
        [
            reader.get("/api/v1/findings"),
            with_bearer(&stage, &token, "/api/v1/findings"),
        ]
        .map(|page| column(&page, "repository"))
    };
    assert_eq!(seen(), [["acme/payments"]; 2]);

    ours.grant("reader", "none");
    age_sessions(&stage, "3 minutes");
    assert_eq!(seen(), [[""; 0]; 2]);
    assert!(reader.get("/").body.contains("No repositories yet"));

    theirs.grant("reader", "read");
    age_sessions(&stage, "1 minute");
    wait_until("the check in the background", || {
        seen() == [["acme/payroll"; 2]; 2]
    });

    stage.github.expire_tokens();
    age_sessions(&stage, "3 minutes");
    assert_eq!(reader.get("/").url.path(), "/welcome");
    assert_eq!(with_bearer(&stage, &token, "/api/v1/findings").status, 401);
}

#[test]
fn nothing_is_shown_for_long_while_github_cannot_vouch_for_it() {
    let stage = Stage::start();
    two_repositories(&stage);
    let reader = stage.sign_in("reader");
    stage.github.inject(
        Fault::on("GET", "*/user/installations")
            .refuse(502)
            .always(),
    );
    age_sessions(&stage, "1 minute");
    assert_eq!(reader.get("/findings").status, 200);
    age_sessions(&stage, "2 minutes");
    assert_eq!(reader.get("/findings").status, 502);
    stage.github.recover();
    assert!(reader.get("/findings").body.contains("payments"));
}

#[test]
fn a_new_repository_shows_at_once_and_a_suspended_installation_hides_only_its_own() {
    let stage = Stage::start();
    let admin = stage.sign_in("admin");
    stage.repo("infra", [("main.tf", faulty("readers"))]);
    stage
        .github
        .create_repo("globex/infra", [("main.tf", faulty("readers"))]);
    stage.github.install("globex");
    stage.settle();
    assert_eq!(findings(&admin, "").len(), 2);
    stage.github.suspend("globex");
    assert_eq!(
        column(
            &stage.sign_in("admin").get("/api/v1/findings"),
            "repository"
        ),
        ["acme/infra"]
    );
}

#[test]
fn a_bearer_opens_only_the_api_and_no_secret_is_stored() {
    let stage = Stage::start();
    two_repositories(&stage);
    let (reader, token) = (stage.sign_in("reader"), stage.github.user_token("reader"));
    assert_eq!(
        with_bearer(&stage, &token, "/api/v1/findings.csv")
            .body
            .lines()
            .count(),
        2
    );
    assert_eq!(location(&with_bearer(&stage, &token, "/")), "/welcome");
    assert_eq!(
        with_bearer(&stage, "ghu_unknown", "/api/v1/findings").status,
        401
    );

    let stored = Value::from(stage.sql("select * from sessions")).to_string();
    let cookies: Vec<String> = reader.cookies.lock().unwrap().values().cloned().collect();
    for secret in stage.github.secrets().into_iter().chain(cookies) {
        assert!(!stored.contains(&secret) && !stored.contains(&hex::encode(&secret)));
    }
}

#[test]
fn ignoring_needs_the_forms_token_and_write_access_at_that_moment() {
    let stage = Stage::start();
    let repo = stage.repo("infra", [("main.tf", BASE), FAIL_ON_WARNING]);
    let pull = repo.open_pull([("main.tf", faulty("readers"))]);
    repo.grant("reader", "read");
    repo.grant("writer", "write");
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
    let (reader, writer) = (stage.sign_in("reader"), stage.sign_in("writer"));
    let url = findings(&writer, "")[0]["url"].as_str().unwrap().to_owned();
    let post = |session: &Session, verb, token: &str| {
        session.post_form(
            &format!("{url}/{verb}"),
            &[("token", token), ("reason", "made by hand")],
        )
    };

    assert!(
        !reader.get(&url).body.contains("/ignore") && writer.get(&url).body.contains("/ignore")
    );
    assert_eq!(post(&reader, "ignore", &form_token(&reader)).status, 403);
    assert_eq!(post(&writer, "ignore", "").status, 403);
    assert_eq!(post(&writer, "ignore", &form_token(&reader)).status, 403);
    let stranger = stage.sign_in("stranger");
    assert_eq!(
        post(&stranger, "ignore", &form_token(&stranger)).status,
        404
    );
    assert_eq!(findings(&writer, "status=open").len(), 1);

    assert!(
        post(&writer, "ignore", &form_token(&writer))
            .body
            .contains("made by hand")
    );
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    let event = &writer
        .get(&url.replace("/findings", "/api/v1/findings"))
        .json()["history"][1];
    assert_eq!(
        json!([event["kind"], event["actor"], event["reason"]]),
        json!(["ignored", "writer", "made by hand"])
    );

    repo.grant("writer", "read");
    assert_eq!(post(&writer, "reopen", &form_token(&writer)).status, 403);
    repo.grant("writer", "write");
    post(&writer, "reopen", &form_token(&writer));
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
}

#[test]
fn signing_out_ends_the_session_on_the_server() {
    let stage = Stage::start();
    let (session, copy) = (stage.sign_in("reader"), stage.visitor());
    copy.cookies
        .lock()
        .unwrap()
        .clone_from(&session.cookies.lock().unwrap());
    assert_eq!(session.post_form("/logout", &[("token", "")]).status, 403);
    assert_eq!(copy.get("/").url.path(), "/");
    session.post_form("/logout", &[("token", &form_token(&session))]);
    assert!(session.cookies.lock().unwrap().is_empty());
    assert_eq!(copy.get("/").url.path(), "/welcome");
}

#[test]
fn cookies_and_headers_are_strict() {
    let stage = Stage::with(Setup {
        env: vec![("FIRSTAPPLY_PUBLIC_URL", "https://127.0.0.1")],
        ..Setup::default()
    });
    let visitor = stage.visitor();
    let header = |path, name: &str| {
        visitor.send(visitor.request(Method::GET, path)).headers[name]
            .to_str()
            .unwrap()
            .to_owned()
    };
    let cookie = header("/login", "set-cookie");
    assert!(
        ["__Host-", "HttpOnly", "Secure", "SameSite=Lax", "Path=/"]
            .iter()
            .all(|part| cookie.contains(part)),
        "{cookie}"
    );
    for path in ["/", "/welcome", "/setup", "/missing", "/api/v1/findings"] {
        let policy = header(path, "content-security-policy");
        assert!(
            policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'")
        );
        assert!(!policy.contains("unsafe") && !policy.contains("script-src"));
        assert_eq!(
            [
                header(path, "cache-control"),
                header(path, "x-content-type-options")
            ],
            ["no-store", "nosniff"]
        );
    }
}
