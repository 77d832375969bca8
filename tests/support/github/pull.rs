//! What people do to a pull request, and what they see on it.

use chrono::Utc;
use serde_json::json;

use super::diff::FileDiff;
use super::git::Change;
use super::world::{ADMIN, CheckRun, Comment, PullState, Review, World};
use super::{GitHub, Repo};

#[derive(Clone)]
pub struct Pull {
    pub repo: Repo,
    pub id: u64,
}

impl World {
    /// What the pull request changes, file by file. The fake knows no conflicts: the pull request's file wins.
    fn replay(&self, pull: u64) -> Vec<Change> {
        self.pulls[&pull]
            .version()
            .files
            .iter()
            .flat_map(FileDiff::replay)
            .collect()
    }

    fn push(&mut self, id: u64, parents: &[&str], changes: &[Change]) -> String {
        let PullState {
            repo,
            number,
            author,
            fork,
            head_ref,
            ..
        } = self.pulls[&id].clone();
        let head = self.repos[&repo].git.commit(
            &format!("refs/pull/{number}/head"),
            parents,
            "Go on",
            changes,
        );
        let twins: Vec<(u64, u64)> = self
            .pulls_of(repo)
            .filter(|other| other.id != id && other.is_open())
            .filter(|other| (other.fork, &other.head_ref) == (fork, &head_ref))
            .map(|twin| (twin.id, twin.number))
            .collect();
        self.synchronise(id, &head, &author);
        for (twin, number) in twins {
            let git = &self.repos[&repo].git;
            git.set_ref(&format!("refs/pull/{number}/head"), &head);
            self.synchronise(twin, &head, &author);
        }
        head
    }
}

impl Pull {
    pub(super) fn github(&self) -> &GitHub {
        &self.repo.github
    }

    pub fn state(&self) -> PullState {
        self.github().world().pulls[&self.id].clone()
    }

    pub fn number(&self) -> u64 {
        self.state().number
    }

    pub fn head(&self) -> String {
        self.state().version().head.clone()
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8(
            self.repo
                .state()
                .git
                .read(&self.head(), path)
                .expect("the file is on the head"),
        )
        .unwrap()
    }

    pub fn push(&self, changes: impl IntoIterator<Item = impl Into<Change>>) -> String {
        self.github().act(|world| {
            let head = world.pulls[&self.id].version().head.clone();
            world.push(self.id, &[&head], &Change::all(changes))
        })
    }

    /// Squashes it onto the tip of its base, with further changes.
    pub fn force_push(&self, changes: impl IntoIterator<Item = impl Into<Change>>) -> String {
        let tip = self.base_tip();
        self.github().act(|world| {
            world.push(
                self.id,
                &[&tip],
                &[world.replay(self.id), Change::all(changes)].concat(),
            )
        })
    }

    /// Proposes the same branch to another base, which is made at `at`. A push to either moves both.
    pub fn open_twin(&self, base: &str, at: &str) -> Self {
        let (original, head) = (self.state(), self.head());
        let id = self.github().act(|world| {
            let git = world.repos[&original.repo].git.clone();
            git.set_ref(&format!("refs/heads/{base}"), at);
            world.move_branch(original.repo, base, at, ADMIN);
            let id = world.new_id();
            let number = world.pulls_of(original.repo).count() as u64 + 1;
            git.set_ref(&format!("refs/pull/{number}/head"), &head);
            let twin = PullState {
                id,
                number,
                base_ref: base.to_owned(),
                versions: Vec::new(),
                ..original
            };
            world.pulls.insert(id, twin);
            world.set_head(id, &head, ADMIN);
            world.raise_pull(id, "opened", ADMIN, json!({}));
            id
        });
        Self {
            repo: self.repo.clone(),
            id,
        }
    }

    pub fn base_tip(&self) -> String {
        self.repo.state().branches[&self.state().base_ref].clone()
    }

    pub fn change_base(&self, branch: &str) {
        let head = self.head();
        self.github().act(|world| {
            let pull = world.pull_mut(self.id);
            let from = std::mem::replace(&mut pull.base_ref, branch.to_owned());
            let changes =
                json!({ "base": { "ref": { "from": from }, "sha": { "from": pull.base_sha } } });
            world.set_head(self.id, &head, ADMIN);
            world.raise_pull(self.id, "edited", ADMIN, json!({ "changes": changes }));
        });
    }

    pub fn retitle(&self, title: &str) {
        self.github().act(|world| {
            let from = std::mem::replace(&mut world.pull_mut(self.id).title, title.to_owned());
            world.raise_pull(
                self.id,
                "edited",
                ADMIN,
                json!({ "changes": { "title": { "from": from } } }),
            );
        });
    }

    fn change(&self, action: &str, change: impl FnOnce(&mut PullState)) {
        self.github().act(|world| {
            change(world.pull_mut(self.id));
            world.raise_pull(self.id, action, ADMIN, json!({}));
        });
    }

    pub fn set_draft(&self, draft: bool) {
        self.change(
            if draft {
                "converted_to_draft"
            } else {
                "ready_for_review"
            },
            |pull| pull.draft = draft,
        );
    }

