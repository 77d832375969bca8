//! `--fetch-modules`: the hosts, tokens and cache of someone at a terminal or in CI.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use url::Url;

use crate::git::modules::{
    Access, Fetcher, PUBLIC_REGISTRIES, Policy, authority, github_hosts, token_variable,
};
use crate::git::{FetchCache, Limits};

const GITHUB: &str = "github.com";

#[derive(clap::Args)]
#[command(next_help_heading = "Remote modules")]
pub struct ModuleArgs {
    /// Fetch registry and git modules. Without this, no network is used
    #[arg(long)]
    fetch_modules: bool,

    /// Hosts to allow, beside GitHub and the public registries
    #[arg(
        long,
        value_name = "HOST",
        value_delimiter = ',',
        env = "FIRSTAPPLY_MODULE_HOSTS"
    )]
    module_hosts: Vec<String>,

    /// Where fetched modules are kept [default: ~/.cache/firstapply]
    #[arg(long, value_name = "DIR", env = "FIRSTAPPLY_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
}

impl ModuleArgs {
    pub fn fetcher(&self) -> Result<Option<Fetcher>> {
        if !self.fetch_modules {
            return Ok(None);
        }
        let caches = variable("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = self
            .cache_dir
            .clone()
            .or(caches.map(|caches| caches.join("firstapply")));
        let folder =
            folder.context("there is no home folder to keep modules in: give --cache-dir")?;
        let cache = FetchCache::open(&folder, Limits::default())
            .with_context(|| format!("cannot keep modules in {}", folder.display()))?;

        let github = match variable("GITHUB_URL").or_else(|| variable("GITHUB_SERVER_URL")) {
            Some(url) => authority(
                &Url::parse(&url).with_context(|| format!("GitHub's URL `{url}` is not valid"))?,
            ),
            None => GITHUB.to_owned(),
        };
        let mut hosts = PUBLIC_REGISTRIES.map(str::to_owned).to_vec();
        hosts.extend([GITHUB, &github].into_iter().flat_map(github_hosts));
        hosts.extend(self.module_hosts.iter().cloned());
        let access = Box::new(move |url: &Url| {
            token(&authority(url), &github).map_or(Access::Anonymous, Access::Token)
        });
        Ok(Some(Fetcher::new(
            &cache,
            Policy {
                installation: 0,
                hosts,
                access,
            },
        )))
    }
}

/// From the variables that Terraform and GitHub's own tools read.
fn token(host: &str, github: &str) -> Option<String> {
    let githubs: &[&str] = if host == github {
        &["GH_TOKEN", "GITHUB_TOKEN"]
    } else {
        &[]
    };
    variable(&token_variable(host)).or_else(|| githubs.iter().find_map(|name| variable(name)))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
