//! A fault's life: raised in a pull request, merged, and mended on the default branch.

mod changes;
mod record;
