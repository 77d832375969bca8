//! Modules in `.tar.gz` archives, which is how private registries serve them. They are unpacked in memory.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::GzDecoder;
use url::Url;

use super::http::Http;
use crate::git::Error;
use crate::terraform::tree::{FileTree, MAX_FILE_BYTES, Overlay, is_terraform_file, join};

const MAX_UNPACKED_BYTES: u64 = 256 << 20;
/// For the Terraform files of all the archives of one review.
const MAX_HELD_BYTES: u64 = 64 << 20;

pub(super) fn download(
    http: &Http,
    url: &Url,
    held: &AtomicU64,
) -> Result<Arc<dyn FileTree>, String> {
    let packed = http.body(http.get(url)?)?;
    let mut tar = tar::Archive::new(GzDecoder::new(&packed[..]).take(MAX_UNPACKED_BYTES));
    let files = terraform_files(&mut tar, held);
    if tar.into_inner().limit() == 0 {
        return Err(Error::too_large("the unpacked archive", MAX_UNPACKED_BYTES).to_string());
    }
    match files {
        Ok(files) => Ok(Arc::new(Overlay { under: None, files })),
        Err(error @ Error::TooLarge(_)) => Err(error.to_string()),
        Err(_) => Err("it is not a whole .tar.gz archive".into()),
    }
}

fn terraform_files(
    tar: &mut tar::Archive<impl Read>,
    held: &AtomicU64,
) -> Result<BTreeMap<String, Vec<u8>>, Error> {
    let mut files = BTreeMap::new();
    for entry in tar.entries()? {
        let entry = entry?;
        let path = join("", &String::from_utf8_lossy(&entry.path_bytes()));
        if entry.header().entry_type().is_file()
            && is_terraform_file(&path)
            && !path.starts_with("../")
        {
            let mut content = Vec::new();
            let bytes = io::copy(&mut entry.take(MAX_FILE_BYTES as u64 + 1), &mut content)?
                + path.len() as u64;
            if held.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_HELD_BYTES {
                return Err(Error::too_large("the code from archives", MAX_HELD_BYTES));
            }
            files.insert(path, content);
        }
    }
    Ok(files)
}
