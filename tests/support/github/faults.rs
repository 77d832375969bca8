//! The door through which every request passes: it is recorded, and made to fail where a test has asked.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, TimeDelta, Utc};
use globset::{Glob, GlobMatcher};
use tokio::sync::watch;

use super::GitHub;
use super::http::Refusal;
use super::world::World;
use crate::support::wait_until;

const HOURLY_CALLS: i64 = 5000;

/// A request that the fake has received.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub path: String,
    /// The account whose installation token it bore.
    pub account: Option<String>,
    pub has_credentials: bool,
    pub at: DateTime<Utc>,
    /// 0 until it is answered.
    pub status: u16,
}

/// Picks calls by method, or `*`, and by a glob over the path in which `*` also crosses slashes.
#[derive(Clone)]
pub struct Pattern {
    method: String,
    path: GlobMatcher,
}

impl Pattern {
    pub fn new(method: &str, path: &str) -> Self {
        Self {
            method: method.to_owned(),
            path: Glob::new(path).unwrap().compile_matcher(),
        }
    }

    pub fn matches(&self, call: &Call) -> bool {
        (self.method == "*" || self.method == call.method) && self.path.is_match(&call.path)
    }
}

#[derive(Clone, Copy)]
pub enum Limit {
    Primary,
    Secondary,
}

#[derive(Clone)]
enum Effect {
    Refuse(u16),
    HangUp,
    Limit(Limit, i64),
    Hold(Gate),
}

/// What goes wrong with the next matching call. By default the connection is cut before anything is done.
#[derive(Clone)]
pub struct Fault {
    pattern: Pattern,
    account: Option<String>,
    effect: Effect,
    after_doing: bool,
    times: usize,
}

impl Fault {
    pub fn on(method: &str, path: &str) -> Self {
        Self {
            pattern: Pattern::new(method, path),
            account: None,
            effect: Effect::HangUp,
            after_doing: false,
            times: 1,
        }
    }

    pub fn by(self, account: &str) -> Self {
        Self {
            account: Some(account.to_owned()),
            ..self
        }
    }

    pub fn refuse(self, status: u16) -> Self {
        Self {
            effect: Effect::Refuse(status),
            ..self
        }
    }

    /// From that call on, the installation is refused everything until the time has passed.
    pub fn limit(self, limit: Limit, seconds: i64) -> Self {
        Self {
            effect: Effect::Limit(limit, seconds),
            ..self
        }
    }

    /// The request is carried out, and only its answer suffers.
    pub fn after_doing_it(self) -> Self {
        Self {
            after_doing: true,
            ..self
        }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    pub fn is_spent(&self) -> bool {
        self.times == 0
    }
}

/// Holds calls, so that a test can act at an exact point of a job.
#[derive(Clone, Default)]
pub struct Gate(Arc<GateState>);

#[derive(Default)]
struct GateState {
    reached: watch::Sender<bool>,
    open: watch::Sender<bool>,
}

impl Gate {
    #[track_caller]
    pub fn wait_for_a_call(&self) {
        wait_until("the App to make the call that is held", || {
            *self.0.reached.borrow()
        });
    }

    pub fn open(&self) {
        self.0.open.send_replace(true);
    }

    async fn pass(&self) {
        self.0.reached.send_replace(true);
        self.0
            .open
            .subscribe()
            .wait_for(|open| *open)
            .await
            .unwrap();
    }
}

impl GitHub {
    pub fn inject(&self, fault: Fault) {
        self.world().faults.push(fault);
    }

    /// Makes the matching calls wait until the gate is opened.
    pub fn hold(&self, fault: Fault) -> Gate {
        let gate = Gate::default();
        self.inject(Fault {
            effect: Effect::Hold(gate.clone()),
            ..fault
        });
        gate
    }

    /// Withdraws the faults that are left, and lets held calls go.
    pub fn recover(&self) {
        for fault in std::mem::take(&mut self.world().faults) {
            if let Effect::Hold(gate) = fault.effect {
                gate.open();
            }
        }
    }

    /// Leaves an installation so many of its hourly calls, which are renewed after so many seconds.
    pub fn leave_calls(&self, account: &str, calls: i64, seconds: i64) {
        let renewal = Utc::now() + TimeDelta::seconds(seconds);
        self.world().installation_mut(account).budget = Some((calls, renewal));
    }

