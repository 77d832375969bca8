//! The files of a bare repository that we make ourselves.

use std::fs;
use std::io;
use std::path::Path;

pub(super) const PACKS: &str = "objects/pack";
const HEAD: &str = "ref: refs/heads/none\n";

/// Makes or mends the least that git takes for a bare repository: no configuration, and no hooks.
pub(super) fn lay_out(folder: &Path) -> io::Result<()> {
    for part in [PACKS, "objects/info", "refs"] {
        fs::create_dir_all(folder.join(part))?;
    }
    // A git that runs meanwhile must not see a sound `HEAD` emptied.
    let head = folder.join("HEAD");
    if !fs::read(&head).is_ok_and(|found| found == HEAD.as_bytes()) {
        fs::write(head, HEAD)?;
    }
    Ok(())
}
