//! A module's `source`, when it is no local path. No error quotes it, since it may hold a secret.

use std::fmt;

use url::Url;

/// Their `HOST/OWNER/NAME` means a git repository, and not a registry's module.
const GIT_HOSTS: [&str; 2] = ["github.com", "bitbucket.org"];
const UNSUPPORTED: &str = "only registry, git, .tar.gz and .zip sources are fetched";

#[derive(Debug, PartialEq)]
pub struct Source {
    pub package: Package,
    /// What follows `//`.
    pub folder: String,
}

#[derive(Debug, PartialEq)]
pub enum Package {
    Registry(RegistryAddress),
    /// The URL is `https`, `http` or `ssh`, and has no query.
    Git {
        url: Url,
        revision: Option<String>,
    },
    Archive(Url),
}

#[derive(Debug, PartialEq)]
pub struct RegistryAddress {
    pub host: Option<String>,
    /// `NAMESPACE/NAME/PROVIDER`.
    pub path: String,
}

impl fmt::Display for RegistryAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.host
            .iter()
            .try_for_each(|host| write!(formatter, "{host}/"))?;
        formatter.write_str(&self.path)
    }
}

impl Source {
    pub fn parse(source: &str) -> Result<Self, String> {
        let (address, query) = source.split_once('?').unwrap_or((source, ""));
        let (is_git, address) = address
            .strip_prefix("git::")
            .map_or((false, address), |address| (true, address));
        let after_scheme = address.find("://").map_or(0, |at| at + "://".len());
        let (address, folder) = match address[after_scheme..].split_once("//") {
            Some((_, folder)) => (
                &address[..address.len() - folder.len() - "//".len()],
                folder,
            ),
            None => (address, ""),
        };
        let mut folder = folder.to_owned();

        let parts: Vec<&str> = address.split('/').collect();
        let package = match parts[..] {
            _ if after_scheme > 0 && (is_git || address.starts_with("ssh://")) => {
                git(address, query)?
            }
            _ if after_scheme > 0 => archive(address, query)?,
            [host, owner, name, ref inner @ ..] if GIT_HOSTS.contains(&host) => {
                folder = [inner, &[&folder]].concat().join("/");
                git(
                    &format!(
                        "https://{host}/{owner}/{}.git",
                        name.trim_end_matches(".git")
                    ),
                    query,
                )?
            }
            [first, ..] if first.contains('@') && first.contains(':') => {
                let (host, path) = address.split_once(':').ok_or(UNSUPPORTED)?;
                git(
                    &format!("ssh://{host}/{}", path.trim_start_matches('/')),
                    query,
                )?
            }
            _ if is_git || !query.is_empty() => return Err(UNSUPPORTED.into()),
            [_, _, _] => registry(None, &parts)?,
            [host, _, _, _] => registry(Some(host), &parts[1..])?,
            _ => return Err(UNSUPPORTED.into()),
        };
        Ok(Self {
            package,
            folder: folder.trim_matches('/').to_owned(),
        })
    }
}

fn registry(host: Option<&str>, path: &[&str]) -> Result<Package, String> {
    let is_made_of = |text: &str, marks: &str| {
        !text.is_empty()
            && text
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || marks.contains(character))
    };
    let is_host =
        |host: &str| is_made_of(host, ".-:") && host.contains(['.', ':']) && !host.contains("::");
    if !host.is_none_or(is_host) || !path.iter().all(|part| is_made_of(part, "-_")) {
        return Err(UNSUPPORTED.into());
    }
    Ok(Package::Registry(RegistryAddress {
        host: host.map(str::to_lowercase),
        path: path.join("/"),
    }))
}

