//! Turns a table of endpoints into a router, and gives the handlers their request and their ways to answer.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Json, Router, middleware};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::app::Level;
use super::auth::Caller;
use super::world::{Holder, PullState, World};
use super::{GitHub, api, faults, pages, smart_http};

pub type Answer = Result<Response, Refusal>;
pub type Handler = fn(&mut World, &Request) -> Answer;
/// Method, path, who may call, and what answers.
pub type Endpoint = (&'static str, &'static str, Access, Handler);

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// A web page. Every other path is below `/api`.
    Page,
    Anyone,
    App,
    Installation,
    User,
    /// A path below a repository, and the permission that it takes.
    Repo(&'static str, Level),
}

pub struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub params: HashMap<String, String>,
    pub query: HashMap<String, String>,
    pub body: Bytes,
    pub caller: Caller,
    /// The repository of an [`Access::Repo`] endpoint.
    pub repo: u64,
}

pub struct Refusal {
    pub status: u16,
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
        }
    }

    pub fn not_found() -> Self {
        Self::new(404, "Not Found")
    }

    pub fn forbidden() -> Self {
        Self::new(403, "Resource not accessible by integration")
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(422, message)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = match self.status {
            422 => {
                json!({ "message": "Unprocessable Entity", "errors": [self.message], "status": "422" })
            }
            status => json!({ "message": self.message, "status": status.to_string() }),
        };
        (StatusCode::from_u16(self.status).unwrap(), Json(body)).into_response()
    }
}

pub fn require(holds: bool, or_else: &str) -> Result<(), Refusal> {
    if holds {
        Ok(())
    } else {
        Err(Refusal::invalid(or_else))
    }
}

pub fn ok(body: Value) -> Answer {
    Ok(Json(body).into_response())
}

pub fn created(body: Value) -> Answer {
    Ok((StatusCode::CREATED, Json(body)).into_response())
}

impl Request {
    pub fn id(&self, param: &str) -> Result<u64, Refusal> {
        self.params[param].parse().map_err(|_| Refusal::not_found())
    }

    pub fn asked(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn accepts(&self, word: &str) -> bool {
        self.headers
            .get_all("accept")
            .iter()
            .any(|value| value.to_str().is_ok_and(|value| value.contains(word)))
    }

    /// GitHub refuses `null` where it expects a field to be left out.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        fn holds_null(value: &Value) -> bool {
            match value {
                Value::Array(items) => items.iter().any(holds_null),
                Value::Object(fields) => fields.values().any(holds_null),
                value => value.is_null(),
            }
        }
        let body = if self.body.is_empty() {
            b"{}"
        } else {
            &self.body[..]
        };
        let value: Value =
            serde_json::from_slice(body).map_err(|_| Refusal::new(400, "Problems parsing JSON"))?;
        require(
            !holds_null(&value),
            "Invalid request. nil is not of the expected type",
        )?;
        serde_json::from_value(value)
            .map_err(|error| Refusal::invalid(format!("Invalid request. {error}")))
    }

    pub fn form(&self) -> HashMap<String, String> {
        serde_urlencoded::from_bytes(&self.body).unwrap_or_default()
    }

    pub fn pull<'a>(&self, world: &'a World) -> Result<&'a PullState, Refusal> {
        let number = self.id("number")?;
        world
            .pulls_of(self.repo)
            .find(|pull| pull.number == number)
            .ok_or_else(Refusal::not_found)
    }

    pub fn page_size(&self) -> usize {
        self.asked("per_page")
            .and_then(|size| size.parse().ok())
            .unwrap_or(30)
            .clamp(1, 100)
    }

    /// The `Link` header that leads to this request again, with one parameter changed.
    pub fn link_next(
        &self,
        world: &World,
        name: &str,
        value: String,
    ) -> [(&'static str, String); 1] {
        let mut query = self.query.clone();
        query.insert(name.to_owned(), value);
        let query = serde_urlencoded::to_string(query).unwrap();
        [(
            "link",
            format!("<{}{}?{query}>; rel=\"next\"", world.url, self.uri.path()),
        )]
    }

    /// One page of a list: bare, or under `wrapper` beside the total.
    pub fn page(
        &self,
        world: &World,
        wrapper: Option<&str>,
        items: impl Iterator<Item = Value>,
    ) -> Answer {
        let items: Vec<_> = items.collect();
        let (total, size) = (items.len(), self.page_size());
        let page = self
            .asked("page")
            .and_then(|page| page.parse().ok())
            .unwrap_or(1usize)
            .max(1);
        let items: Value = items
            .into_iter()
            .skip((page - 1) * size)
            .take(size)
            .collect();
        let link =
            (page * size < total).then(|| self.link_next(world, "page", (page + 1).to_string()));
        let body = match wrapper {
            Some(key) => json!({ "total_count": total, key: items }),
            None => items,
        };
        Ok((link, Json(body)).into_response())
    }
}

