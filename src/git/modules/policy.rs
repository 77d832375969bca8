//! Which hosts may be contacted, and with which token.

use url::{Host, Url};

use super::source::{Package, RegistryAddress};

/// A source with no host means the first of them that is allowed.
pub const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

pub enum Access {
    Anonymous,
    /// It is sent to the URL that was asked about, and nowhere else.
    Token(String),
}

pub struct Policy {
    /// Owns what its tokens fetch, in the cache.
    pub installation: i64,
    /// Each is `host` or `host:port`.
    pub hosts: Vec<String>,
    /// Asked about every URL on those hosts, before the network or the cache is read.
    pub access: Box<dyn Fn(&Url) -> Access + Send + Sync>,
}

impl Policy {
    pub(super) fn without_tokens(&self) -> Self {
        Self {
            installation: self.installation,
            hosts: self.hosts.clone(),
            access: Box::new(|_| Access::Anonymous),
        }
    }

    /// Whether a token could open the package. A registry may point to any allowed host.
    pub(super) fn has_token_for(&self, package: &Package) -> bool {
        let has_token = |url: &Url| matches!(self.token_for(url), Ok(Some(_)));
        match package {
            Package::Git { url, .. } => self.over_http(url).is_ok_and(|url| has_token(&url)),
            Package::Archive(url) => has_token(url),
            Package::Registry(address) => {
                root_of(self.registry_of(address)).is_ok_and(|url| self.allows(&authority(&url)))
                    && self.allowed().any(|url| has_token(&url))
            }
        }
    }

    pub(super) fn registry_of<'a>(&self, address: &'a RegistryAddress) -> &'a str {
        let public = PUBLIC_REGISTRIES.into_iter().find(|host| self.allows(host));
        address
            .host
            .as_deref()
            .or(public)
            .unwrap_or(PUBLIC_REGISTRIES[0])
    }

    fn allows(&self, authority: &str) -> bool {
        self.allowed().any(|url| self::authority(&url) == authority)
    }

    /// Fails unless the URL may be contacted.
    pub(super) fn token_for(&self, url: &Url) -> Result<Option<String>, String> {
        let authority = authority(url);
        if !self.allows(&authority) {
            return Err(format!("{authority} is not an allowed host for modules"));
        }
        if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(url)) {
            return Err(format!(
                "modules are fetched from {authority} only over HTTPS"
            ));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("credentials in a URL are not used".into());
        }
        match (self.access)(url) {
            Access::Anonymous => Ok(None),
            Access::Token(token) => Ok(Some(token)),
        }
    }

    /// We hold no SSH key, but a host serves the same repository under the same path over HTTPS.
    pub(super) fn over_http(&self, url: &Url) -> Result<Url, String> {
        if url.scheme() != "ssh" {
            return Ok(url.clone());
        }
        let own = root_of(url.host_str().unwrap_or_default())?;
        let mut web = self
            .allowed()
            .find(|allowed| allowed.host() == own.host())
            .unwrap_or(own);
        web.set_path(url.path());
        Ok(web)
    }

    fn allowed(&self) -> impl Iterator<Item = Url> {
        self.hosts.iter().filter_map(|host| {
            root_of(host.trim().rsplit("://").next()?.trim_end_matches('/')).ok()
        })
    }
}

/// GitHub's own host, and those from which it serves archives and the files of releases.
pub fn github_hosts(authority: &str) -> Vec<String> {
    let mut hosts = vec![authority.to_owned()];
    // An Enterprise Server may have this subdomain too, unless it is known only by its address.
    if root_of(authority).is_ok_and(|url| url.domain().is_some() && !is_loopback(&url)) {
        hosts.push(format!("codeload.{authority}"));
    }
    if authority == "github.com" || authority.ends_with(".ghe.com") {
        hosts.push(format!("api.{authority}"));
    }
    if authority == "github.com" {
        hosts.push("objects.githubusercontent.com".to_owned());
        hosts.push("release-assets.githubusercontent.com".to_owned());
    }
    hosts
}

/// The environment variable in which Terraform looks for a host's token.
pub fn token_variable(authority: &str) -> String {
    let host = authority.replace('-', "__").replace(['.', ':'], "_");
    format!("TF_TOKEN_{host}")
}

/// `host`, or `host:port` if the port is not its scheme's own.
pub fn authority(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}

/// HTTPS, but for loopback, which has no certificate.
pub(super) fn root_of(authority: &str) -> Result<Url, String> {
    let with = |scheme| {
        Url::parse(&format!("{scheme}://{authority}/"))
            .map_err(|_| "its host is not valid".to_owned())
    };
    with("https").and_then(|url| {
        if is_loopback(&url) {
            with("http")
        } else {
            Ok(url)
        }
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