    pub fn close(&self) {
        self.change("closed", |pull| pull.closed_at = Some(Utc::now()));
    }

    pub fn reopen(&self) {
        self.change("reopened", |pull| pull.closed_at = None);
    }

    pub fn merge(&self) -> String {
        let (base, head) = (self.state().base_ref, self.head());
        self.github().act(|world| {
            let commit = world.commit_to(self.repo.id, &base, Some(&head), &world.replay(self.id));
            let pull = world.pull_mut(self.id);
            (pull.closed_at, pull.merge_commit) = (Some(Utc::now()), Some(commit.clone()));
            world.raise_pull(self.id, "closed", ADMIN, json!({}));
            commit
        })
    }

    /// Puts it in the merge queue, and returns the commit that must get its checks.
    pub fn enqueue(&self) -> String {
        self.enqueue_behind(&self.base_tip())
    }

    /// The entry is built on `tip`, the commit of the entry ahead, which GitHub also gives as its base.
    pub fn enqueue_behind(&self, tip: &str) -> String {
        let PullState {
            base_ref, number, ..
        } = self.state();
        let head = self.head();
        let branch = format!("gh-readonly-queue/{base_ref}/pr-{number}-{tip}");
        self.github().act(|world| {
            world
                .repo_mut(self.repo.id)
                .branches
                .insert(branch.clone(), tip.to_owned());
            let commit =
                world.commit_to(self.repo.id, &branch, Some(&head), &world.replay(self.id));
            let group = json!({
                "head_sha": commit, "head_ref": format!("refs/heads/{branch}"),
                "base_sha": tip, "base_ref": format!("refs/heads/{base_ref}"),
            });
            world.raise(
                "merge_group",
                self.repo.id,
                ADMIN,
                json!({ "action": "checks_requested", "merge_group": group }),
            );
            commit
        })
    }

    /// Presses "Re-run" on the last check run.
    pub fn rerun(&self) {
        let run = self.check_runs().pop().expect("there is a check run");
        self.github()
            .act(|world| world.raise_check_run(run.id, "rerequested", ADMIN));
    }

    /// Presses "Re-run all checks".
    pub fn rerun_all(&self) {
        let head = self.head();
        self.github().act(|world| {
            let suite = world.check_suite_json(self.repo.id, &head);
            world.raise(
                "check_suite",
                self.repo.id,
                ADMIN,
                json!({ "action": "rerequested", "check_suite": suite }),
            );
        });
    }

    pub fn comment(&self, author: &str, body: &str) -> Comment {
        let comment = Comment {
            pull: self.id,
            author: author.to_owned(),
            body: body.to_owned(),
            ..Comment::default()
        };
        self.comment_by_id(self.github().act(|world| world.add_comment(comment)))
    }

    /// A person's own thread, on the lines of another.
    pub fn start_thread_beside(&self, other: &Comment, author: &str, body: &str) -> Comment {
        let comment = Comment {
            pull: self.id,
            author: author.to_owned(),
            body: body.to_owned(),
            anchor: other.anchor.clone(),
            ..Comment::default()
        };
        self.comment_by_id(self.github().act(|world| world.add_comment(comment)))
    }

    pub fn reply(&self, thread: &Comment, author: &str, body: &str) -> Comment {
        self.comment_by_id(
            self.github()
                .act(|world| world.add_reply(thread.id, author, body)),
        )
    }

    /// The comment as it is now.
    pub fn comment_by_id(&self, id: u64) -> Comment {
        self.github().world().comments[&id].clone()
    }

    /// All that the App has written on lines and in the conversation, oldest first.
    pub fn comments_of_the_app(&self) -> Vec<Comment> {
        let world = self.github().world();
        world
            .comments_on(self.id)
            .filter(|comment| comment.author == world.app.login())
            .cloned()
            .collect()
    }

    /// The first comment of each thread that the App has opened.
    pub fn threads(&self) -> Vec<Comment> {
        self.comments_of_the_app()
            .into_iter()
            .filter(|comment| comment.review.is_some())
            .collect()
    }

    pub fn reviews(&self) -> Vec<Review> {
        self.github()
            .world()
            .reviews
            .values()
            .filter(|review| review.pull == self.id)
            .cloned()
            .collect()
    }

    /// The text of all the App's reviews and comments.
    pub fn words_of_the_app(&self) -> String {
        let reviews = self.reviews().into_iter().map(|review| review.body);
        reviews
            .chain(
                self.comments_of_the_app()
                    .into_iter()
                    .map(|comment| comment.body),
            )
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Those on the present head, oldest first.
    pub fn check_runs(&self) -> Vec<CheckRun> {
        self.repo.check_runs_on(&self.head())
    }
}

impl Repo {
    pub fn check_runs_on(&self, commit: &str) -> Vec<CheckRun> {
        let world = self.github.world();
        world
            .check_runs
            .values()
            .filter(|run| run.repo == self.id && run.head_sha == commit)
            .cloned()
            .collect()
    }
}
