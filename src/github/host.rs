//! Where GitHub is.

use std::str::FromStr;

use url::Url;

/// github.com, or a server laid out as Enterprise Server.
#[derive(Clone, Debug)]
pub struct Host(Url);

impl Host {
    pub fn is_github_com(&self) -> bool {
        self.authority() == "github.com"
    }

    /// `host` or `host:port`.
    pub fn authority(&self) -> &str {
        self.0.authority()
    }

    pub fn name(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub fn serves(&self, url: &Url) -> bool {
        self.0.origin() == url.origin()
    }

    pub fn web(&self, path: &str) -> String {
        format!("{}{path}", self.0.origin().ascii_serialization())
    }

    pub fn api(&self, path: &str) -> String {
        format!(
            "{}{}{path}",
            self.api_origin(),
            if self.is_github_com() { "" } else { "/api/v3" }
        )
    }

    /// Only on loopback. A proxy would see the tokens.
    pub(super) fn is_plain_http(&self) -> bool {
        self.0.scheme() == "http"
    }

    pub(super) fn graphql(&self) -> String {
        format!(
            "{}{}/graphql",
            self.api_origin(),
            if self.is_github_com() { "" } else { "/api" }
        )
    }

    pub(super) fn api_origin(&self) -> String {
        if self.is_github_com() {
            "https://api.github.com".to_owned()
        } else {
            self.web("")
        }
    }
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let url = Url::parse(text)?;
        let loopback = match url.host() {
            Some(url::Host::Domain(name)) => name == "localhost",
            Some(url::Host::Ipv4(address)) => address.is_loopback(),
            Some(url::Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        anyhow::ensure!(
            url.scheme() == "https" || url.scheme() == "http" && loopback,
            "it must start with https://"
        );
        anyhow::ensure!(
            url.path() == "/"
                && !url.authority().contains('@')
                && url.authority() != "api.github.com",
            "it must be the address of GitHub's pages with no path, such as https://github.com"
        );
        Ok(Self(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lays_out_both_kinds_of_host() {
        let public: Host = "https://GitHub.com/".parse().unwrap();
        assert_eq!(public.api("/app"), "https://api.github.com/app");
        assert_eq!(public.graphql(), "https://api.github.com/graphql");
        let enterprise: Host = "https://git.example.com:8443".parse().unwrap();
        assert_eq!(
            enterprise.api("/app"),
            "https://git.example.com:8443/api/v3/app"
        );
        assert_eq!(
            enterprise.graphql(),
            "https://git.example.com:8443/api/graphql"
        );
    }

    #[test]
    fn allows_plain_http_only_on_loopback() {
        assert!("http://127.0.0.1:8080".parse::<Host>().is_ok());
        for refused in [
            "http://git.example.com",
            "https://git.example.com/api/v3",
            "https://api.github.com",
            "github.com",
        ] {
            assert!(refused.parse::<Host>().is_err(), "{refused}");
        }
    }
}
