//! What its callers are about to replace.

use std::time::Duration;

use secrecy::ExposeSecret;

use super::{Analysed, Commits, Found};
use crate::analysis::Options;
use crate::bot::{Failure, Result, Work};
use crate::finding::{Finding, Severity};
use crate::git::{self, CommitTree, Remote};
use crate::store::Tally;

pub struct Checkout {
    pub repository: git::Repository,
    pub remote: Remote,
    pub commits: Commits,
    pub base: Option<CommitTree>,
    pub head: CommitTree,
}

impl Analysed<Found> {
    pub fn tally(&self, open: &[&Finding], publish: Duration) -> Tally {
        let count = |severity| {
            open.iter()
                .filter(|finding| finding.severity == severity)
                .count()
        };
        Tally {
            modules: self.report().modules,
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            notes: count(Severity::Note),
            skipped: self.report().skipped.clone(),
            checkout: self.checkout,
            analysis: self.analysis,
            publish,
            ..Tally::default()
        }
    }
}

impl Work {
    pub async fn analyse<T: Send + 'static>(
        &self,
        commits: Commits,
        task: impl FnOnce(&Checkout, Options) -> git::Result<T> + Send + 'static,
    ) -> Result<Analysed<T>> {
        let (settings, mistakes) = self.settings_files(&commits.tip).await?.load();
        let token = self.repo.installation.token().await?.secret;
        let remote = Remote::new(&self.repo.clone_url(), Some(token.expose_secret()));
        let (bot, installation, id) = (self.bot.clone(), self.repo.installation.id, self.id());
        let running = tokio::task::spawn_blocking(move || {
            let wanted = commits.base.iter().chain([&commits.head]);
            let wanted: Vec<&str> = wanted.map(String::as_str).collect();
            let repository = bot.checkouts.fetch(installation, id, &remote, &wanted)?;
            let base = commits.base.as_ref().map(|base| repository.tree(base));
            let checkout = Checkout {
                head: repository.tree(&commits.head)?,
                base: base.transpose()?,
                repository,
                remote,
                commits,
            };
            let options = Options {
                cache: Some(&bot.analyses),
                ..Options::new(&settings)
            };
            Ok(Analysed {
                result: task(&checkout, options)?,
                settings,
                mistakes,
                partial: false,
                checkout: Duration::ZERO,
                analysis: Duration::ZERO,
            })
        });
        let panicked = |_| Err(Failure::Lasting("the analyser failed".into()));
        running.await.unwrap_or_else(panicked)
    }
}
