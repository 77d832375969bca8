//! What an operator meets: other accounts, rate limits, a damaged cache, a full disk, and databases of other makes.

mod accounts;
mod cache;
mod database;
mod rate_limits;
