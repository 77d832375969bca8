//! `firstapply lsp`, driven over its standard input and output.

mod editor;
mod findings;
mod fixes;
mod neovim;
mod protocol;

/// The second line of [`crate::POLICY`], once it is fixed.
const REFERS: &str = "role   = aws_iam_role.app.name";
