//! What `/metrics` shows. No label names an installation or a repository.

use std::sync::Arc;
use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::github::Usage;
use crate::store::{Kind, Outcome, Store};

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    pub(super) github: Arc<Usage>,
    pub(super) job_failures: Counter,
    webhooks: Family<Labels<1>, Counter>,
    reviews: Family<Labels<2>, Counter>,
    review_seconds: Family<Labels<1>, Histogram>,
}

impl Metrics {
    pub(super) fn new() -> Self {
        Self {
            github: Arc::default(),
            job_failures: Counter::default(),
            webhooks: Family::default(),
            reviews: Family::default(),
            review_seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.125, 2.0, 13))
            }),
        }
    }

    pub fn count_webhook(&self, result: &'static str) {
        self.webhooks.get_or_create(&[("result", result)]).inc();
    }

    pub(super) fn count_review(&self, kind: Kind, outcome: Outcome, took: Option<Duration>) {
        self.reviews
            .get_or_create(&[("kind", kind.as_str()), ("outcome", outcome.as_str())])
            .inc();
        if let Some(took) = took {
            self.review_seconds
                .get_or_create(&[("kind", kind.as_str())])
                .observe(took.as_secs_f64());
        }
    }

    /// In the OpenMetrics text format. A gauge whose value is not known is left out.
    pub async fn render(&self, store: &Store) -> String {
        let backlog = store.backlog().await;
        let mut registry = Registry::with_prefix("firstapply");
        if let Ok((jobs, age)) = backlog {
            registry.register(
                "queue_jobs",
                "Jobs that are due or running, on all replicas",
                ConstGauge::new(jobs),
            );
            registry.register(
                "queue_oldest_seconds",
                "How long the oldest waiting job has been due",
                ConstGauge::new(age),
            );
        }
        if let Some(calls) = self.github.lowest_remaining() {
            let help = "Calls left to the installation that has the fewest";
            registry.register("github_rate_limit_remaining", help, ConstGauge::new(calls));
        }
        registry.register("webhooks", "Webhook deliveries", self.webhooks.clone());
        registry.register(
            "reviews",
            "Finished reviews and scans",
            self.reviews.clone(),
        );
        registry.register(
            "review_seconds",
            "Time from checkout to the finished check",
            self.review_seconds.clone(),
        );
        registry.register(
            "job_failures",
            "Attempts at a job that failed",
            self.job_failures.clone(),
        );
        registry.register(
            "github_requests",
            "Calls to GitHub's API",
            self.github.requests.clone(),
        );
        registry.register(
            "github_errors",
            "Calls to GitHub's API that failed",
            self.github.errors.clone(),
        );
        let mut text = String::new();
        encode(&mut text, &registry).expect("a string takes any write");
        text
    }
}
