//! The address of an instance, such as `module.db["a"].aws_db_instance.this[0]`.

use std::fmt::{self, Write};
use std::sync::Arc;

use crate::terraform::program::{ModuleInstance, Node, Program};
use crate::terraform::values::Digest;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Part {
    /// Such as `module.db` or `aws_db_instance.this`.
    pub name: Arc<str>,
    pub key: Key,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    None,
    Index(u64),
    Name(Arc<str>),
    /// Each index of an unsure `count`. Equal digests mean equal counts.
    AnyIndex(Digest),
    /// Each key of an unsure `for_each`.
    AnyName(Digest),
}

impl Key {
    pub fn is_unsure(&self) -> bool {
        matches!(self, Self::AnyIndex(_) | Self::AnyName(_))
    }

    pub fn may_equal(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::AnyIndex(_), Self::AnyIndex(_) | Self::Index(_))
            | (Self::Index(_), Self::AnyIndex(_))
            | (Self::AnyName(_), Self::AnyName(_) | Self::Name(_))
            | (Self::Name(_), Self::AnyName(_)) => true,
            _ => self == other,
        }
    }
}

impl Address {
    pub fn of(parts: &[Part]) -> Self {
        Self(parts.to_vec())
    }

    pub fn with(&self, name: &str, key: Key) -> Self {
        let mut longer = self.clone();
        let name = name.into();
        longer.0.push(Part { name, key });
        longer
    }

    pub fn without_keys(&self) -> Self {
        let keyless = |part: &Part| Part {
            name: part.name.clone(),
            key: Key::None,
        };
        Self(self.0.iter().map(keyless).collect())
    }

    /// The block of which this is an instance, inside the same module instances.
    pub fn without_last_key(&self) -> Self {
        let mut block = self.clone();
        if let Some(last) = block.0.last_mut() {
            last.key = Key::None;
        }
        block
    }

    /// The calls around it from the root inwards, and last itself.
    pub fn prefixes(&self) -> impl Iterator<Item = Self> {
        (1..=self.0.len()).map(|length| Self::of(&self.0[..length]))
    }

    pub fn has_unsure_key(&self) -> bool {
        self.0.iter().any(|part| part.key.is_unsure())
    }

    /// Whether the shorter of the two may be the other, or hold it.
    pub fn may_overlap(&self, other: &Self) -> bool {
        (self.0.iter().zip(&other.0)).all(|(a, b)| a.name == b.name && a.key.may_equal(&b.key))
    }

    /// The block of each part, as far as a program declares them and can be read.
    pub fn blocks_in(&self, program: &Program) -> Vec<Node> {
        let (mut blocks, mut module) = (Vec::new(), Some(ModuleInstance::ROOT));
        for part in &self.0 {
            let Some(block) = module.and_then(|module| program.find(module, &part.name)) else {
                break;
            };
            blocks.push(block);
            module = program.called_by(block);
        }
        blocks
    }

    pub fn block_in(&self, program: &Program) -> Option<Node> {
        let blocks = self.blocks_in(program);
        blocks.get(self.0.len().checked_sub(1)?).copied()
    }
}

/// As Terraform writes it. An unsure key is left out.
impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, part) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            write!(out, "{dot}{}", part.name)?;
            match &part.key {
                Key::Index(index) => write!(out, "[{index}]")?,
                Key::Name(name) => write!(out, "[\"{}\"]", escaped(name))?,
                Key::None | Key::AnyIndex(_) | Key::AnyName(_) => {}
            }
        }
        Ok(())
    }
}

fn escaped(key: &str) -> String {
    let mut escaped = String::new();
    for letter in key.replace("${", "$${").replace("%{", "%%{").chars() {
        match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(letter.escape_default()),
            _ if letter.is_control() => drop(write!(escaped, "\\u{:04x}", u32::from(letter))),
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_written_as_a_string_of_the_language() {
        let call = Address::default().with("module.a", Key::AnyIndex(Digest::unique()));
        let address = call.with("x.y", Key::Name("é\"\n${a}\u{1b}".into()));
        assert_eq!(address.to_string(), r#"module.a.x.y["é\"\n$${a}\u001b"]"#);
    }
}
