//! Organisations and users, and which of them the server works for.

use std::str::FromStr;

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Account {
    pub login: String,
    #[serde(rename = "type")]
    pub kind: String,
}

/// Anyone can install a public App, so its operator lists the accounts that it serves.
#[derive(Clone, Debug, Default)]
pub enum Accounts {
    /// Serves every installation, which suits a private App.
    #[default]
    Unset,
    All,
    Listed(Vec<String>),
}

impl Accounts {
    pub fn allow(&self, login: &str) -> bool {
        match self {
            Self::Unset | Self::All => true,
            Self::Listed(logins) => logins.iter().any(|each| each.eq_ignore_ascii_case(login)),
        }
    }

    pub fn is_chosen(&self) -> bool {
        !matches!(self, Self::Unset)
    }
}

impl FromStr for Accounts {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        if text == "*" {
            return Ok(Self::All);
        }
        let logins: Vec<String> = text
            .split(|c: char| c == ',' || c.is_whitespace())
            .map(|login| login.trim_start_matches('@').to_owned())
            .filter(|login| !login.is_empty())
            .collect();
        let is_of_a_login = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        anyhow::ensure!(
            !logins.is_empty() && logins.concat().chars().all(is_of_a_login),
            "it must be `*`, or list organisations and users between commas, such as acme,acme-labs"
        );
        Ok(Self::Listed(logins))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_allows_whole_logins_in_any_case() {
        let listed: Accounts = "Acme, @acme-labs".parse().unwrap();
        assert!(listed.allow("acme") && listed.allow("ACME-labs") && !listed.allow("acme-lab"));
        assert!("*".parse::<Accounts>().unwrap().allow("anyone"));
        for refused in ["acme/infra", "acme-*", ","] {
            assert!(refused.parse::<Accounts>().is_err(), "{refused}");
        }
    }
}
