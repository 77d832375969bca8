//! What blocks a merge, and what the check run says.

mod bases;
mod blocking;
mod coverage;
mod twins;
