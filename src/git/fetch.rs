//! Fetches commits with no history and no content, and then only the files that a review reads.

use std::collections::HashMap;
use std::sync::Arc;

use super::blobs::{one_a_line, sizes};
use super::cache::Lease;
use super::listing::{Entry, Kind, Listing};
use super::staging::Staging;
use super::{Error, Remote, Result, require_object_id};
use crate::environments::is_script;
use crate::settings;
use crate::terraform::tree::{file_name, folder_of};

/// The files that come with a commit. Any other is fetched once it is read.
pub(super) const ENDINGS: [&str; 7] = [
    ".tf",
    ".tf.json",
    ".tofu",
    ".tofu.json",
    ".tfvars",
    ".tfvars.json",
    ".hcl",
];
/// So many files of its kind come with one that is read.
const MAX_KIN: usize = 512;
/// The server is told of so many cached commits, and leaves out the folders that they share with
/// the new ones.
const COMMITS_OFFERED: usize = 8;
/// A few nested trees can describe millions of files that take no room, and each costs memory.
const MAX_WANTED_FILES: usize = 200_000;
const SHORTEST_ID: usize = 6;
const NO_BLOBS: &str = "blob:none";

pub(super) fn is_wanted(entry: &Entry) -> bool {
    entry.kind == Kind::Link
        || entry.path == settings::FILE_NAME
        || ENDINGS.iter().any(|end| entry.path.ends_with(end))
}

/// A file and those that are likely to be read next: of the same kind, and near it. Roots that are
/// driven by data read hundreds, and each fetch takes a round trip.
pub(super) fn kin<'l>(listing: &'l Listing, file: &'l Entry) -> Vec<&'l str> {
    let name = file_name(&file.path);
    let ending = &name[name.rfind('.').unwrap_or(0)..];
    let entries = listing.entries();
    let under = |folder: &str| {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let rest = &entries[entries.partition_point(|entry| entry.path < prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(&prefix))]
    };
    let folder = folder_of(&file.path);
    let beside = under(folder).iter().filter(|entry| {
        entry.path >= file.path && entry.path.ends_with(ending) && folder_of(&entry.path) == folder
    });
    let namesakes = under(folder_of(folder))
        .iter()
        .filter(|entry| entry.path > file.path && file_name(&entry.path) == name);
    // Whoever reads one script reads them all, to learn what they give to Terraform.
    let all = if is_script(&file.path) { entries } else { &[] };
    let scripts = all
        .iter()
        .filter(|entry| entry.path > file.path && is_script(&entry.path));
    let kin = beside.chain(scripts).chain(namesakes).take(MAX_KIN);
    kin.map(|entry| entry.id.as_str()).collect()
}

/// Fetches those that the cache lacks, and returns their listings.
pub(super) fn commits(
    lease: &Lease,
    remote: &Remote,
    commits: &[&str],
) -> Result<HashMap<String, Arc<Listing>>> {
    commits
        .iter()
        .try_for_each(|commit| require_object_id(commit))?;
    let missing = distinct(
        commits
            .iter()
            .copied()
            .filter(|commit| !lease.holds(commit)),
    );
    if missing.is_empty() {
        return Ok(HashMap::new());
    }

    let offered = lease.newest_commits(COMMITS_OFFERED)?;
    let staging = Staging::new(lease, &offered)?;
    let tips = offered
        .iter()
        .map(|commit| format!("--negotiation-tip={commit}"));
    staging
        .fetch(remote, NO_BLOBS)
        .args(["--depth=1"])
        .args(tips)
        .input(one_a_line(&missing))
        .run()?;

    let mut listings = HashMap::new();
    for commit in &missing {
        let listing = Listing::read(staging.git(), commit)?;
        if wanted_ids(&listing).count() > MAX_WANTED_FILES {
            return Err(Error::TooLarge(format!(
                "the commit is past the limit of {MAX_WANTED_FILES} Terraform files and links"
            )));
        }
        listings.insert((*commit).to_owned(), Arc::new(listing));
    }
    let sizes = complete(
        &staging,
        remote,
        &distinct(listings.values().flat_map(|listing| wanted_ids(listing))),
    )?;
    let limit = lease.limits().checkout_bytes;
    if listings.values().any(|listing| {
        wanted_ids(listing)
            .filter_map(|id| sizes.get(id))
            .sum::<u64>()
            > limit
    }) {
        return Err(Error::too_large("the checkout", limit));
    }

    staging.publish()?;
    missing.iter().try_for_each(|commit| lease.record(commit))?;
    Ok(listings)
}

/// Fetches those that the cache lacks.
pub(super) fn blobs(lease: &Lease, remote: &Remote, ids: &[&str]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let staging = Staging::new(lease, &[""; 0])?;
    let limit = lease.limits().checkout_bytes;
    if complete(&staging, remote, ids)?.values().sum::<u64>() > limit {
        return Err(Error::too_large("the checkout", limit));
    }
    Ok(staging.publish()?)
}

/// The commit whose id starts so. A server takes only whole ids, so this may need the bare history.
pub(super) fn full_id(lease: &Lease, remote: &Remote, start: &str) -> Result<String> {
    let unknown = || {
        Error::NotFound(format!(
            "the repository has no tag, branch or commit {start}"
        ))
    };
    if start.len() < SHORTEST_ID || !start.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(unknown());
    }
    if let Some(cached) = lease
        .newest_commits(usize::MAX)?
        .into_iter()
        .find(|commit| commit.starts_with(start))
    {
        return Ok(cached);
    }
    // Git would take a cached commit for one with all its history, so it is shown none.
    let staging = Staging::empty(lease)?;
    staging
        .fetch(remote, "tree:0")
        .input("refs/heads/*:refs/heads/*\nrefs/tags/*:refs/tags/*\n")
        .run()?;
    staging
        .git()
        .args(["rev-parse", "--verify", &format!("{start}^{{commit}}")])
        .text()
        .map_err(|_| unknown())
}

/// Fetches the missing blobs in one batch, and returns the sizes of all.
fn complete<'a>(
    staging: &Staging,
    remote: &Remote,
    ids: &[&'a str],
) -> Result<HashMap<&'a str, u64>> {
    let measure = |ids: &[&'a str]| -> Result<HashMap<&'a str, u64>> {
        Ok(ids
            .iter()
            .zip(sizes(staging.git(), ids)?)
            .filter_map(|(id, size)| Some((*id, size?)))
            .collect())
    };
    let mut known = measure(ids)?;
    let missing = distinct(ids.iter().copied().filter(|id| !known.contains_key(id)));
    if !missing.is_empty() {
        // Told of a commit that we have, the server would take it that we have its blobs.
        staging
            .fetch(remote, NO_BLOBS)
            .config("fetch.negotiationAlgorithm", "noop")
            .input(one_a_line(&missing))
            .run()?;
        known.extend(measure(&missing)?);
    }
    Ok(known)
}

fn wanted_ids(listing: &Listing) -> impl Iterator<Item = &str> {
    listing
        .entries()
        .iter()
        .filter(|entry| is_wanted(entry))
        .map(|entry| entry.id.as_str())
}

fn distinct<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut ids: Vec<&str> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
