//! Where GitHub is.

use std::str::FromStr;

use url::Url;

/// github.com, an enterprise at `NAME.ghe.com`, or a server laid out as Enterprise Server.
#[derive(Clone, Debug)]
pub struct Host(Url);

impl Host {
    /// Whether GitHub runs it. Its API then has a host of its own.
    pub fn is_cloud(&self) -> bool {
        self.authority() == "github.com" || self.authority().ends_with(".ghe.com")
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
            if self.is_cloud() { "" } else { "/api/v3" }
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
            if self.is_cloud() { "" } else { "/api" }
        )
    }

    pub(super) fn api_origin(&self) -> String {
        if self.is_cloud() {
            format!("https://api.{}", self.authority())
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
        let is_api = url.authority().strip_prefix("api.");
        let is_api = is_api.is_some_and(|rest| rest == "github.com" || rest.ends_with(".ghe.com"));
        anyhow::ensure!(
            url.path() == "/" && !url.authority().contains('@') && !is_api,
            "it must be the address of GitHub's pages with no path, such as https://github.com"
        );
        Ok(Self(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lays_out_each_kind_of_host() {
        let public: Host = "https://GitHub.com/".parse().unwrap();
        assert_eq!(public.api("/app"), "https://api.github.com/app");
        assert_eq!(public.graphql(), "https://api.github.com/graphql");
        let resident: Host = "https://octocorp.ghe.com".parse().unwrap();
        assert_eq!(resident.api("/app"), "https://api.octocorp.ghe.com/app");
        assert_eq!(resident.graphql(), "https://api.octocorp.ghe.com/graphql");
        assert_eq!(resident.web("/a/b.git"), "https://octocorp.ghe.com/a/b.git");
        assert!(!"https://notghe.com".parse::<Host>().unwrap().is_cloud());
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
            "https://api.octocorp.ghe.com",
            "github.com",
        ] {
            assert!(refused.parse::<Host>().is_err(), "{refused}");
        }
    }
}
