//! git over HTTP: GitHub's rules of access in front of the real `git http-backend`.

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::GitHub;
use super::app::Level;
use super::auth::Caller;
use super::git::{git, run_with_input};
use super::http::Refusal;
use super::world::{RepoState, World};

pub fn routes() -> Router<GitHub> {
    Router::new()
        .route("/{owner}/{repo}/info/refs", get(serve))
        .route("/{owner}/{repo}/git-upload-pack", post(serve))
        .route("/{owner}/{repo}/git-receive-pack", post(serve))
}

async fn serve(
    State(github): State<GitHub>,
    Path((owner, name)): Path<(String, String)>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let work = move || {
        let pushing = uri.to_string().ends_with("git-receive-pack");
        let full_name = format!("{owner}/{}", name.strip_suffix(".git").unwrap_or(&name));
        let repo = match admit(&github.world(), &headers, &full_name, pushing) {
            Ok(repo) => repo,
            Err(refusal) => {
                let status = StatusCode::from_u16(refusal.status).unwrap();
                return (
                    status,
                    [("www-authenticate", "Basic realm=\"GitHub\"")],
                    refusal.message,
                )
                    .into_response();
            }
        };
        let response = backend(&repo, &method, &uri, &headers, &body);
        if pushing && method == Method::POST {
            let mut world = github.world();
            world.notice_push(repo.id);
            github.deliver_later(&mut world);
        }
        response
    };
    tokio::task::spawn_blocking(work).await.unwrap()
}

fn admit(
    world: &World,
    headers: &HeaderMap,
    full_name: &str,
    pushing: bool,
) -> Result<RepoState, Refusal> {
    if headers
        .get("authorization")
        .is_some_and(|value| !value.as_bytes().to_ascii_lowercase().starts_with(b"basic "))
    {
        return Err(Refusal::new(401, "git takes Basic credentials"));
    }
    let caller = world.caller(headers)?;
    let level = if pushing { Level::Write } else { Level::Read };
    let repo = world.repo_named(full_name).ok_or_else(Refusal::not_found);
    match repo.and_then(|repo| {
        world
            .admit(&caller, repo, "contents", level)
            .map(|()| repo.clone())
    }) {
        Err(_) if matches!(caller, Caller::Nobody) => {
            Err(Refusal::new(401, "Authentication required"))
        }
        outcome => outcome,
    }
}

fn backend(
    repo: &RepoState,
    method: &Method,
    uri: &Uri,
    headers: &HeaderMap,
    body: &[u8],
) -> Response {
    let service = uri.path().splitn(4, '/').last().unwrap();
    let mut command = git();
    command
        .arg("http-backend")
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REMOTE_USER", "app")
        .env("REQUEST_METHOD", method.as_str())
        .env("PATH_TRANSLATED", repo.git.0.join(service))
        .env("QUERY_STRING", uri.query().unwrap_or_default())
        .env("CONTENT_LENGTH", body.len().to_string());
    for (header, variable) in [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ] {
        command.envs(
            headers
                .get(header)
                .and_then(|value| value.to_str().ok())
                .map(|value| (variable, value)),
        );
    }
    let mut head = run_with_input(&mut command, body).stdout;
    let end = memchr::memmem::find(&head, b"\r\n\r\n").expect("git http-backend writes headers");
    let payload = head.split_off(end + 4);
    let mut response = Response::builder();
    for (name, value) in String::from_utf8_lossy(&head)
        .lines()
        .filter_map(|line| line.split_once(": "))
    {
        response = if name == "Status" {
            response.status(&value[..3])
        } else {
            response.header(name, value)
        };
    }
    response.body(Body::from(payload)).unwrap()
}