    pub fn calls(&self, method: &str, path: &str) -> Vec<Call> {
        let pattern = Pattern::new(method, path);
        self.world()
            .calls
            .iter()
            .filter(|call| pattern.matches(call))
            .cloned()
            .collect()
    }
}

impl World {
    fn take_fault(&mut self, call: &Call) -> Option<Fault> {
        let fault = self.faults.iter_mut().find(|fault| {
            !fault.is_spent()
                && fault.pattern.matches(call)
                && (fault.account.is_none() || fault.account == call.account)
        })?;
        fault.times -= 1;
        let fault = fault.clone();
        if let (Effect::Limit(limit, seconds), Some(account)) = (&fault.effect, &call.account) {
            self.installation_mut(account).limited =
                Some((*limit, call.at + TimeDelta::seconds(*seconds)));
        }
        Some(fault)
    }

    /// Counts the call. Returns the calls that are left, and when they are renewed.
    fn spend(&mut self, call: &Call) -> (i64, DateTime<Utc>) {
        let installation = self
            .installations
            .values_mut()
            .find(|each| Some(&each.account) == call.account.as_ref());
        if let Some(installation) = installation.filter(|_| call.path.starts_with("/api/v3/"))
            && let Some((left, renewal)) = &mut installation.budget
            && call.at < *renewal
        {
            match *left {
                0 => installation.limited = Some((Limit::Primary, *renewal)),
                _ => *left -= 1,
            }
            return (*left, *renewal);
        }
        (HOURLY_CALLS - 1, call.at + TimeDelta::hours(1))
    }

    fn rate_limit(&self, call: &Call) -> Option<Response> {
        let installation = self.installation_on(call.account.as_ref()?)?;
        let (limit, until) = installation
            .limited
            .filter(|(_, until)| call.at < *until && call.path.starts_with("/api/"))?;
        let refusal = |message| Refusal::new(403, message);
        Some(match limit {
            Limit::Primary => {
                let headers = [
                    ("x-ratelimit-remaining", 0),
                    ("x-ratelimit-reset", until.timestamp() + 1),
                ];
                (headers, refusal("API rate limit exceeded for installation")).into_response()
            }
            Limit::Secondary => {
                let seconds = (until - call.at).as_seconds_f64().ceil() as i64;
                (
                    [("retry-after", seconds)],
                    refusal("You have exceeded a secondary rate limit"),
                )
                    .into_response()
            }
        })
    }
}

pub async fn door(State(github): State<GitHub>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    // In a task of its own, since a request that has arrived is carried out even if its sender dies.
    let answer = tokio::spawn(answer(
        github,
        Request::from_parts(parts, Body::from(body)),
        next,
    ));
    // Unwinding ends the connection's task, which is the one way to hang up with no answer.
    answer
        .await
        .ok()
        .flatten()
        .unwrap_or_else(|| std::panic::resume_unwind(Box::new(())))
}

async fn answer(github: GitHub, request: Request, next: Next) -> Option<Response> {
    let (index, fault, limited, (remaining, renewal)) = {
        let mut world = github.world();
        let call = Call {
            method: request.method().to_string(),
            path: request.uri().path().to_owned(),
            account: world.account_calling(request.headers()),
            has_credentials: request.headers().contains_key("authorization"),
            at: Utc::now(),
            status: 0,
        };
        let budget = world.spend(&call);
        let (fault, limited) = (world.take_fault(&call), world.rate_limit(&call));
        world.calls.push(call);
        (world.calls.len() - 1, fault, limited, budget)
    };
    let mut response = match (limited, fault) {
        (Some(refusal), _) => refusal,
        (None, None) => next.run(request).await,
        (
            None,
            Some(Fault {
                effect,
                after_doing,
                ..
            }),
        ) => {
            let mut work = Some(next.run(request));
            let done = if after_doing {
                Some(work.take()?.await)
            } else {
                None
            };
            match effect {
                Effect::HangUp => return None,
                Effect::Refuse(status) => {
                    Refusal::new(status, "Something went wrong").into_response()
                }
                Effect::Limit(..) => Refusal::new(429, "Too many requests").into_response(),
                Effect::Hold(gate) => {
                    gate.pass().await;
                    match work {
                        Some(work) => work.await,
                        None => done?,
                    }
                }
            }
        }
    };
    for (name, value) in [
        ("x-ratelimit-limit", HOURLY_CALLS),
        ("x-ratelimit-remaining", remaining),
        ("x-ratelimit-reset", renewal.timestamp() + 1),
    ] {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from(value));
    }
    github.world().calls[index].status = response.status().as_u16();
    Some(response)
}
