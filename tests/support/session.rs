//! A visitor of the server's pages, with a browser's cookies and none of its rendering.

use std::collections::BTreeMap;
use std::sync::Mutex;

use axum_extra::extract::cookie::Cookie;
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use url::Url;

use super::github::loopback_client;

pub struct Session {
    base: Url,
    client: Client,
    pub cookies: Mutex<BTreeMap<String, String>>,
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: String,
}

impl Page {
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }
}

impl Session {
    pub fn new(base: &str) -> Self {
        let client = loopback_client()
            .user_agent("firstapply-tests")
            .build()
            .unwrap();
        Self {
            base: base.parse().unwrap(),
            client,
            cookies: Mutex::default(),
        }
    }

    /// `path` may also be a whole URL, on the same host.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = self.base.join(path).unwrap();
        assert_eq!(url.host(), self.base.host(), "{url} leaves loopback");
        let cookies = self.cookies.lock().unwrap();
        let pairs: Vec<_> = cookies
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let request = self.client.request(method, url);
        if pairs.is_empty() {
            request
        } else {
            request.header("cookie", pairs.join("; "))
        }
    }

    /// One hop: a redirect is returned as it is.
    pub fn send(&self, request: RequestBuilder) -> Page {
        let answer = request.send().unwrap();
        let mut cookies = self.cookies.lock().unwrap();
        for header in answer.headers().get_all("set-cookie") {
            let cookie = Cookie::parse(header.to_str().unwrap()).unwrap();
            match cookie.max_age() {
                Some(age) if age.is_zero() => cookies.remove(cookie.name()),
                _ => cookies.insert(cookie.name().to_owned(), cookie.value().to_owned()),
            };
        }
        let (status, url, headers) = (
            answer.status().as_u16(),
            answer.url().clone(),
            answer.headers().clone(),
        );
        Page {
            status,
            url,
            headers,
            body: answer.text().unwrap(),
        }
    }

    pub fn get(&self, path: &str) -> Page {
        self.follow(self.request(Method::GET, path))
    }

    pub fn post_form(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.follow(self.request(Method::POST, path).form(fields))
    }

    fn follow(&self, request: RequestBuilder) -> Page {
        let mut page = self.send(request);
        for _ in 0..10 {
            let Some(location) = page.headers.get("location") else {
                return page;
            };
            let next = page.url.join(location.to_str().unwrap()).unwrap();
            page = self.send(self.request(Method::GET, next.as_str()));
        }
        panic!("the redirects do not end: {page:?}")
    }
}
