//! Modules in `.tar.gz` and `.zip` archives, which is how private registries serve them. They are
//! unpacked in memory.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::GzDecoder;
use url::Url;
use zip::ZipArchive;

use super::http::Http;
use crate::git::{Error, Result};
use crate::terraform::tree::{FileTree, MAX_FILE_BYTES, Overlay, is_terraform_file, join};

const MAX_UNPACKED_BYTES: u64 = 256 << 20;
/// For the Terraform files of all the archives of one review.
const MAX_HELD_BYTES: u64 = 64 << 20;
/// A zip's whole index is held in memory, at several times its size.
const MAX_ZIP_ENTRIES: usize = 100_000;
const ZIP_START: &[u8] = b"PK";
const ZIP_INDEX_ENTRY: &[u8] = b"PK\x01\x02";

/// The content tells the format, since a registry's signed URL need not.
pub(super) fn download(
    http: &Http,
    url: &Url,
    held: &AtomicU64,
) -> std::result::Result<Arc<dyn FileTree>, String> {
    let packed = http.body(http.get(url)?)?;
    let mut unpacked = Unpacked {
        files: BTreeMap::new(),
        held,
    };
    let outcome = if packed.starts_with(ZIP_START) {
        unpacked.read_zip(&packed)
    } else {
        unpacked.read_tar(&packed)
    };
    match outcome {
        Ok(()) => Ok(Arc::new(Overlay {
            under: None,
            files: unpacked.files,
        })),
        Err(error @ Error::TooLarge(_)) => Err(error.to_string()),
        Err(_) => Err("it is not a whole .tar.gz or .zip archive".into()),
    }
}

/// The Terraform files of one archive.
struct Unpacked<'a> {
    files: BTreeMap<String, Vec<u8>>,
    held: &'a AtomicU64,
}

impl Unpacked<'_> {
    fn read_tar(&mut self, packed: &[u8]) -> Result<()> {
        let mut tar = tar::Archive::new(GzDecoder::new(packed).take(MAX_UNPACKED_BYTES));
        let outcome = self.read_tar_entries(&mut tar);
        if tar.into_inner().limit() == 0 {
            return Err(Error::too_large("the unpacked archive", MAX_UNPACKED_BYTES));
        }
        outcome
    }

    fn read_tar_entries(&mut self, tar: &mut tar::Archive<impl Read>) -> Result<()> {
        for entry in tar.entries()? {
            let entry = entry?;
            if entry.header().entry_type().is_file() {
                let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                self.add(&name, entry)?;
            }
        }
        Ok(())
    }

    fn read_zip(&mut self, packed: &[u8]) -> Result<()> {
        if memchr::memmem::find_iter(packed, ZIP_INDEX_ENTRY).count() > MAX_ZIP_ENTRIES {
            return Err(Error::TooLarge(format!(
                "the archive is past the limit of {MAX_ZIP_ENTRIES} files"
            )));
        }
        let mut zip = ZipArchive::new(Cursor::new(packed)).map_err(io::Error::from)?;
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(io::Error::from)?;
            if entry.is_file() {
                // Some tools on Windows write their own separator.
                let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
                self.add(&name, entry)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &str, content: impl Read) -> Result<()> {
        let path = join("", name);
        if !is_terraform_file(&path) || path.starts_with("../") {
            return Ok(());
        }
        let mut file = Vec::new();
        content
            .take(MAX_FILE_BYTES as u64 + 1)
            .read_to_end(&mut file)?;
        let bytes = (file.len() + path.len()) as u64;
        if self.held.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_HELD_BYTES {
            return Err(Error::too_large("the code from archives", MAX_HELD_BYTES));
        }
        self.files.insert(path, file);
        Ok(())
    }
}
