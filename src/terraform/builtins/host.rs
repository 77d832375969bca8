//! What functions need from outside.

use crate::terraform::budget::Budget;
use crate::terraform::syntax::ParseError;
use crate::terraform::tree::Presence;
use crate::terraform::values::Marks;

pub struct Host<'a> {
    pub files: &'a dyn Files,
    pub budget: &'a Budget,
    /// Is told of a file that Terraform may be able to read, though we cannot.
    pub unreadable: &'a dyn Fn(&str, &ParseError),
}

/// Paths are exactly as the configuration spelled them.
pub trait Files {
    /// The file's path in the tree, its bytes, and the marks of whatever comes from it.
    fn read(&self, path: &str) -> Result<(String, Vec<u8>, Marks), Presence>;

    fn presence(&self, path: &str) -> Presence;

    /// The files in a folder at any depth, relative to it. None if they are not all known.
    fn list(&self, folder: &str) -> Option<Vec<String>>;

    fn absolute(&self, path: &str) -> Option<String>;

    /// The path in the tree of a file that was read and has exactly this text.
    fn source_of(&self, _text: &str) -> Option<String> {
        None
    }
}

/// Knows nothing of any file.
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &str) -> Result<(String, Vec<u8>, Marks), Presence> {
        Err(Presence::Unsure)
    }

    fn presence(&self, _: &str) -> Presence {
        Presence::Unsure
    }

    fn list(&self, _: &str) -> Option<Vec<String>> {
        None
    }

    fn absolute(&self, _: &str) -> Option<String> {
        None
    }
}
