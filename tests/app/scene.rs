//! Openings and observations that many tests share.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::Value;

use crate::samples::*;
use crate::support::github::NewPull;
use crate::support::*;

/// May write to every repository.
pub const LEAD: &str = github::ADMIN;
pub const VISITOR: &str = "visitor";

pub fn with_write_access() -> Stage {
    Stage::with(Setup {
        write_access: true,
        ..Setup::default()
    })
}

pub fn with_settings(env: &[(&'static str, &'static str)]) -> Stage {
    Stage::with(Setup {
        env: env.to_vec(),
        ..Setup::default()
    })
}

pub fn from_a_fork() -> NewPull<'static> {
    NewPull {
        from_fork: true,
        author: VISITOR,
        ..NewPull::default()
    }
}

impl Stage {
    /// A repository with [`BASE`], already scanned, so that what follows meets only the review.
    pub fn sound_repo(&self, name: &str) -> Repo {
        self.repo_with(name, &[])
    }

    pub fn repo_with(&self, name: &str, more: &[(&str, &str)]) -> Repo {
        let repo = self.repo(name, [("main.tf", BASE)].iter().chain(more).copied());
        self.settle();
        repo
    }

    /// A pull request with one fault that fails its check, and the thread that the App has opened on it.
    pub fn blocked_pull(&self) -> (Pull, Comment) {
        let pull = self
            .repo_with("infra", &[FAIL_ON_WARNING])
            .open_faulty_pull();
        assert_eq!(self.verdict(&pull).conclusion, "failure");
        let thread = only(pull.threads());
        (pull, thread)
    }

    /// Says something in the conversation, and returns all that the App writes after it.
    pub fn say(&self, pull: &Pull, author: &str, words: &str) -> Vec<Comment> {
        self.answers_to(pull, &pull.comment(author, words))
    }

    pub fn say_in(&self, pull: &Pull, thread: &Comment, author: &str, words: &str) -> Vec<Comment> {
        self.answers_to(pull, &pull.reply(thread, author, words))
    }

    pub fn answers_to(&self, pull: &Pull, asked: &Comment) -> Vec<Comment> {
        self.settle();
        pull.comments_of_the_app()
            .into_iter()
            .filter(|comment| comment.id > asked.id)
            .collect()
    }

    /// The stored findings of a pull request, oldest first.
    pub fn findings_of(&self, pull: &Pull) -> Vec<Value> {
        let (repo, number) = (pull.repo.id, pull.number());
        self.sql(&format!("select * from findings where repository_id = {repo} and pull_number = {number} order by id"))
    }

    /// What has happened to the one finding of a pull request.
    pub fn history_of(&self, pull: &Pull) -> Vec<Value> {
        let id = &only(self.findings_of(pull))["id"];
        self.sql(&format!(
            "select * from finding_events where finding_id = {id} order by id"
        ))
    }

    #[track_caller]
    pub fn assert_reviewed_once(&self, pull: &Pull) {
        assert_eq!(
            self.verdict(pull).annotations.len(),
            1,
            "{:?}",
            pull.check_runs()
        );
        let counts = (
            pull.reviews().len(),
            pull.threads().len(),
            self.findings_of(pull).len(),
        );
        assert_eq!(counts, (1, 1, 1), "reviews, threads and findings");
    }
}

impl Repo {
    /// With one fault in `iam.tf`.
    pub fn open_faulty_pull(&self) -> Pull {
        self.open_pull([("iam.tf", binding("readers"))])
    }
}

impl Pull {
    pub fn mend(&self) {
        self.push([("iam.tf", sound_binding("readers"))]);
    }

    /// Pushes something that is not Terraform.
    pub fn touch(&self) {
        self.push([("README.md", fastrand::u64(..).to_string())]);
    }

    pub fn is_concluded(&self) -> bool {
        self.check_runs()
            .last()
            .is_some_and(|run| !run.conclusion.is_empty())
    }

    pub fn thread_states(&self) -> Vec<String> {
        self.threads()
            .iter()
            .map(|thread| thread.marker().0)
            .collect()
    }
}

impl Comment {
    /// The state and the fingerprint that are hidden in the first comment of a thread.
    pub fn marker(&self) -> (String, String) {
        let mut words = self
            .body
            .strip_prefix("<!-- firstapply:")
            .expect("a marker")
            .split(' ')
            .map(str::to_owned);
        (words.next().unwrap(), words.next().unwrap())
    }

    pub fn path(&self) -> &str {
        &self.anchor.as_ref().expect("it is on a line").path
    }
}

#[track_caller]
pub fn only<T: std::fmt::Debug>(mut items: Vec<T>) -> T {
    assert_eq!(items.len(), 1, "{items:#?}");
    items.remove(0)
}

pub fn column<'a>(rows: &'a [Value], name: &str) -> Vec<&'a str> {
    rows.iter()
        .map(|row| row[name].as_str().unwrap_or_default())
        .collect()
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(
            text.to_lowercase().contains(&word.to_lowercase()),
            "`{word}` is not in:\n{text}"
        );
    }
}

/// Rendered, it shows no image and mentions no team.
#[track_caller]
pub fn assert_inert(markdown: &str) {
    let (mut prose, mut in_code) = (String::new(), false);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => prose += &text,
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(!html.contains("<img"), "{markdown}")
            }
            event => assert!(
                !matches!(event, Event::Start(Tag::Image { .. })),
                "{markdown}"
            ),
        }
    }
    assert!(!prose.contains("@acme/"), "{markdown}");
}
