//! HTTP requests, of which every hop answers to the policy.

use std::collections::HashSet;
use std::io::Read;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use reqwest::header::LOCATION;
use serde::de::DeserializeOwned;
use url::Url;

use super::policy::{Policy, authority};
use crate::git::Error;

const TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;
const MAX_BODY_BYTES: u64 = 64 << 20;

pub(super) struct Http {
    pub policy: Policy,
    /// Building it reads the system's certificates, which most reviews never need.
    client: OnceLock<reqwest::Result<Client>>,
    passing: Mutex<HashSet<String>>,
}

impl Http {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            client: OnceLock::new(),
            passing: Mutex::default(),
        }
    }

    /// Notes a failure that may be over by the next try.
    pub fn passing(&self, reason: String) -> String {
        let mut passing = self.passing.lock().expect("no holder panics");
        passing.insert(reason.clone());
        reason
    }

    pub fn is_passing(&self, reason: &str) -> bool {
        let passing = self.passing.lock().expect("no holder panics");
        passing.contains(reason)
    }

    pub fn get(&self, url: &Url) -> Result<Response, String> {
        let response = self.follow(url)?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let reason = format!("{} answers {status}", authority(response.url()));
        Err(
            if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
                self.passing(reason)
            } else {
                reason
            },
        )
    }

    pub fn body(&self, response: Response) -> Result<Vec<u8>, String> {
        let host = authority(response.url());
        let mut body = Vec::new();
        let read = response.take(MAX_BODY_BYTES + 1).read_to_end(&mut body);
        if read.map_err(|_| self.passing(format!("{host} broke off its answer")))? as u64
            > MAX_BODY_BYTES
        {
            return Err(Error::too_large("the download", MAX_BODY_BYTES).to_string());
        }
        Ok(body)
    }

    /// The error does not quote the answer, which may not be the asker's to see.
    pub fn json<T: DeserializeOwned>(&self, response: Response) -> Result<T, String> {
        let host = authority(response.url());
        serde_json::from_slice(&self.body(response)?)
            .map_err(|_| format!("{host} does not answer as a module registry does"))
    }

    /// Where a git repository's redirects end.
    pub fn moved_repository(&self, url: &Url) -> Result<Url, String> {
        const ENTRANCE: &str = "/info/refs?service=git-upload-pack";
        let entrance = Url::parse(&format!("{}{ENTRANCE}", url.as_str().trim_end_matches('/')));
        let end = self.follow(&entrance.map_err(|error| error.to_string())?)?;
        let moved = end
            .url()
            .as_str()
            .strip_suffix(ENTRANCE)
            .and_then(|moved| Url::parse(moved).ok());
        moved.ok_or_else(|| {
            format!(
                "{} redirects to something that is not a repository",
                authority(url)
            )
        })
    }

    fn follow(&self, url: &Url) -> Result<Response, String> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let token = self.policy.token_for(&url)?;
            let mut request = self.client()?.get(url.clone()).timeout(TIMEOUT);
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            let response = request.send().map_err(|error| {
                let cause = anyhow::Error::from(error.without_url())
                    .root_cause()
                    .to_string();
                self.passing(format!("cannot reach {}: {cause}", authority(&url)))
            })?;
            match header(&response, LOCATION.as_str())
                .filter(|_| response.status().is_redirection())
            {
                Some(location) => {
                    url = url.join(location).map_err(|_| "a redirect is not valid")?
                }
                None => return Ok(response),
            }
        }
        Err(format!(
            "{} redirects more than {MAX_REDIRECTS} times",
            authority(&url)
        ))
    }

    fn client(&self) -> Result<&Client, String> {
        let build = || {
            Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .user_agent(concat!("firstapply/", env!("CARGO_PKG_VERSION")))
                .build()
        };
        self.client
            .get_or_init(build)
            .as_ref()
            .map_err(|error| format!("cannot set up HTTPS: {error}"))
    }
}

pub(super) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
