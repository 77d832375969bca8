//! What blocks a merge, what the check run says, and what only a real day on GitHub brings.

mod accounts;
mod blocking;
mod coverage;
mod fix;
mod rate_limits;
mod threads;
mod twins;
