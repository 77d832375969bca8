//! Checks commits out and runs the analyser on them, within the limits of a review.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use secrecy::ExposeSecret;

use super::{Failure, Result, Work};
use crate::analysis::{self, Options, Report};
use crate::finding::{Finding, Severity};
use crate::git::modules::{Access, Fetcher, Policy};
use crate::git::{self, CommitTree, Diff, Remote};
use crate::github::{File, Pull};
use crate::settings::{FILE_NAME, Mistake, Settings};
use crate::store::{StoredReview, Tally};
use crate::terraform::tree::FileTree;

/// The analyser looks at its deadline between modules. This is how long one module may run past it.
const OVERRUN: Duration = Duration::from_secs(15);
/// A review that was under way so often when a server died is taken to be the cause.
const MAX_INTERRUPTIONS: i32 = 4;
/// After so many retries, a review goes on without the modules whose host is down.
const MODULE_RETRIES: u32 = 3;

#[derive(Clone)]
pub struct Commits {
    /// Where the settings are read: the base branch's tip, so that a pull request cannot switch off its own review.
    pub tip: String,
    /// None analyses the whole of `head`.
    pub base: Option<String>,
    pub head: String,
}

pub struct Checkout {
    pub repository: git::Repository,
    pub remote: Remote,
    pub commits: Commits,
    pub base: Option<CommitTree>,
    pub head: CommitTree,
}

impl Checkout {
    pub fn diff(&self) -> git::Result<Diff> {
        self.commits
            .base
            .as_ref()
            .map_or(Ok(Diff::default()), |base| {
                self.repository.diff(base, &self.commits.head)
            })
    }

    /// The mistakes in a settings file that the change writes. They would otherwise show only after the merge.
    fn new_mistakes(&self) -> git::Result<Vec<Mistake>> {
        let Some(base) = &self.commits.base else {
            return Ok(Vec::new());
        };
        let before = self.repository.read_file(base, FILE_NAME)?;
        let after = self
            .repository
            .read_file(&self.commits.head, FILE_NAME)?
            .filter(|after| Some(after) != before.as_ref());
        Ok(after
            .map(|bytes| Settings::load(&[(FILE_NAME, &bytes)]).1)
            .unwrap_or_default())
    }
}

pub struct Analysed<T> {
    pub result: T,
    pub settings: Settings,
    pub mistakes: Vec<Mistake>,
    /// A module's host was down, so a finding that is missing may still be there.
    pub partial: bool,
    pub checkout: Duration,
    pub analysis: Duration,
}

pub struct Found {
    pub commit: String,
    pub review: analysis::Review,
    pub diff: Diff,
    /// Of all modules in the head.
    pub folders: Vec<String>,
    pub new_mistakes: Vec<Mistake>,
    fingerprints: HashSet<String>,
}

impl Found {
    /// A stored finding can be open and not be seen, as while its module does not parse.
    pub fn has(&self, finding: &Finding) -> bool {
        self.fingerprints.contains(&finding.fingerprint)
    }
}

impl Analysed<Found> {
    pub fn report(&self) -> &Report {
        &self.result.review.introduced
    }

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
    pub async fn commits_of(&self, pull: &Pull) -> Result<Commits> {
        // Once merged, the branch holds the head, and only the pull request still knows where the branch stood.
        let tip = if pull.is_merged() {
            None
        } else {
            self.repo.branch_tip(&pull.base.name).await?
        };
        let tip = tip.unwrap_or_else(|| pull.base.sha.clone());
        let base = self.repo.merge_base(&tip, &pull.head.sha).await?;
        Ok(Commits {
            tip,
            base: Some(base),
            head: pull.head.sha.clone(),
        })
    }

    /// The analysis of a review or a scan.
    pub async fn examine(
        &self,
        review: &StoredReview,
        commits: Commits,
    ) -> Result<Analysed<Found>> {
        if self
            .store()
            .analysis_begins(review.id, commits.base.as_deref())
            .await?
            >= MAX_INTERRUPTIONS
        {
            return Err(Failure::Lasting(
                "the server stopped each time that it analysed this commit".into(),
            ));
        }
        let analysed = self.analyse(commits, |checkout, options| {
            let review = match &checkout.base {
                Some(base) => analysis::review(base, &checkout.head, options),
                None => analysis::Review {
                    introduced: analysis::check(&checkout.head, options),
                    ..Default::default()
                },
            };
            let all = review
                .introduced
                .findings
                .iter()
                .chain(&review.introduced.ignored)
                .chain(&review.older);
            Ok(Found {
                fingerprints: all.map(|finding| finding.fingerprint.clone()).collect(),
                commit: checkout.commits.head.clone(),
                review,
                diff: checkout.diff()?,
                folders: checkout.head.module_folders(),
                new_mistakes: checkout.new_mistakes()?,
            })
        });
        let analysed = analysed.await;
        self.store().analysis_ends(review.id).await?;
        analysed
    }

