//! Fixes as unified diffs.

use similar::TextDiff;

/// For reading: it has no lines of context but those that the edits hold.
pub fn of_fix(fix: &crate::finding::Fix) -> String {
    let mut patch = String::new();
    for edit in &fix.edits {
        let [old, new] = [&edit.old, &edit.new]
            .map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
        patch += &format!("@@ {}:{} @@\n", super::printable(&edit.file), edit.line);
        let diff = TextDiff::from_slices(&old, &new);
        patch.extend(
            diff.iter_all_changes()
                .map(|change| format!("{}{}\n", change.tag(), change.value())),
        );
    }
    patch
}

/// From the files of a tree to their new content.
#[cfg(feature = "server")]
pub fn of_files(
    before: &dyn crate::terraform::tree::FileTree,
    after: &std::collections::BTreeMap<String, Vec<u8>>,
) -> String {
    let patches = after
        .iter()
        .flat_map(|(path, new)| of_file(path, &before.read(path).unwrap_or_default(), new));
    String::from_utf8_lossy(&patches.collect::<Vec<u8>>()).into_owned()
}

/// For `git apply`. It keeps every byte, since Terraform allows any in a comment.
pub fn of_file(path: &str, old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new] =
        [old, new].map(|bytes| bytes.iter().copied().map(char::from).collect::<String>());
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure()
        .newline_terminated(true)
        .diff_slices(&old, &new);
    let header = format!("--- {}\n+++ {}\n", name("a", path), name("b", path));
    header
        .bytes()
        .chain(
            diff.unified_diff()
                .to_string()
                .chars()
                .map(|byte| byte as u8),
        )
        .collect()
}

/// Quotes as git does where a name would not survive on its line.
fn name(side: &str, path: &str) -> String {
    if !path.contains(|character: char| character.is_control() || "\"\\".contains(character)) {
        return format!("{side}/{path}");
    }
    let escaped = path.bytes().map(|byte| match byte {
        b'"' | b'\\' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    });
    format!("\"{side}/{}\"", escaped.collect::<String>())
}
