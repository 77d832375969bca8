//! A fake GitHub with state, laid out as Enterprise Server, that refuses what GitHub refuses.
//!
//! It follows GitHub's documentation and public bug reports, and has not been compared with the live service.
//! Tests act on it as people would, through [`GitHub`], [`Repo`] and [`Pull`]; the App reaches it over HTTP.

mod api;
mod app;
mod auth;
mod changes;
mod diff;
mod faults;
mod git;
mod http;
mod pages;
mod payloads;
mod pull;
mod repo;
mod smart_http;
mod suggestions;
mod webhooks;
mod world;

use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub use app::{App, KEY, Level, Manifest};
use axum::serve::ListenerExt;
pub use faults::{Call, Fault, Gate, Limit};
pub use git::{Change, git};
pub use pull::Pull;
pub use repo::{AUTHOR, NewPull, Repo};
use serde_json::json;
pub use webhooks::{Delivery, Event, signature};
pub use world::{ADMIN, CheckRun, Comment, Holder, Review, World};

#[derive(Clone)]
pub struct GitHub(Arc<Shared>);

struct Shared {
    world: Mutex<World>,
    client: reqwest::blocking::Client,
}

impl GitHub {
    /// Serves on a free port of loopback for as long as `runtime` lives, and keeps its repositories in `root`.
    pub fn start(runtime: &tokio::runtime::Runtime, root: &Path, manifest: Manifest) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let world = World {
            url,
            root: root.to_owned(),
            app: App::register("acme", manifest),
            ..World::default()
        };
        let client = loopback_client()
            .timeout(webhooks::DELIVERY_TIMEOUT)
            .pool_max_idle_per_host(0)
            .build()
            .unwrap();
        let github = Self(Arc::new(Shared {
            world: Mutex::new(world),
            client,
        }));
        let router = http::router(github.clone());
        runtime.spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener)?
                .tap_io(|stream| drop(stream.set_nodelay(true)));
            axum::serve(listener, router).await
        });
        github
    }

    /// Nothing is answered while this is held.
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn url(&self) -> String {
        self.world().url.clone()
    }

    /// Installs the App on all of an account's repositories, present and future.
    pub fn install(&self, account: &str) -> u64 {
        self.act(|world| world.install(account))
    }

    pub fn uninstall(&self, account: &str) {
        self.change_installation(account, "deleted", |_| ());
    }

    pub fn suspend(&self, account: &str) {
        self.change_installation(account, "suspend", |each| {
            each.suspended_at = Some(chrono::Utc::now())
        });
    }

    pub fn unsuspend(&self, account: &str) {
        self.change_installation(account, "unsuspend", |each| each.suspended_at = None);
    }

    /// Tokens that are already out keep what they had.
    pub fn set_permission(&self, account: &str, name: &str, level: &str) {
        let level = serde_json::from_value(level.into()).expect("read or write");
        self.change_installation(account, "new_permissions_accepted", |each| {
            each.permissions.0.insert(name.to_owned(), level);
        });
    }

    fn change_installation(
        &self,
        account: &str,
        action: &str,
        change: impl FnOnce(&mut world::Installation),
    ) {
        self.act(|world| {
            change(world.installation_mut(account));
            let installation = world.installation_mut(account).clone();
            if action == "deleted" {
                world.installations.remove(&installation.id);
            }
            world.raise_about(&installation, "installation", json!({ "action": action }));
        });
    }

    /// From now on, the sign-in page sends every browser straight back as this person.
    pub fn sign_in(&self, login: &str) {
        self.world().visitor = Some(login.to_owned());
    }

    pub fn user_token(&self, login: &str) -> String {
        self.world().issue_token(Holder::User(login.to_owned()))
    }

    /// Ends every token early, those of people too.
    pub fn expire_tokens(&self) {
        self.world()
            .tokens
            .values_mut()
            .for_each(|token| token.expires = Instant::now());
    }

    /// Everything that must never reach a log.
    pub fn secrets(&self) -> Vec<String> {
        let world = self.world();
        let key = KEY.pem.lines().nth(3).unwrap().to_owned();
        let fixed = [
            key,
            world.app.webhook_secret.clone(),
            world.app.client_secret.clone(),
        ];
        world.tokens.keys().cloned().chain(fixed).collect()
    }
}

/// A client that goes through no proxy, follows no redirect, and spends no time on loading certificates.
pub fn loopback_client() -> reqwest::blocking::ClientBuilder {
    reqwest::blocking::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only([])
}
