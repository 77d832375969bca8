//! Attributes whose length is known before their value is, such as a random suffix.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::catalog::entries;
use crate::catalog::lists::one_or_more;
use crate::catalog::orders::TypePattern;
use crate::terraform::Mode;
use crate::terraform::values::Val;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Length {
    #[serde(deserialize_with = "one_or_more")]
    r#type: Vec<TypePattern>,
    attributes: Vec<String>,
    characters: u16,
    /// The argument by which `characters` is multiplied.
    per: Option<String>,
}

static LENGTHS: LazyLock<Vec<Length>> = LazyLock::new(|| {
    entries::parse(include_str!("data/lengths.toml"), "length").expect("the file is tested")
});

/// Some attributes of an object, and the fewest characters that each of them has.
pub fn fixed_length(
    mode: Mode,
    type_name: &str,
    arguments: &Val,
) -> Option<(&'static [String], usize)> {
    let is_its = |it: &&Length| it.r#type.iter().any(|of| of.matches(mode, type_name));
    let length = LENGTHS.iter().find(is_its)?;
    let times: u16 = match &length.per {
        Some(argument) => arguments.get(argument)?.as_text()?.parse().ok()?,
        None => 1,
    };
    let characters = usize::from(length.characters) * usize::from(times);
    Some((&length.attributes, characters))
}
