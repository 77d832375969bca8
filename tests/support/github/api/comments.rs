//! Comments in the conversation and in threads, and reactions to them.

use serde::Deserialize;
use serde_json::json;

use super::check_body;
use crate::support::github::app::Level::{Read, Write};
use crate::support::github::http::{
    Access, Answer, Endpoint, Refusal, Request, created, ok, require,
};
use crate::support::github::world::{Comment, World};

const READ: Access = Access::Repo("pull_requests", Read);
const WRITE: Access = Access::Repo("pull_requests", Write);

pub const ENDPOINTS: &[Endpoint] = &[
    ("GET", "/issues/{number}/comments", READ, list),
    ("POST", "/issues/{number}/comments", WRITE, create),
    ("POST", "/issues/comments/{id}/reactions", WRITE, react),
    ("GET", "/pulls/{number}/comments", READ, list),
    (
        "POST",
        "/pulls/{number}/comments/{id}/replies",
        WRITE,
        reply,
    ),
    ("PATCH", "/pulls/comments/{id}", WRITE, edit),
    ("POST", "/pulls/comments/{id}/reactions", WRITE, react),
];

/// The two kinds of comment live under different paths, and neither is found under the other's.
fn is_of_the_kind(request: &Request, comment: &Comment) -> bool {
    request.uri.path().contains("/pulls/") == comment.anchor.is_some()
}

fn comment<'a>(world: &'a World, request: &Request) -> Result<&'a Comment, Refusal> {
    let here = |comment: &&Comment| {
        world.pulls[&comment.pull].repo == request.repo && is_of_the_kind(request, comment)
    };
    world
        .comments
        .get(&request.id("id")?)
        .filter(here)
        .ok_or_else(Refusal::not_found)
}

fn body(request: &Request) -> Result<String, Refusal> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Text {
        body: String,
    }
    let Text { body } = request.json()?;
    check_body(&body).map(|()| body)
}

fn list(world: &mut World, request: &Request) -> Answer {
    let comments = world
        .comments_on(request.pull(world)?.id)
        .filter(|comment| is_of_the_kind(request, comment));
    request.page(
        world,
        None,
        comments.map(|comment| world.comment_json(comment)),
    )
}

fn create(world: &mut World, request: &Request) -> Answer {
    let (pull, author) = (request.pull(world)?.id, world.app.login());
    let id = world.add_comment(Comment {
        pull,
        author,
        body: body(request)?,
        ..Comment::default()
    });
    created(world.comment_json(&world.comments[&id]))
}

fn reply(world: &mut World, request: &Request) -> Answer {
    let first = comment(world, request)?;
    require(
        first.pull == request.pull(world)?.id,
        "The comment is on another pull request",
    )?;
    require(
        first.reply_to.is_none(),
        "Replies to replies are not supported",
    )?;
    let id = world.add_reply(first.id, &world.app.login(), &body(request)?);
    created(world.comment_json(&world.comments[&id]))
}

/// GitHub lets an App edit what people wrote, too. Tests check that it does not.
fn edit(world: &mut World, request: &Request) -> Answer {
    let id = comment(world, request)?.id;
    world.comment_mut(id).body = body(request)?;
    world.raise_comment(id, "edited");
    ok(world.comment_json(&world.comments[&id]))
}

fn react(world: &mut World, request: &Request) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Reaction {
        content: String,
    }
    let Reaction { content } = request.json()?;
    let known = [
        "+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes",
    ];
    require(
        known.contains(&content.as_str()),
        "The content is not a reaction",
    )?;
    let id = comment(world, request)?.id;
    let json =
        json!({ "id": id, "content": content, "user": world.account_json(&world.app.login()) });
    let reactions = &mut world.comment_mut(id).reactions;
    if reactions.contains(&content) {
        return ok(json);
    }
    reactions.push(content);
    created(json)
}
