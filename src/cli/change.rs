//! The two versions that `review` and `plan` compare.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, ensure};

use super::disk::DiskTree;
use super::installed::WithInstalledModules;
use super::options::AnalysisArgs;
use super::paths::{self, Viewpoint};
use super::uncommitted::{Treatment, UncommittedEdits};
use crate::analysis::{self, Cache, Options};
use crate::git::{CommitTree, Repository, WorkingTree};
use crate::settings::{self, Settings};

const HEAD: &str = "HEAD";

#[derive(clap::Args)]
#[group(id = "change")]
pub struct ChangeArgs {
    /// The branch or commit that the change would be merged into. The settings are read from it
    /// [default with --working-tree or --staged: HEAD]
    #[arg(long, value_name = "REV", required_unless_present_any = ["working_tree", "staged"])]
    base: Option<String>,

    /// The last commit of the change
    #[arg(long, value_name = "REV", default_value = HEAD)]
    head: String,

    /// Include uncommitted work: edits, deletions, and new files that git does not ignore
    #[arg(long, conflicts_with_all = ["head", "staged"])]
    working_tree: bool,

    /// Include what is staged for the next commit, as a git hook needs
    #[arg(long, conflicts_with = "head")]
    staged: bool,
}

/// Where the head's files come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Commit,
    Index,
    WorkingTree,
}

pub struct Change {
    /// The top of the repository.
    root: PathBuf,
    working_directory: PathBuf,
    settings: Settings,
    /// The merge base.
    pub base: WithInstalledModules,
    pub head: WithInstalledModules,
    pub source: Source,
    /// What an unfinished merge brings in, where the change is only the next commit.
    pub other_parents: Vec<WithInstalledModules>,
    /// None in a bare repository, and where the head is another commit than the one checked out.
    pub checkout: Option<WorkingTree>,
    uncommitted: Option<UncommittedEdits>,
    scans: Cache,
}

impl ChangeArgs {
    /// `for_fixes` takes the working tree in place of the commit that is checked out, since that is
    /// where fixes go.
    pub fn open(&self, analysis: &AnalysisArgs, for_fixes: bool) -> Result<Change> {
        analysis::get_ready();
        let working_directory = paths::working_directory()?;
        let repository = Repository::in_checkout(&working_directory);
        // On a small change, starting git is much of the time.
        let (working_tree, commits) = at_once(
            || WorkingTree::around(&working_directory),
            || self.commits(&repository),
        );
        let working_tree = working_tree?;
        let root = (working_tree.as_ref()).map_or(&working_directory, |it| &it.top);
        let root = root.clone();
        ensure!(
            working_tree.is_some() || !(self.working_tree || self.staged),
            "there is no working tree here, so there is no uncommitted work to compare"
        );

        let (base, head) = commits?;
        let checkout =
            working_tree.filter(|_| self.head == HEAD || repository.commit(HEAD).ok() == head);
        let source = match &checkout {
            Some(_) if self.staged => Source::Index,
            Some(_) if self.working_tree || for_fixes => Source::WorkingTree,
            _ => Source::Commit,
        };
        let treatment = match source {
            Source::Commit => Treatment::LeftOut,
            Source::Index => Treatment::NotStaged,
            Source::WorkingTree => Treatment::Included,
        };
        let uncommitted = match &checkout {
            Some(checkout) if !self.working_tree => {
                Some(UncommittedEdits::look_for(checkout.clone(), treatment))
            }
            _ => None,
        };
        let merge_heads = match &checkout {
            Some(checkout) if source != Source::Commit => checkout.merge_heads()?,
            _ => Vec::new(),
        };

        let find_merge_base = || match (&base, &head) {
            (Some(base), Some(head)) if base == head && merge_heads.is_empty() => Ok(base.clone()),
            (Some(base), Some(head)) => self.merge_base(&repository, base, head, &merge_heads),
            _ => Ok(repository.empty_tree()?),
        };
        // The base holds the settings, and often it is the merge base too.
        let list_base = || base.iter().for_each(|base| repository.list_ahead(base));
        let read_old_tree = || -> Result<CommitTree> {
            let (merge_base, ()) = at_once(find_merge_base, list_base);
            Ok(repository.tree(&merge_base?)?)
        };
        let read_new_tree = || match (source, &checkout, &head) {
            (Source::Index, Some(checkout), _) => checkout.staged(),
            (Source::WorkingTree, Some(checkout), _) => checkout.on_disk(),
            (_, _, Some(head)) => repository.tree(head),
            (_, _, None) => repository.tree(&repository.empty_tree()?),
        };
        let (old_tree, new_tree) = at_once(read_old_tree, read_new_tree);
        let (old_tree, new_tree) = (old_tree?, new_tree?);
        let settings = match &base {
            Some(base) => repository
                .read_file(base, settings::FILE_NAME)?
                .map(|bytes| (format!("{}:{}", self.base(), settings::FILE_NAME), bytes)),
            // A first commit has no settings but its own.
            None => (new_tree.read_file(settings::FILE_NAME)?)
                .map(|bytes| (settings::FILE_NAME.to_owned(), bytes)),
        };

        let disk = Arc::new(DiskTree::new(&root));
        let with_modules = |tree: CommitTree| WithInstalledModules::new(tree, disk.clone());
        let mut other_parents = Vec::new();
        if base == head {
            for commit in &merge_heads {
                other_parents.push(with_modules(repository.tree(commit)?));
            }
        }
        Ok(Change {
            root,
            working_directory,
            settings: analysis.settings(settings)?,
            base: with_modules(old_tree),
            head: with_modules(new_tree),
            source,
            other_parents,
            checkout,
            uncommitted,
            scans: Cache::default(),
        })
    }

