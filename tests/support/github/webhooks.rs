//! Events: which the App is sent, how they are signed, and the record of each delivery.

use std::time::{Duration, Instant};

use aws_lc_rs::hmac;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::GitHub;
use super::app::{Level, permission_for, random_text};
use super::payloads::extended;
use super::world::{ADMIN, Installation, World};

pub const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Event {
    /// A redelivery keeps it.
    pub guid: String,
    pub name: String,
    pub payload: Value,
}

#[derive(Clone, Debug)]
pub struct Delivery {
    pub id: u64,
    pub event: Event,
    /// 0 if there was no answer.
    pub status: u16,
    pub took: Duration,
    pub redelivery: bool,
    pub at: DateTime<Utc>,
}

#[derive(Default)]
pub struct Mailroom {
    /// The replicas behind the App's webhook URL. With none, that URL is used as it is.
    pub replicas: Vec<String>,
    /// Raised by the step that is under way.
    pub outbox: Vec<Event>,
    /// While set, what people do is collected here and not delivered.
    pub held: Option<Vec<Event>>,
    pub in_flight: usize,
    pub deliveries: Vec<Delivery>,
}

impl Event {
    pub fn new(name: &str, payload: Value) -> Self {
        Self {
            guid: [8, 4, 4, 4, 12]
                .map(|n| hex::encode(random_text(n / 2)))
                .join("-"),
            name: name.to_owned(),
            payload,
        }
    }
}

impl Delivery {
    pub fn accepted(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

pub fn signature(secret: &str, body: &[u8]) -> String {
    format!(
        "sha256={}",
        hex::encode(hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
            body
        ))
    )
}

impl World {
    /// Raises an event in a repository, if the App is installed there, subscribed and permitted.
    pub fn raise(&mut self, name: &str, repo: u64, sender: &str, payload: Value) {
        let repo = &self.repos[&repo];
        let Some(installation) = self
            .installation_of(repo)
            .filter(|each| each.suspended_at.is_none())
        else {
            return;
        };
        let permission = permission_for(name).expect("an event of a repository");
        let wanted = match permission {
            "checks" => installation.permissions.allow(permission, Level::Write),
            _ => self
                .app
                .manifest
                .default_events
                .iter()
                .any(|event| event == name),
        };
        if wanted && installation.permissions.allow(permission, Level::Read) {
            let common = json!({
                "repository": self.repo_json(repo), "sender": self.account_json(sender),
                "installation": { "id": installation.id, "node_id": format!("I_{}", installation.id) },
            });
            self.mail
                .outbox
                .push(Event::new(name, extended(payload, common)));
        }
    }

    /// Raises one of the two events that every App gets.
    pub fn raise_about(&mut self, installation: &Installation, name: &str, payload: Value) {
        let common = json!({ "installation": self.installation_json(installation), "sender": self.account_json(ADMIN) });
        self.mail
            .outbox
            .push(Event::new(name, extended(payload, common)));
    }

    pub fn raise_pull(&mut self, pull: u64, action: &str, sender: &str, details: Value) {
        self.pull_mut(pull).updated_at = Utc::now();
        let pull = &self.pulls[&pull];
        let payload = json!({ "action": action, "number": pull.number, "pull_request": self.pull_json(pull) });
        self.raise(
            "pull_request",
            pull.repo,
            sender,
            extended(payload, details),
        );
    }

    pub fn raise_comment(&mut self, comment: u64, action: &str) {
        let comment = &self.comments[&comment];
        let pull = &self.pulls[&comment.pull];
        let (name, subject) = match comment.anchor {
            Some(_) => (
                "pull_request_review_comment",
                json!({ "pull_request": self.pull_summary_json(pull) }),
            ),
            None => ("issue_comment", json!({ "issue": self.issue_json(pull) })),
        };
        let payload = extended(
            subject,
            json!({ "action": action, "comment": self.comment_json(comment) }),
        );
        self.raise(name, pull.repo, &comment.author.clone(), payload);
    }
}

impl GitHub {
    /// Takes a step as a person would. Returns once the App has answered the webhooks that it causes.
    pub fn act<T>(&self, step: impl FnOnce(&mut World) -> T) -> T {
        let mut world = self.world();
        let result = step(&mut world);
        let mut events = std::mem::take(&mut world.mail.outbox);
        if let Some(held) = &mut world.mail.held {
            held.append(&mut events);
        }
        drop(world);
        for event in &events {
            self.deliver(event);
        }
        result
    }

    /// Sends what a request has raised, without holding up its answer.
    pub(super) fn deliver_later(&self, world: &mut World) {
        let events = std::mem::take(&mut world.mail.outbox);
        if events.is_empty() {
            return;
        }
        world.mail.in_flight += 1;
        let github = self.clone();
        std::thread::spawn(move || {
            for event in &events {
                github.deliver(event);
            }
            github.world().mail.in_flight -= 1;
        });
    }

    /// Takes steps and returns their events undelivered.
    pub fn holding_webhooks<T>(&self, steps: impl FnOnce() -> T) -> (T, Vec<Event>) {
        self.world().mail.held = Some(Vec::new());
        let result = steps();
        (result, self.world().mail.held.take().unwrap_or_default())
    }

    /// Delivers an event, once, and records the outcome. As a load balancer would, it takes the replicas in
    /// turn and passes over one that refuses the connection.
    pub fn deliver(&self, event: &Event) -> Delivery {
        let (id, secret, mut urls) = {
            let mut world = self.world();
            (
                world.new_id(),
                world.app.webhook_secret.clone(),
                world.mail.replicas.clone(),
            )
        };
        if urls.is_empty() {
            urls.push(self.world().app.manifest.hook_attributes.url.clone());
        }
        let turn = self.world().mail.deliveries.len() % urls.len();
        urls.rotate_left(turn);
        let body = event.payload.to_string();
        let signature = signature(&secret, body.as_bytes());
        let start = Instant::now();
        let mut answers = urls
            .iter()
            .map(|url| self.post_webhook(url, event, body.clone(), Some(&signature)));
        let answer = answers.find(|answer| !answer.as_ref().is_err_and(reqwest::Error::is_connect));
        let (status, took) = (answer.and_then(Result::ok).unwrap_or(0), start.elapsed());

        let mut world = self.world();
        let redelivery = world
            .mail
            .deliveries
            .iter()
            .any(|earlier| earlier.event.guid == event.guid);
        let delivery = Delivery {
            id,
            event: event.clone(),
            status,
            took,
            redelivery,
            at: Utc::now(),
        };
        world.mail.deliveries.push(delivery.clone());
        delivery
    }

    /// Posts any body with any signature, and records nothing.
    pub fn post_webhook(
        &self,
        url: &str,
        event: &Event,
        body: String,
        signed: Option<&str>,
    ) -> reqwest::Result<u16> {
        let host = url::Url::parse(url)
            .ok()
            .and_then(|url| url.host_str().map(str::to_owned));
        assert!(
            matches!(host.as_deref(), Some("127.0.0.1" | "localhost")),
            "{url} is not on loopback"
        );
        let mut request = self.0.client.post(url).body(body);
        let headers = [
            ("content-type", "application/json"),
            ("user-agent", "GitHub-Hookshot/fake"),
            ("x-github-event", &event.name),
            ("x-github-delivery", &event.guid),
        ];
        for (name, value) in headers
            .into_iter()
            .chain(signed.map(|value| ("x-hub-signature-256", value)))
        {
            request = request.header(name, value);
        }
        request.send().map(|answer| answer.status().as_u16())
    }
}