fn git(address: &str, query: &str) -> Result<Package, String> {
    let mut url = url_of(address, &["https", "http", "ssh"])?;
    // Such as `ORGANISATION@`, or a password, which it is not for us to try.
    url.set_username("")
        .and(url.set_password(None))
        .map_err(|()| UNSUPPORTED)?;
    let revision = url::form_urlencoded::parse(query.as_bytes())
        .find(|(key, value)| key == "ref" && !value.is_empty());
    let revision = revision.map(|(_, value)| value.replace(' ', "+"));
    let is_name = |name: &str| {
        !name.starts_with('-') && !name.contains(|c: char| c.is_control() || "~^:?*[\\".contains(c))
    };
    if !revision.as_deref().is_none_or(is_name) {
        return Err("its ref is not a valid name".into());
    }
    Ok(Package::Git { url, revision })
}

fn archive(address: &str, query: &str) -> Result<Package, String> {
    let mut url = url_of(address, &["https", "http"])?;
    // `archive` speaks to Terraform. The rest may be signed, so it stays as it is written.
    let rest: Vec<&str> = query
        .split('&')
        .filter(|pair| !pair.starts_with("archive="))
        .collect();
    if url.path().ends_with(".git") {
        return Err(UNSUPPORTED.into());
    }
    url.set_query(
        Some(rest.join("&"))
            .filter(|query| !query.is_empty())
            .as_deref(),
    );
    Ok(Package::Archive(url))
}

fn url_of(address: &str, schemes: &[&str]) -> Result<Url, String> {
    let url = Url::parse(address)
        .ok()
        .filter(|url| url.has_host() && url.fragment().is_none());
    url.filter(|url| schemes.contains(&url.scheme()))
        .ok_or_else(|| UNSUPPORTED.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(source: &str) -> Option<String> {
        let Source { package, folder } = Source::parse(source).ok()?;
        Some(match package {
            Package::Registry(address) => format!("registry {address} /{folder}"),
            Package::Git { url, revision } => format!(
                "git {url} {} /{folder}",
                revision.as_deref().unwrap_or("HEAD")
            ),
            Package::Archive(url) => format!("archive {url} /{folder}"),
        })
    }

    #[test]
    fn reads_the_forms_that_terraform_does() {
        let cases = [
            ("acme/vpc/aws", "registry acme/vpc/aws /"),
            (
                "Reg.example:8443/acme/vpc/aws//modules/a",
                "registry reg.example:8443/acme/vpc/aws /modules/a",
            ),
            (
                "github.com/acme/vpc",
                "git https://github.com/acme/vpc.git HEAD /",
            ),
            (
                "github.com/acme/vpc/modules/a?ref=v1",
                "git https://github.com/acme/vpc.git v1 /modules/a",
            ),
            (
                "git::github.com/acme/vpc.git//a/?ref=v1+b",
                "git https://github.com/acme/vpc.git v1+b /a",
            ),
            (
                "git::https://u:p@git.example/vpc.git//a?depth=1&ref=tags/1.0",
                "git https://git.example/vpc.git tags/1.0 /a",
            ),
            (
                "git@github.com:acme/vpc.git//a?ref=a%2Fb",
                "git ssh://github.com/acme/vpc.git a/b /a",
            ),
            (
                "git::ssh://git@git.example:22/acme/vpc",
                "git ssh://git.example:22/acme/vpc HEAD /",
            ),
            (
                "https://a.example/v1//*?archive=tar.gz&sig=a%2Fb",
                "archive https://a.example/v1?sig=a%2Fb /*",
            ),
        ];
        for (source, expected) in cases {
            assert_eq!(read(source).as_deref(), Some(expected));
        }
    }

    #[test]
    fn refuses_the_rest() {
        let sources = [
            "",
            "/etc/modules/a",
            "a/../b",
            "modules/a/b/c",
            "git::file:///etc",
            "git::ext::sh -c x",
            "git::../local",
            "git::https://git.example/a?ref=--upload-pack=x",
            "s3::https://s3.example/a.tar.gz",
            "hg::https://hg.example/a",
            "https://a.example/a.git",
        ];
        for source in sources {
            assert_eq!(read(source), None, "{source}");
        }
    }
}
