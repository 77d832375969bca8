//! A class of characters, such as `[a-z0-9-]`. It is only parsed, since compiling one is slow.

use std::sync::{Arc, OnceLock};

use regex_syntax::hir::{self, ClassUnicode, HirKind};

use super::pattern::{MAX_SOURCE_BYTES, not_valid};

/// Its clones share what is parsed.
#[derive(Clone, Debug)]
pub struct Class {
    pub source: Arc<str>,
    /// The characters that are not in it.
    outside: Arc<OnceLock<Result<ClassUnicode, String>>>,
}

impl Class {
    pub(super) fn new(source: &str) -> Self {
        Self {
            source: source.into(),
            outside: Arc::default(),
        }
    }

    /// False for a class with a mistake, which the tests and the settings do not let pass.
    pub fn lacks(&self, letter: char) -> bool {
        self.outside().as_ref().is_ok_and(|outside| {
            let next = outside
                .ranges()
                .partition_point(|range| range.end() < letter);
            (outside.ranges().get(next)).is_some_and(|range| range.start() <= letter)
        })
    }

    pub fn mistake(&self) -> Option<String> {
        self.outside().as_ref().err().cloned()
    }

    fn outside(&self) -> &Result<ClassUnicode, String> {
        self.outside.get_or_init(|| {
            let source = &*self.source;
            if source.len() > MAX_SOURCE_BYTES {
                return Err(format!("a pattern may have up to {MAX_SOURCE_BYTES} bytes"));
            }
            let no_class = || format!("`{source}` is no class, as `[a-z0-9-]` is");
            if !source.starts_with('[') || !source.ends_with(']') || source.contains("]|[") {
                return Err(no_class());
            }
            let parsed = regex_syntax::parse(&format!("[^{source}]"));
            match parsed
                .map_err(|error| not_valid(source, &error))?
                .into_kind()
            {
                HirKind::Class(hir::Class::Unicode(outside)) => Ok(outside),
                HirKind::Class(outside) if outside.is_empty() => Ok(ClassUnicode::empty()),
                // The class of all but one character leaves just that one.
                HirKind::Literal(only) => {
                    let text = String::from_utf8_lossy(&only.0);
                    Ok(ClassUnicode::new(
                        text.chars().map(|it| hir::ClassUnicodeRange::new(it, it)),
                    ))
                }
                _ => Err(no_class()),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_lacks_just_the_characters_outside_it() {
        for (source, lacked) in [
            ("[a-z0-9-]", "A_é "),
            (r"[\p{L}_]", "-9 "),
            ("[^ ]", " "),
            (r"[\s\S]", ""),
        ] {
            let class = Class::new(source);
            assert_eq!(class.mistake(), None);
            let found = String::from_iter("a-A_9é ".chars().filter(|it| class.lacks(*it)));
            assert_eq!(found, lacked, "{source}");
        }
    }
}
