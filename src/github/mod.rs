//! The only code that speaks to GitHub.
//!
//! Every call has a timeout and none is repeated here, but after a 401: whether a write may be sent
//! again is for the caller to decide.

mod accounts;
mod app;
mod checks;
mod commits;
mod conversation;
mod error;
mod event;
mod host;
mod installation;
mod manifest;
mod repository;
mod signer;
mod transport;
mod user;

pub use accounts::Accounts;
pub use app::{App, Credentials, InstallationInfo};
pub use checks::{Annotation, CheckOutput, Conclusion};
pub use commits::{Committed, NewCommit};
pub use conversation::{Comment, InlineComment};
pub use error::Error;
pub use event::{Event, RepositoryEvent};
pub use host::Host;
pub use manifest::{Addresses, DeliveryAttempt, InstallationGrants, Manifest, Registration};
pub use repository::{File, Pull, Repository, RepositoryInfo};
pub use transport::Usage;
pub use user::{Access, SignIn};

type Result<T> = std::result::Result<T, Error>;
