//! Declares the patterns that scripts are searched with. Each is compiled when it is first used.

macro_rules! patterns {
    ($($name:ident = $text:expr;)*) => {$(
        static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            let text = crate::environments::value_files::with_quick_words($text);
            regex::Regex::new(&text).expect("the pattern is valid")
        });
    )*};
}

pub(super) use patterns;
