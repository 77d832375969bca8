//! The REST and GraphQL endpoints that the App uses. A call to any other fails the test.

mod apps;
mod checks;
mod comments;
mod commits;
mod graphql;
mod operations;
mod repos;
mod reviews;
mod threads;
mod users;

use super::http::{Endpoint, Refusal, require};

pub const ENDPOINTS: [&[Endpoint]; 7] = [
    apps::ENDPOINTS,
    checks::ENDPOINTS,
    comments::ENDPOINTS,
    repos::ENDPOINTS,
    reviews::ENDPOINTS,
    operations::ENDPOINTS,
    users::ENDPOINTS,
];

fn check_body(body: &str) -> Result<(), Refusal> {
    require(!body.trim().is_empty(), "Body can't be blank")?;
    require(
        body.chars().count() <= 65_536,
        "Body is too long (maximum is 65536 characters)",
    )
}
