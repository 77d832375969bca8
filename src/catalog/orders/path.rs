//! How an order names types and arguments.

use serde::Deserialize;

use crate::terraform::Mode;

/// As a path, it means all the settings of the resource's provider.
pub const PROVIDER_PATH: &str = "provider";

/// `aws_s3_bucket`, `data.aws_iam_role`, or a prefix such as `google_compute_*`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct TypePattern {
    pub mode: Mode,
    pub name: String,
    pub is_prefix: bool,
}

impl TypePattern {
    pub fn matches(&self, mode: Mode, type_name: &str) -> bool {
        mode == self.mode
            && if self.is_prefix {
                type_name.starts_with(&self.name)
            } else {
                type_name == self.name
            }
    }
}

impl TryFrom<String> for TypePattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let pattern = text.strip_prefix("data.").unwrap_or(&text);
        let name = pattern.strip_suffix('*').unwrap_or(pattern);
        if !is_identifier(name) {
            return Err(format!(
                "`{text}` is not a type, such as `aws_vpc`, `data.aws_vpc` or `aws_vpc_*`"
            ));
        }
        let mode = if pattern.len() < text.len() {
            Mode::Data
        } else {
            Mode::Managed
        };
        Ok(Self {
            mode,
            name: name.into(),
            is_prefix: name.len() < pattern.len(),
        })
    }
}

/// An argument or block, as in `vpc_config.subnet_ids`, perhaps followed into the resource that it
/// points at, as in `subnet_id -> aws_subnet.vpc_id`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Path {
    pub steps: Vec<String>,
    pub hops: Vec<Hop>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hop {
    pub through: TypePattern,
    pub steps: Vec<String>,
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut parts = text.split("->");
        let own = parts.next().and_then(steps);
        let path = own
            .zip(parts.map(hop).collect())
            .map(|(steps, hops)| Self { steps, hops });
        path.ok_or_else(|| {
            format!(
                "`{text}` is not an argument, such as `role`, `vpc_config.subnet_ids` or `subnet_id -> aws_subnet.vpc_id`"
            )
        })
    }
}

fn hop(text: &str) -> Option<Hop> {
    let mut steps = steps(text)?;
    let type_steps = if steps[0] == "data" { 2 } else { 1 };
    let argument = (steps.len() > type_steps).then(|| steps.split_off(type_steps))?;
    Some(Hop {
        through: steps.join(".").try_into().ok()?,
        steps: argument,
    })
}

fn steps(text: &str) -> Option<Vec<String>> {
    text.trim()
        .split('.')
        .map(|step| is_identifier(step).then(|| step.to_owned()))
        .collect()
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_' || letter == '-')
}
