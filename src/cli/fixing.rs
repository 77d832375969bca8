//! `--fix` and `--diff`, for `check` and `review`.

use std::env;
use std::fs::{self, File};

use anyhow::{Context, Result};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::output;
use super::paths::Viewpoint;
use crate::analysis::Fixed;
use crate::report::{counted, patch, printable, text};

/// A hook may name hundreds of files, which nobody wants to see again.
const MAX_COMMAND_BYTES: usize = 300;

#[derive(clap::Args)]
pub struct FixArgs {
    /// Apply every proved fix to the files on disk, and report what is left
    #[arg(long)]
    pub fix: bool,

    /// Print the fixes as a patch, and change nothing
    #[arg(long, conflicts_with_all = ["fix", "format"])]
    pub diff: bool,
}

impl FixArgs {
    pub fn are_asked_for(&self) -> bool {
        self.fix || self.diff
    }

    /// Writes the fixes to the files on disk, or prints them as a patch for those files.
    pub fn deliver(&self, fixed: &Fixed, view: &Viewpoint) -> Result<()> {
        // All files are checked before one is written, since a fix may span several.
        let mut files = Vec::new();
        for (path, content) in &fixed.files {
            let (absolute, shown) = (view.root.join(path), view.path(path));
            let refusal = |reason: &str| format!("nothing was fixed, since {shown} {reason}");
            let old = fs::read(&absolute).with_context(|| refusal("cannot be read"))?;
            let new = carried_over(&fixed.originals[path], content, &old).with_context(|| {
                refusal("has just been edited, or differs on disk from what git sees in it")
            })?;
            if self.fix {
                let opened = File::options().write(true).open(&absolute);
                opened.with_context(|| refusal("cannot be written"))?;
            }
            files.push((absolute, shown, old, new));
        }
        for (absolute, shown, old, new) in files {
            if self.diff {
                output::print(&patch::of_file(&shown, &old, &new))?;
            } else {
                fs::write(absolute, new).with_context(|| format!("cannot write {shown}"))?;
            }
        }
        if self.fix && !fixed.applied.is_empty() {
            list_applied(fixed, view);
        }
        Ok(())
    }

    /// The user's own command with `--fix` added, so that it fixes just what the report counts.
    pub fn command(&self) -> Option<String> {
        if self.fix {
            return None;
        }
        let given = env::args_os().skip(1);
        let mut words = Vec::from_iter(given.map(|word| word.to_string_lossy().into_owned()));
        let end_of_flags = words.iter().position(|word| word == "--");
        words.insert(end_of_flags.unwrap_or(words.len()), "--fix".to_owned());
        let words = Vec::from_iter(words.iter().map(|word| for_a_shell(word)));
        let command = format!("firstapply {}", words.join(" "));
        if command.len() > MAX_COMMAND_BYTES || printable(&command) != command {
            return Some("--fix".to_owned());
        }
        Some(command)
    }
}

/// For a commit that is not checked out.
pub fn print_patch(fixed: &Fixed, view: &Viewpoint) -> Result<()> {
    for (path, content) in &fixed.files {
        let old = &fixed.originals[path];
        output::print(&patch::of_file(&view.path(path), old, content))?;
    }
    Ok(())
}

fn list_applied(fixed: &Fixed, view: &Viewpoint) {
    for finding in &fixed.applied {
        let title = finding.fix.as_ref().map_or("", |fix| &fix.title);
        let line = format!(
            "{}:{}: {title} [{}]",
            view.path(&finding.place.file),
            finding.place.line,
            finding.rule
        );
        output::say(&format!("{}\n", printable(&line)));
    }
    let (findings, files) = (
        counted(fixed.applied.len(), "finding"),
        counted(fixed.files.len(), "file"),
    );
    output::say(&format!(
        "{0}Fixed {findings} in {files}.{0:#}\n\n",
        text::BOLD
    ));
}

/// Makes the edits from `analysed` to `fixed` in the file on disk, whose line ends git may have
/// converted. None if that file differs in any other way, since writing it would then lose work.
fn carried_over(analysed: &[u8], fixed: &[u8], on_disk: &[u8]) -> Option<Vec<u8>> {
    if analysed == on_disk {
        return Some(fixed.to_vec());
    }
    let [analysed, fixed, on_disk] = [analysed, fixed, on_disk].map(lines_of);
    let is_alike = |(one, other): (&&[u8], &&[u8])| with_crlf(one) == with_crlf(other);
    if analysed.len() != on_disk.len() || !analysed.iter().zip(&on_disk).all(is_alike) {
        return None;
    }
    let mut result = Vec::new();
    for step in capture_diff_slices(Algorithm::Myers, &analysed, &fixed) {
        if step.tag() == DiffTag::Equal {
            result.extend(on_disk[step.old_range()].concat());
        } else {
            result.extend(fixed[step.new_range()].iter().flat_map(|it| with_crlf(it)));
        }
    }
    Some(result)
}

fn lines_of(file: &[u8]) -> Vec<&[u8]> {
    file.split_inclusive(|byte| *byte == b'\n').collect()
}

fn with_crlf(line: &[u8]) -> Vec<u8> {
    match line.strip_suffix(b"\n") {
        Some(text) if !text.ends_with(b"\r") => [text, b"\r\n"].concat(),
        _ => line.to_vec(),
    }
}

/// Quotes a word only where it must be, so that `HEAD~1` and `--only=a,b` stay as they were typed.
fn for_a_shell(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./:,=@+~".contains(letter);
    if word.chars().all(is_plain) && !word.is_empty() && !word.starts_with(['~', '=']) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