    fn base(&self) -> &str {
        self.base.as_deref().unwrap_or(HEAD)
    }

    /// The base and the head. Before a repository's first commit there is neither.
    fn commits(&self, repository: &Repository) -> Result<(Option<String>, Option<String>)> {
        let [base, head] = [self.base(), &self.head].map(|it| repository.commit(it));
        let is_next_commit = (self.working_tree || self.staged) && self.base() == HEAD;
        if is_next_commit && matches!(head, Err(crate::git::Error::NotFound(_))) {
            return Ok((None, None));
        }
        Ok((Some(base?), Some(head?)))
    }

    fn merge_base(
        &self,
        repository: &Repository,
        base: &str,
        head: &str,
        merge_heads: &[String],
    ) -> Result<String> {
        let parents = Vec::from_iter(merge_heads.iter().map(String::as_str).chain([head]));
        repository.merge_base(base, &parents)?.with_context(|| {
            format!(
                "`{}` and `{}` share no history here. In a shallow clone, run `git fetch --unshallow`",
                self.base(),
                self.head
            )
        })
    }
}

/// Both mostly wait for git, so they need no core of their own.
fn at_once<A, B: Send>(one: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let other = scope.spawn(other);
        (one(), other.join().unwrap_or_else(|it| resume_unwind(it)))
    })
}

impl Change {
    pub fn view(&self) -> Viewpoint<'_> {
        Viewpoint {
            root: &self.root,
            working_directory: &self.working_directory,
        }
    }

    pub fn analyse<T>(&self, args: &AnalysisArgs, work: impl FnOnce(Options) -> T) -> Result<T> {
        args.analyse(&self.settings, |options| {
            work(Options {
                cache: Some(&self.scans),
                ..options
            })
        })
    }

    /// Only the first call says anything. After a report it keeps "No findings" from being the last
    /// word.
    pub fn tell_of_uncommitted_edits(&mut self) {
        if let Some(uncommitted) = self.uncommitted.take() {
            let options = Options {
                cache: Some(&self.scans),
                ..Options::new(&self.settings)
            };
            uncommitted.tell(&self.head, options, &self.view());
        }
    }
}
