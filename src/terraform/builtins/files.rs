//! The functions on paths and files.

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};
use sha2::Digest;

use super::call::{Call, Fallible, INVALID_ARGUMENT, unsure_text};
use super::encodings::{as_base64, as_hex};
use super::host::Host;
use crate::terraform::recent::Recent;
use crate::terraform::tree::{Presence, file_name, join};
use crate::terraform::values::{CHECKOUT, Failure, FailureKind, Marks, Outcome, Ty, Val};

/// A file's path in the tree, its content, and the marks of whatever comes from it.
type Read<T> = Fallible<Option<(String, T, Marks)>>;

/// None if the file may be there when Terraform runs, though we cannot read it.
fn read_bytes(host: &Host, path: &Val) -> Read<Vec<u8>> {
    let Some(spelled) = path.as_str() else {
        return Ok(None);
    };
    let shown = || Val::string(&cleaned(spelled)).marked(path.marks).shown();
    let (kind, detail) = match host.files.read(spelled) {
        Ok(read) => {
            host.budget.spend_on_bytes(read.1.len());
            return Ok(Some(read));
        }
        Err(Presence::File | Presence::Unsure) => return Ok(None),
        Err(Presence::Folder) => (
            FailureKind::BadArgument,
            format!("`{}` is a folder", shown()),
        ),
        Err(Presence::Absent) => {
            let path = spelled.to_owned();
            (
                FailureKind::MissingFile { path },
                format!("there is no file `{}`", shown()),
            )
        }
    };
    Err(Failure::new(kind, INVALID_ARGUMENT, detail))
}

/// None if the file may be there when Terraform runs, though we cannot read it.
pub fn read_text(host: &Host, path: &Val) -> Read<String> {
    let Some((found, bytes, marks)) = read_bytes(host, path)? else {
        return Ok(None);
    };
    let text = String::from_utf8(bytes).map_err(|_| {
        let detail = format!("`{}` is not saved as UTF-8", path.shown());
        Failure::new(FailureKind::InvalidText, INVALID_ARGUMENT, detail)
    })?;
    Ok(Some((found, text, marks)))
}

fn from_bytes(call: &Call, make: impl Fn(&[u8]) -> Val) -> Outcome {
    let read = read_bytes(call.host, &call.arguments[0])?;
    Ok(read.map_or_else(unsure_text, |(_, bytes, marks)| make(&bytes).marked(marks)))
}

pub fn text(call: &Call) -> Outcome {
    let read = read_text(call.host, &call.arguments[0])?;
    Ok(read.map_or_else(unsure_text, |(_, text, marks)| {
        Val::string(&text).marked(marks)
    }))
}

pub fn base64(call: &Call) -> Outcome {
    from_bytes(call, as_base64)
}

pub fn hex_digest<D: Digest>(call: &Call) -> Outcome {
    from_bytes(call, |bytes| as_hex(&D::digest(bytes)))
}

pub fn base64_digest<D: Digest>(call: &Call) -> Outcome {
    from_bytes(call, |bytes| as_base64(&D::digest(bytes)))
}

pub fn exists(call: &Call) -> Outcome {
    match call.host.files.presence(call.text(0)) {
        Presence::File => Ok(Val::bool(true)),
        Presence::Absent => Ok(Val::bool(false)),
        Presence::Unsure => Ok(Val::unsure_of(Ty::Bool)),
        Presence::Folder => Err(call.bad(0, "is a folder")),
    }
}

pub fn matching(call: &Call) -> Outcome {
    let unsure = Ok(Val::unsure_of(Ty::set(Ty::String)));
    let pattern = join("", call.text(1));
    // Only the folder before the first wildcard has to be listed.
    let plain_end = pattern
        .find(['*', '?', '[', '{', '\\'])
        .unwrap_or(pattern.len());
    let (within, rest) = pattern.split_at(pattern[..plain_end].rfind('/').map_or(0, |at| at + 1));
    let is_odd = call.text(0).contains(['*', '?', '[', '{'])
        || call.text(1).starts_with('/')
        || (within.starts_with("..") && !within.split('/').all(|part| matches!(part, ".." | "")))
        || rest
            .split('/')
            .any(|part| part.contains("**") && part != "**");
    let folder = cleaned(&format!("{}/{within}", cleaned(call.text(0))));
    let (Some(glob), false) = (compiled(rest), is_odd) else {
        return unsure;
    };
    let Some(files) = call.host.files.list(&folder) else {
        return unsure;
    };
    call.host.budget.spend(files.len() * 4 + 200);
    let found: Vec<Val> = (files.iter().filter(|file| glob.is_match(file)))
        .map(|file| Val::string(&format!("{within}{file}")))
        .collect();
    // Files that git ignores may match too, as when a build writes `*.zip`.
    let sample = format!("{folder}/{}", rest.replace('*', "x"));
    if call.host.files.presence(&sample) == Presence::Unsure {
        return unsure;
    }
    Ok(Val::set(Ty::String, found))
}

/// Compiling a pattern costs more than listing a folder, and each instance of a module asks again.
fn compiled(pattern: &str) -> Option<Arc<GlobSet>> {
    static COMPILED: Recent<Option<Arc<GlobSet>>> = Recent::new(|_| 4096);
    COMPILED.get(pattern, || {
        let mut builder = GlobBuilder::new(pattern);
        let glob = builder
            .literal_separator(true)
            .empty_alternates(true)
            .build();
        GlobSet::new([glob.ok()?]).ok().map(Arc::new)
    })
}

/// As Go's `path.Clean` gives it.
fn cleaned(path: &str) -> String {
    let mut path = join(path, "");
    while path == "/.." || path.starts_with("/../") {
        path = join("/", &path["/..".len()..]);
    }
    if path.is_empty() { ".".into() } else { path }
}

pub fn base_name(call: &Call) -> Outcome {
    let path = call.text(0);
    Ok(Val::string(match file_name(path.trim_end_matches('/')) {
        "" if path.is_empty() => ".",
        "" => "/",
        name => name,
    }))
}

pub fn folder_name(call: &Call) -> Outcome {
    let path = call.text(0);
    let folder = cleaned(&path[..path.rfind('/').map_or(0, |at| at + 1)]);
    if path.starts_with(CHECKOUT) && !folder.starts_with(CHECKOUT) {
        return Ok(unsure_text());
    }
    Ok(Val::string(&folder))
}

pub fn absolute(call: &Call) -> Outcome {
    let path = call.host.files.absolute(call.text(0));
    Ok(path.map_or_else(unsure_text, |path| Val::string(&path)))
}

pub fn expand_home(call: &Call) -> Outcome {
    if call.text(0).starts_with('~') {
        return Ok(unsure_text());
    }
    Ok(call.arguments[0].clone())
}
