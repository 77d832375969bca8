//! Versions and their constraints, as Terraform reads them for modules and for itself.

/// Such as `1.2`, `v1.2.3` or `2.0.0-rc1`.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    /// Major, minor and patch, padded with zeros.
    pub numbers: [u64; 3],
    /// How many of the numbers were written.
    pub precision: usize,
    prerelease: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    /// `~>`, which lets only the last written number grow.
    Pessimistic,
    AtLeast,
    AtMost,
    Not,
    Above,
    Below,
    Exactly,
}

/// One of the parts of a constraint that commas separate, such as `~> 1.2`.
#[derive(Clone, Copy)]
pub struct Clause<'a> {
    pub comparison: Comparison,
    pub bound: Version<'a>,
}

impl<'a> Version<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || ".+-".contains(letter);
        if !text.chars().all(is_allowed) {
            return None;
        }
        let without_build = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (release, prerelease) = without_build.split_once('-').unwrap_or((without_build, ""));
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

    pub fn major(self) -> u64 {
        self.numbers[0]
    }

    /// Prereleases of one release need no order among them: one is chosen only by its exact name.
    fn sort_key(self) -> ([u64; 3], bool, &'a str) {
        (self.numbers, self.prerelease.is_empty(), self.prerelease)
    }
}

impl<'a> Clause<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        // The longer signs come first, since `>` starts `>=`.
        const SIGNS: [(&str, Comparison); 8] = [
            ("~>", Comparison::Pessimistic),
            (">=", Comparison::AtLeast),
            ("<=", Comparison::AtMost),
            ("!=", Comparison::Not),
            (">", Comparison::Above),
            ("<", Comparison::Below),
            ("=", Comparison::Exactly),
            ("", Comparison::Exactly),
        ];
        let (sign, comparison) = SIGNS.into_iter().find(|(sign, _)| text.starts_with(sign))?;
        let bound = Version::parse(text[sign.len()..].trim_start())?;
        Some(Self { comparison, bound })
    }

    /// The highest numbers that it allows.
    fn ceiling(self) -> [u64; 3] {
        let bound = self.bound.numbers;
        let mut ceiling = [u64::MAX; 3];
        match self.comparison {
            Comparison::Exactly | Comparison::AtMost => return bound,
            Comparison::Pessimistic => {
                // For a provider, `~> 5` means `~> 5.0`.
                let fixed = (self.bound.precision - 1).max(1);
                ceiling[..fixed].copy_from_slice(&bound[..fixed]);
            }
            Comparison::Below => {
                let last = bound.iter().rposition(|number| *number > 0).unwrap_or(0);
                ceiling[..last].copy_from_slice(&bound[..last]);
                ceiling[last] = bound[last].saturating_sub(1);
            }
            Comparison::AtLeast | Comparison::Above | Comparison::Not => {}
        }
        ceiling
    }

    fn allows(self, version: Version) -> bool {
        let order = version.sort_key().cmp(&self.bound.sort_key());
        match self.comparison {
            Comparison::Pessimistic => {
                let fixed = self.bound.precision - 1;
                order.is_ge() && version.numbers[..fixed] == self.bound.numbers[..fixed]
            }
            Comparison::AtLeast => order.is_ge(),
            Comparison::AtMost => order.is_le(),
            Comparison::Not => order.is_ne(),
            Comparison::Above => order.is_gt(),
            Comparison::Below => order.is_lt(),
            Comparison::Exactly => order.is_eq(),
        }
    }
}

/// The clauses of a constraint such as `~> 1.2, != 1.4.0`, or `None` if one is not valid.
pub fn parse_constraint(text: &str) -> Option<Vec<Clause<'_>>> {
    text.trim()
        .split_terminator(',')
        .map(|clause| Clause::parse(clause.trim()))
        .collect()
}

/// Whether the newest release that some pins allow meets a constraint, as `init` would pick it.
pub fn newest_pinned_meets(pins: &[Clause], constraint: &str) -> bool {
    let numbers = pins.iter().map(|pin| pin.ceiling()).min();
    let newest = Version {
        numbers: numbers.unwrap_or([u64::MAX; 3]),
        precision: 3,
        prerelease: "",
    };
    let clauses = parse_constraint(constraint).unwrap_or_default();
    clauses.iter().all(|clause| clause.allows(newest))
}

/// The newest of the versions that meets a constraint. An empty constraint allows any release.
pub fn newest<'a>(
    versions: impl Iterator<Item = &'a str>,
    constraint: &'a str,
) -> Result<&'a str, String> {
    let clauses = parse_constraint(constraint).ok_or("its version constraint is not valid")?;
    let is_exact = clauses
        .iter()
        .any(|clause| clause.comparison == Comparison::Exactly);
    versions
        .filter_map(|text| Some((Version::parse(text)?, text)))
        .filter(|(version, _)| is_exact || version.prerelease.is_empty())
        .filter(|(version, _)| clauses.iter().all(|clause| clause.allows(*version)))
        .max_by_key(|(version, _)| version.numbers)
        .map(|(_, text)| text)
        .ok_or_else(|| "the registry has no version that meets its constraint".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_stands_for_the_newest_release_that_it_allows() {
        let meets = |pin| newest_pinned_meets(&parse_constraint(pin).unwrap(), ">= 5.32");
        assert_eq!(
            ["", ">= 3.0", "~> 5.0", "< 6.0", "5.32.0"].map(meets),
            [true; 5]
        );
        assert_eq!(
            ["~> 4", "~> 5.31.0", "< 5.32", ">= 4, < 5"].map(meets),
            [false; 4]
        );
    }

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
