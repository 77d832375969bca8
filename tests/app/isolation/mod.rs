//! A pull request is untrusted input: it harms no other review, and reads nothing that its author may not.

mod private_modules;
// They find the server's children in `/proc`.
#[cfg(target_os = "linux")]
mod processes;
