//! Terraform's module registry protocol.

use serde::Deserialize;
use url::Url;

use super::http::{Http, header};
use super::policy::root_of;
use crate::terraform::version;

#[derive(Deserialize)]
struct Services {
    #[serde(rename = "modules.v1")]
    modules: String,
}

#[derive(Deserialize)]
struct Listing {
    modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Module {
    versions: Vec<Release>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    location: String,
}

/// The URL under which a host serves modules.
pub(super) fn discover(http: &Http, host: &str) -> Result<Url, String> {
    let response = http.get(&joined(&root_of(host)?, ".well-known/terraform.json")?)?;
    let document = response.url().clone();
    joined(
        &document,
        &format!(
            "{}/",
            http.json::<Services>(response)?
                .modules
                .trim_end_matches('/')
        ),
    )
}

/// The newest version that meets the constraint, and its source.
pub(super) fn locate(
    http: &Http,
    base: &Url,
    module: &str,
    constraint: Option<&str>,
) -> Result<(String, String), String> {
    let listing: Listing = http.json(http.get(&joined(base, &format!("{module}/versions"))?)?)?;
    let releases = listing
        .modules
        .iter()
        .take(1)
        .flat_map(|module| &module.versions);
    let version = version::newest(
        releases.map(|release| release.version.as_str()),
        constraint.unwrap_or_default(),
    )?;

    let response = http.get(&joined(base, &format!("{module}/{version}/download"))?)?;
    let answered_at = response.url().clone();
    // Terraform's registry answers in a header, and OpenTofu's in the body.
    let mut location = match header(&response, "x-terraform-get") {
        Some(location) => location.to_owned(),
        None => http.json::<Download>(response)?.location,
    };
    if ["/", "./", "../"]
        .iter()
        .any(|start| location.starts_with(start))
    {
        location = joined(&answered_at, &location)?.into();
    }
    Ok((version.to_owned(), location))
}

fn joined(base: &Url, reference: &str) -> Result<Url, String> {
    base.join(reference)
        .map_err(|_| "the registry names a URL that is not valid".into())
}