    pub async fn analyse<T: Send + 'static>(
        &self,
        commits: Commits,
        task: impl FnOnce(&Checkout, Options) -> git::Result<T> + Send + 'static,
    ) -> Result<Analysed<T>> {
        let (started, limit) = (Instant::now(), self.bot.config.review_limit);
        let (settings, mistakes) = self.settings(&commits.tip).await?;
        let token = self.repo.installation.token().await?.secret;
        let remote = Remote::new(&self.repo.clone_url(), Some(token.expose_secret()));
        let policy = self.module_policy(token.expose_secret().to_owned());
        let (bot, installation, id, failures) = (
            self.bot.clone(),
            self.repo.installation.id,
            self.id(),
            self.failures,
        );

        let running = tokio::task::spawn_blocking(move || {
            let wanted: Vec<&str> = commits
                .base
                .iter()
                .chain([&commits.head])
                .map(String::as_str)
                .collect();
            let repository = bot.checkouts.fetch(installation, id, &remote, &wanted)?;
            let base = commits
                .base
                .as_ref()
                .map(|base| repository.tree(base))
                .transpose()?;
            let checkout = Checkout {
                head: repository.tree(&commits.head)?,
                base,
                repository,
                remote,
                commits,
            };
            let checked_out = started.elapsed();

            let fetcher = Fetcher::new(&bot.checkouts, policy);
            let options = Options {
                fetcher: Some(&fetcher),
                cache: Some(&bot.analyses),
                deadline: Some(started + limit),
                ..Options::new(&settings)
            };
            let result = task(&checkout, options)?;
            let outage = fetcher.outage();
            if let Some(reason) = outage.as_ref().filter(|_| failures < MODULE_RETRIES) {
                return Err(Failure::Passing(reason.clone()));
            }
            let analysis = started.elapsed() - checked_out;
            Ok(Analysed {
                result,
                settings,
                mistakes,
                partial: outage.is_some(),
                checkout: checked_out,
                analysis,
            })
        });
        match tokio::time::timeout(limit + OVERRUN, running).await {
            Ok(Ok(analysed)) => analysed,
            Ok(Err(_panic)) => Err(Failure::Lasting("the analyser failed".into())),
            Err(_) => Err(Failure::Lasting(format!(
                "it took longer than the limit of {} seconds (the server's FIRSTAPPLY_REVIEW_SECONDS)",
                limit.as_secs_f64()
            ))),
        }
    }

    async fn settings(&self, commit: &str) -> Result<(Settings, Vec<Mistake>)> {
        let (defaults, own) = tokio::try_join!(
            self.repo.organisation_file(FILE_NAME),
            self.repo.file(FILE_NAME, commit)
        )?;
        let organisation = format!("{}/.github/{FILE_NAME}", self.repo.info.owner_and_name().0);
        let (mut files, mut too_large) = (Vec::new(), Vec::new());
        for (label, file) in [(organisation.as_str(), &defaults), (FILE_NAME, &own)] {
            match file {
                File::Bytes(bytes) => files.push((label, bytes.as_slice())),
                File::TooLarge => too_large.push(Mistake {
                    file: label.into(),
                    line: 1,
                    message: "the file is too large".into(),
                }),
                File::Missing => {}
            }
        }
        let (settings, mut mistakes) = Settings::load(&files);
        mistakes.append(&mut too_large);
        Ok((settings, mistakes))
    }

    /// The token goes only to GitHub, and a public repository gets only what anyone can read.
    fn module_policy(&self, token: String) -> Policy {
        let (github, private) = (self.bot.config.github.clone(), self.repo.info.private);
        let access = move |url: &url::Url| match private && github.serves(url) {
            true => Access::Token(token.clone()),
            false => Access::Anonymous,
        };
        let hosts = self.bot.config.module_hosts.clone();
        Policy {
            installation: self.repo.installation.id,
            hosts,
            access: Box::new(access),
        }
    }
}
