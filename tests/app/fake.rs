//! The other tests mean little unless the fake refuses what GitHub refuses.

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::support::github::{KEY, Manifest, git};
use crate::support::*;

struct Bench {
    github: GitHub,
    installation: u64,
    session: Session,
    _runtime: Runtime,
    folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        let (runtime, folder) = (Runtime::new().unwrap(), TempDir::new().unwrap());
        let github = GitHub::start(&runtime, folder.path(), Manifest::of_the_project());
        // No App listens here, so its own pages take the webhooks, and refuse them.
        let url = github.url();
        github.world().mail.replicas = vec![format!("{url}/nobody")];
        Self {
            installation: github.install("acme"),
            session: Session::new(&url),
            github,
            _runtime: runtime,
            folder,
        }
    }

    fn call(&self, token: &str, method: Method, path: &str, body: Value) -> Page {
        self.session.send(
            self.session
                .request(method, &format!("/api{path}"))
                .bearer_auth(token)
                .json(&body),
        )
    }

    fn mint(&self, issued: i64, expires: i64) -> Page {
        let (now, app) = (chrono::Utc::now().timestamp(), self.github.world().app.id);
        let claims = json!({ "iss": app, "iat": now + issued, "exp": now + expires });
        let key = jsonwebtoken::EncodingKey::from_rsa_pem(KEY.pem.as_bytes()).unwrap();
        let jwt = jsonwebtoken::encode(
            &jsonwebtoken::Header::new(jsonwebtoken::Algorithm::RS256),
            &claims,
            &key,
        );
        self.call(
            &jwt.unwrap(),
            Method::POST,
            &format!("/v3/app/installations/{}/access_tokens", self.installation),
            json!({}),
        )
    }

    fn token(&self) -> String {
        self.mint(-60, 540).json()["token"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Its diff has two hunks: lines 2 to 8, and 27 to 33.
    fn pull(&self) -> Pull {
        let text = |changed: &[u32]| -> String {
            (1..=40)
                .map(|n| {
                    if changed.contains(&n) {
                        format!("new {n}\n")
                    } else {
                        format!("{n}\n")
                    }
                })
                .collect()
        };
        self.github
            .create_repo("acme/infra", [("a.tf", text(&[]))])
            .open_pull([("a.tf", text(&[5, 30]))])
    }

    fn review(&self, comments: Value) -> u16 {
        let review = json!({ "event": "COMMENT", "comments": comments });
        self.call(
            &self.token(),
            Method::POST,
            "/v3/repos/acme/infra/pulls/1/reviews",
            review,
        )
        .status
    }
}

#[test]
fn tokens_need_a_sound_jwt_and_reach_only_their_installation() {
    let bench = Bench::new();
    assert_eq!(
        [(60, 540), (-60, 900), (-600, -10)].map(|(iat, exp)| bench.mint(iat, exp).status),
        [401; 3]
    );
    for name in ["acme/infra", "globex/infra"] {
        bench.github.create_repo(name, [("a.tf", "")]);
    }
    let token = bench.token();
    let read = |name: &str| {
        bench
            .call(&token, Method::GET, &format!("/v3/repos/{name}"), json!({}))
            .status
    };
    assert_eq!([read("acme/infra"), read("globex/infra")], [200, 404]);
    bench.github.suspend("acme");
    assert_eq!(
        [read("acme/infra"), bench.mint(-60, 540).status],
        [403, 403]
    );
    bench.github.expire_tokens();
    assert_eq!(read("acme/infra"), 401);
}

#[test]
fn one_misplaced_comment_fails_the_whole_review() {
    let bench = Bench::new();
    let pull = bench.pull();
    let sound =
        json!({ "path": "a.tf", "body": "x", "start_line": 2, "start_side": "RIGHT", "line": 8 });
    for (key, value) in [
        ("line", json!(9)),
        ("line", json!(30)),
        ("line", json!(2)),
        ("path", json!("b.tf")),
        ("start_line", Value::Null),
        ("position", json!(1)),
        ("body", json!("x".repeat(65_537))),
    ] {
        let mut bad = sound.clone();
        bad[key] = value;
        assert_eq!(bench.review(json!([sound, bad])), 422, "{key}");
    }
    assert!(pull.threads().is_empty());
    assert_eq!(bench.review(json!([sound])), 200);
}

#[test]
fn a_comment_follows_its_line_until_the_line_changes() {
    let bench = Bench::new();
    let pull = bench.pull();
    bench.review(json!([{ "path": "a.tf", "line": 5, "body": "```suggestion\nfive\n```" }]));
    let lines = || pull.threads()[0].anchor.as_ref().unwrap().lines;
    pull.push([("a.tf", format!("0\n{}", pull.read("a.tf")))]);
    assert_eq!(lines(), Some((6, 6)));
    pull.apply_suggestions(&pull.threads());
    assert!(pull.read("a.tf").starts_with("0\n1\n2\n3\n4\nfive\n6\n"));
    assert_eq!(lines(), None);
}

#[test]
fn annotations_come_fifty_at_a_time_and_add_up() {
    let bench = Bench::new();
    let (pull, token) = (bench.pull(), bench.token());
    let path = "/v3/repos/acme/infra/check-runs";
    let run = bench
        .call(
            &token,
            Method::POST,
            path,
            json!({ "name": "x", "head_sha": pull.head() }),
        )
        .json();
    let annotate = |count| {
        let one = json!({ "path": "a.tf", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "x" });
        let body =
            json!({ "output": { "title": "x", "summary": "x", "annotations": vec![one; count] } });
        bench
            .call(
                &token,
                Method::PATCH,
                &format!("{path}/{}", run["id"]),
                body,
            )
            .status
    };
    assert_eq!([51, 50, 50].map(annotate), [422, 200, 200]);
    assert_eq!(pull.check_runs()[0].annotations.len(), 100);
}

#[test]
fn resolving_and_pushing_need_write_access_to_contents() {
    let bench = Bench::new();
    let pull = bench.pull();
    bench.review(json!([{ "path": "a.tf", "line": 5, "body": "x" }]));
    let attempt = || {
        let query =
            "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }";
        let (token, variables) = (
            bench.token(),
            json!({ "id": format!("PRRT_{}", pull.threads()[0].id) }),
        );
        assert_eq!(
            bench
                .call(
                    &token,
                    Method::POST,
                    "/graphql",
                    json!({ "query": query, "variables": variables })
                )
                .status,
            200
        );

        let clone = TempDir::new_in(&bench.folder).unwrap();
        let url = pull
            .repo
            .clone_url()
            .replace("//", &format!("//x-access-token:{token}@"));
        let run = |arguments: &[&str]| {
            git()
                .current_dir(&clone)
                .args(arguments)
                .output()
                .unwrap()
                .status
                .success()
        };
        assert!(run(&[
            "clone",
            "--filter=blob:none",
            "--depth=1",
            &url,
            "."
        ]));
        (
            pull.threads()[0].resolved,
            run(&["push", "origin", "HEAD:refs/heads/new"]),
        )
    };
    assert_eq!(attempt(), (false, false));
    bench.github.set_permission("acme", "contents", "write");
    assert_eq!(attempt(), (true, true));
}

#[test]
fn a_lost_answer_leaves_the_write_done() {
    let bench = Bench::new();
    let pull = bench.pull();
    bench
        .github
        .inject(Fault::on("POST", "*/comments").after_doing_it());
    let request = bench
        .session
        .request(Method::POST, "/api/v3/repos/acme/infra/issues/1/comments");
    assert!(
        request
            .bearer_auth(bench.token())
            .json(&json!({ "body": "x" }))
            .send()
            .is_err()
    );
    assert_eq!(pull.words_of_the_app(), "x");
}
