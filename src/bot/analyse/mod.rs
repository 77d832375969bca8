//! Analyses commits for reviews, scans and commands.
//!
//! A pull request is untrusted input, so the analyser runs in a child process that is limited and
//! can be killed. The server checks the commits out, and hands the child the files and modules that
//! it asks for.

mod checkout;
mod child;
mod clearance;
mod process;
mod protocol;
mod run;
mod supply;
mod tasks;

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

pub use checkout::Commits;
pub use child::answer_the_server;
pub use tasks::{Draw, MakePlan, PLAN_LIMITS, Wanted};

use self::clearance::Origin;
use self::protocol::Bytes;
use self::run::Analysis;
use self::tasks::{Examine, Examined};
use super::{Failure, Result, Work};
use crate::analysis::{self, Report};
use crate::finding::Finding;
use crate::git::{self, Diff};
use crate::github::Pull;
use crate::report::plan::Digest;
use crate::settings::{Mistake, Settings};
use crate::store::{Kind, StoredReview};
use crate::terraform::tree::FileTree;

/// A review that was under way so often when a server died is taken to be the cause.
const MAX_INTERRUPTIONS: i32 = 4;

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
    /// Its own plan is empty.
    pub review: analysis::Review,
    pub plan: Digest,
    pub diff: Diff,
    /// Of all modules in the head.
    pub folders: Vec<String>,
    /// The mistakes in a settings file that the change writes.
    pub new_mistakes: Vec<Mistake>,
    /// The skipped files that have the same content in the base, behind any links.
    pub untouched: HashSet<String>,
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
}

/// The proved fixes of a pull request, applied to its head.
pub struct Fixes {
    pub files: Vec<FixedFile>,
    /// The ids of the rules whose findings they fix.
    pub rules: BTreeSet<String>,
    pub patch: String,
}

pub struct FixedFile {
    /// Behind any links: a link stays, and its target changes.
    pub path: String,
    pub content: Vec<u8>,
}

impl Work {
    /// The analysis of a review or a scan.
    pub async fn examine(
        &self,
        review: &StoredReview,
        commits: Commits,
    ) -> Result<Analysed<Found>> {
        let base = commits.base.as_deref();
        if self.store().analysis_begins(review.id, base).await? >= MAX_INTERRUPTIONS {
            return Err(Failure::Refused(
                "the server stopped each time that it analysed this commit".into(),
            ));
        }
        let origin = match (review.subject.pull, review.subject.kind) {
            (Some(number), _) => Origin::Pull {
                number,
                is_open: true,
            },
            (None, Kind::Scan) => Origin::DefaultBranch,
            (None, _) => Origin::MergeQueue,
        };
        let analysed = self.find(origin, commits).await;
        self.store().analysis_ends(review.id).await?;
        analysed
    }

    async fn find(&self, origin: Origin, commits: Commits) -> Result<Analysed<Found>> {
        let commit = commits.head.clone();
        let analysis = Analysis::prepare(self, origin, commits).await?;
        let (checkout, checked_out) = (analysis.checkout(), analysis.started.elapsed());
        let new_settings = checkout.new_settings.clone().map(Bytes);
        let Examined {
            review,
            plan,
            new_mistakes,
        } = analysis.run(Examine { new_settings }).await?;

        let introduced = &review.introduced;
        let all = introduced.findings.iter().chain(&introduced.ignored);
        let fingerprints = all
            .chain(&review.older)
            .map(|finding| finding.fingerprint.clone())
            .collect();
        let (settings, mistakes) = analysis.settings.load();
        Ok(Analysed {
            result: Found {
                commit,
                untouched: checkout.untouched(&review.introduced.skipped),
                diff: analysis.diff_for(introduced.findings.clone()).await?,
                review,
                plan,
                folders: checkout.head.module_folders(),
                new_mistakes,
                fingerprints,
            },
            settings,
            mistakes,
            partial: analysis.is_partial(),
            checkout: checked_out,
            analysis: analysis.started.elapsed() - checked_out,
        })
    }

    /// For a command. Its answer is the author's to read, so it is the author's rights that count.
    pub async fn analysis_of(&self, pull: &Pull) -> Result<Analysis<'_>> {
        let origin = Origin::Pull {
            number: pull.number,
            is_open: pull.is_open(),
        };
        Analysis::prepare(self, origin, self.commits_of(pull).await?).await
    }

    pub async fn fixes(&self, pull: &Pull, wanted: Wanted) -> Result<Fixes> {
        let analysis = self.analysis_of(pull).await?;
        let fixed = analysis.run(wanted).await?;
        let mut files: Vec<FixedFile> = Vec::new();
        for (path, Bytes(content)) in fixed.files {
            let path = analysis
                .checkout()
                .head
                .real_file(&path)
                .map_err(git::Error::from)?;
            // Several links may lead to one file.
            if files.iter().all(|file| file.path != path) {
                files.push(FixedFile {
                    path: path.to_owned(),
                    content,
                });
            }
        }
        Ok(Fixes {
            files,
            rules: fixed.rules,
            patch: fixed.patch,
        })
    }
}
