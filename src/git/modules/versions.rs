//! Version constraints, as Terraform reads them for modules.

/// Longer ones first, since `>` starts `>=`.
const OPERATORS: [&str; 7] = ["~>", ">=", "<=", "!=", ">", "<", "="];

struct Version<'a> {
    /// Padded with zeros.
    numbers: [u64; 3],
    /// How many numbers were written.
    precision: usize,
    prerelease: &'a str,
}

impl<'a> Version<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        if !text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || ".+-".contains(character))
        {
            return None;
        }
        let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (release, prerelease) = text.split_once('-').unwrap_or((text, ""));
        let mut version = Self {
            numbers: [0; 3],
            precision: 0,
            prerelease,
        };
        for number in release.split('.') {
            *version.numbers.get_mut(version.precision)? = number.parse().ok()?;
            version.precision += 1;
        }
        Some(version)
    }

    fn meets(&self, operator: &str, bound: &Self) -> bool {
        // Prereleases of one release need no order among them: one is chosen only by its exact name.
        let key = |version: &Self| {
            (
                version.numbers,
                version.prerelease.is_empty(),
                version.prerelease,
            )
        };
        let order = key(self).cmp(&key(bound));
        let fixed = bound.precision - 1;
        match operator {
            "~>" => order.is_ge() && self.numbers[..fixed] == bound.numbers[..fixed],
            ">=" => order.is_ge(),
            "<=" => order.is_le(),
            "!=" => order.is_ne(),
            ">" => order.is_gt(),
            "<" => order.is_lt(),
            _ => order.is_eq(),
        }
    }
}

/// The newest of the versions that meets a constraint such as `~> 1.2, != 1.4.0`. An empty one allows any release.
pub fn newest<'a>(
    versions: impl Iterator<Item = &'a str>,
    constraint: &'a str,
) -> Result<&'a str, String> {
    let clause = |text: &'a str| {
        let operator = OPERATORS
            .into_iter()
            .find(|operator| text.starts_with(operator));
        let bound = Version::parse(text[operator.map_or(0, str::len)..].trim_start())?;
        Some((operator.unwrap_or("="), bound))
    };
    let clauses: Option<Vec<_>> = constraint
        .trim()
        .split_terminator(',')
        .map(|text| clause(text.trim()))
        .collect();
    let clauses = clauses.ok_or("its version constraint is not valid")?;

    let is_exact = clauses.iter().any(|(operator, _)| *operator == "=");
    let candidates = versions.filter_map(|text| Some((Version::parse(text)?, text)));
    candidates
        .filter(|(version, _)| is_exact || version.prerelease.is_empty())
        .filter(|(version, _)| {
            clauses
                .iter()
                .all(|(operator, bound)| version.meets(operator, bound))
        })
        .max_by_key(|(version, _)| version.numbers)
        .map(|(_, text)| text)
        .ok_or_else(|| "the registry has no version that meets its constraint".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chooses_as_terraform_does() {
        let versions = [
            "0.9.0",
            "1.2.0",
            "v1.2.9",
            "1.10.0",
            "1.4.0+build",
            "2.0.0-rc1",
            "2.0.0",
            "3.0.0-beta",
            "../x",
        ];
        let cases = [
            ("", Some("2.0.0")),
            ("1.2", Some("1.2.0")),
            ("= v1.2.9", Some("v1.2.9")),
            ("~> 1.2", Some("1.10.0")),
            ("~>1.2.0", Some("v1.2.9")),
            ("~> 1", Some("2.0.0")),
            (" >= 1.0, < 2, != 1.10.0 ", Some("1.4.0+build")),
            ("<= 1.2.0", Some("1.2.0")),
            ("2.0.0-rc1", Some("2.0.0-rc1")),
            (">= 2.0.0-rc1", Some("2.0.0")),
            ("> 2", None),
            ("^1.2", None),
            ("1.2.3.4", None),
            (">=", None),
        ];
        for (constraint, expected) in cases {
            assert_eq!(
                newest(versions.into_iter(), constraint).ok(),
                expected,
                "{constraint}"
            );
        }
    }
}
