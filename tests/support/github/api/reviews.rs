//! Reviews. One comment that GitHub cannot place fails the whole review.

use chrono::Utc;
use serde::Deserialize;

use super::check_body;
use crate::support::github::app::Level::{Read, Write};
use crate::support::github::http::{Access, Answer, Endpoint, Refusal, Request, ok, require};
use crate::support::github::world::{Anchor, Comment, Review, Version, World};

pub const ENDPOINTS: &[Endpoint] = &[
    (
        "GET",
        "/pulls/{number}/reviews",
        Access::Repo("pull_requests", Read),
        list,
    ),
    (
        "POST",
        "/pulls/{number}/reviews",
        Access::Repo("pull_requests", Write),
        create,
    ),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewReview {
    commit_id: Option<String>,
    event: Option<Verdict>,
    #[serde(default)]
    body: String,
    #[serde(default)]
    comments: Vec<NewComment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Verdict {
    Comment,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewComment {
    path: String,
    body: String,
    line: u32,
    #[serde(default)]
    side: Side,
    start_line: Option<u32>,
    start_side: Option<Side>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Side {
    Left,
    #[default]
    Right,
}

impl NewComment {
    fn anchor(&self, version: &Version) -> Result<Anchor, Refusal> {
        check_body(&self.body)?;
        let file = version.files.iter().find(|file| file.path == self.path);
        let file = file.ok_or_else(|| Refusal::invalid("Path could not be resolved"))?;
        let left = self.side == Side::Left;
        let hunk = file.hunk_holding(left, self.line);
        require(hunk.is_some(), "Line could not be resolved")?;
        if let Some(start) = self.start_line {
            require(
                self.start_side == Some(self.side),
                "A range must name its start_side",
            )?;
            require(
                start < self.line,
                "The start line must precede the end line",
            )?;
            require(
                file.hunk_holding(left, start) == hunk,
                "The start line must be in the same hunk as the line",
            )?;
        }
        let lines = (self.start_line.unwrap_or(self.line), self.line);
        let original_commit = version.head.clone();
        Ok(Anchor {
            path: self.path.clone(),
            left,
            original_commit,
            original_lines: lines,
            lines: Some(lines),
        })
    }
}

fn list(world: &mut World, request: &Request) -> Answer {
    let pull = request.pull(world)?.id;
    let reviews = world.reviews.values().filter(|review| review.pull == pull);
    request.page(world, None, reviews.map(|review| world.review_json(review)))
}

fn create(world: &mut World, request: &Request) -> Answer {
    let new: NewReview = request.json()?;
    let pull = request.pull(world)?;
    let commit = new.commit_id.unwrap_or_else(|| pull.version().head.clone());
    let version = pull.versions.iter().find(|version| version.head == commit);
    let version =
        version.ok_or_else(|| Refusal::invalid("The commit is not part of the pull request"))?;
    let waiting = world
        .reviews
        .values()
        .any(|review| review.pull == pull.id && review.pending);
    require(
        !waiting,
        "User can only have one pending review per pull request",
    )?;
    if new.comments.is_empty() || !new.body.is_empty() {
        check_body(&new.body)?;
    }
    let anchors = new
        .comments
        .iter()
        .map(|comment| comment.anchor(version))
        .collect::<Result<Vec<_>, _>>()?;

    let (pull, id, pending) = (pull.id, world.new_id(), new.event.is_none());
    world.reviews.insert(
        id,
        Review {
            id,
            pull,
            commit,
            body: new.body,
            pending,
            created_at: Utc::now(),
        },
    );
    for (comment, mut anchor) in new.comments.into_iter().zip(anchors) {
        anchor.lines = world.present_lines(pull, &anchor);
        let (author, body) = (world.app.login(), comment.body);
        world.add_comment(Comment {
            pull,
            author,
            body,
            anchor: Some(anchor),
            review: Some(id),
            ..Comment::default()
        });
    }
    ok(world.review_json(&world.reviews[&id]))
}
