//! Commits as file trees, diffs, the fetch cache and remote modules.
