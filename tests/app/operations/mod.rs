//! What an operator meets: a damaged cache, a full disk, and databases of other makes.

mod cache;
mod database;