pub fn router(github: GitHub) -> Router {
    let mut router = smart_http::routes();
    for &(method, path, access, handler) in api::ENDPOINTS
        .iter()
        .chain([&pages::ENDPOINTS])
        .copied()
        .flatten()
    {
        let prefixes: &[&str] = match access {
            Access::Page => &[""],
            Access::Repo(..) => &[
                "/api/v3/repos/{owner}/{repo}",
                "/api/v3/repositories/{repo_id}",
            ],
            _ if path == "/graphql" => &["/api"],
            _ => &["/api/v3"],
        };
        let filter =
            MethodFilter::try_from(Method::from_bytes(method.as_bytes()).unwrap()).unwrap();
        let serve = move |State(github): State<GitHub>,
                          Path(params),
                          Query(query),
                          method,
                          uri,
                          headers,
                          body| async move {
            let request = Request {
                method,
                uri,
                headers,
                params,
                query,
                body,
                caller: Caller::Nobody,
                repo: 0,
            };
            let work = move || {
                let mut world = github.world();
                let answer = dispatch(&mut world, request, access, handler);
                github.deliver_later(&mut world);
                answer
            };
            tokio::task::spawn_blocking(work).await.unwrap()
        };
        for prefix in prefixes {
            router = router.route(&format!("{prefix}{path}"), on(filter, serve));
        }
    }
    router
        .fallback(unknown)
        .method_not_allowed_fallback(unknown)
        .layer(DefaultBodyLimit::disable())
        .layer(middleware::from_fn_with_state(github.clone(), faults::door))
        .with_state(github)
}

async fn unknown(State(github): State<GitHub>, method: Method, uri: Uri) -> Refusal {
    if uri.path().starts_with("/api/") {
        github.world().unknown.push(format!("{method} {uri}"));
    }
    Refusal::not_found()
}

fn dispatch(world: &mut World, mut request: Request, access: Access, handler: Handler) -> Answer {
    if access == Access::Page {
        return handler(world, &request);
    }
    if !request.headers.contains_key("user-agent") {
        return Err(Refusal::new(
            403,
            "Please make sure your request has a User-Agent header",
        ));
    }
    if request
        .headers
        .get("x-github-api-version")
        .is_some_and(|version| version != "2022-11-28")
    {
        return Err(Refusal::new(400, "Unsupported API version"));
    }
    request.caller = world.caller(&request.headers)?;
    match (access, &request.caller) {
        (Access::Repo(permission, level), caller) => {
            let name = request
                .params
                .get("owner")
                .map(|owner| format!("{owner}/{}", request.params["repo"]));
            let repo = match &name {
                Some(name) => world.repo_named(name),
                None => world.repos.get(&request.id("repo_id")?),
            };
            let repo = repo.ok_or_else(Refusal::not_found)?;
            world.admit(caller, repo, permission, level)?;
            if let Some(former) = name.filter(|name| !repo.is_named(name)) {
                return Ok(redirect_from_former_name(world, &request, &former, repo.id));
            }
            request.repo = repo.id;
        }
        (Access::Anyone, _)
        | (Access::App, Caller::App)
        | (Access::Installation, Caller::Token(Holder::Installation { .. }))
        | (Access::User, Caller::Token(Holder::User(_))) => {}
        (Access::App, _) | (_, Caller::Nobody | Caller::App) => {
            return Err(Refusal::new(401, "Requires authentication"));
        }
        _ => return Err(Refusal::forbidden()),
    }
    handler(world, &request)
}

fn redirect_from_former_name(world: &World, request: &Request, former: &str, id: u64) -> Response {
    let target = request.uri.to_string().replacen(
        &format!("/repos/{former}"),
        &format!("/repositories/{id}"),
        1,
    );
    let status = if request.method == Method::GET {
        StatusCode::MOVED_PERMANENTLY
    } else {
        StatusCode::TEMPORARY_REDIRECT
    };
    (
        status,
        [("location", format!("{}{target}", world.url))],
        Json(json!({ "message": "Moved Permanently" })),
    )
        .into_response()
}
