//! Keeps what goes wrong within one root from stopping the others.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use crate::finding::{SkipKind, Skipped};
use crate::terraform::budget::{OUT_OF_TIME, PastLimit};
use crate::terraform::loader::Unreadable;
use crate::terraform::tree::shown_folder;

/// Chains of locals and nested expressions recurse. A stack takes memory only as far as it is used.
pub fn on_large_stacks<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new()
            .stack_size(256 << 20)
            .build()
            .expect("threads can be started")
    });
    POOL.install(work)
}

/// Turns a limit or a panic within one root into a reason to skip it.
pub fn contained<T>(
    folder: &str,
    work: impl FnOnce() -> Result<T, Vec<Skipped>>,
) -> Result<T, Vec<Skipped>> {
    let panic = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => return result,
        Err(panic) => panic,
    };
    let reason = if let Some(PastLimit(limit)) = panic.downcast_ref() {
        limit.clone()
    } else {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        format!(
            "the analyser failed on it: {}",
            text.unwrap_or("no reason given")
        )
    };
    Err(vec![unreadable(folder, None, reason)])
}

pub fn unreadable(path: &str, line: Option<u32>, reason: String) -> Skipped {
    let file = shown_folder(path);
    Skipped {
        file: file.to_owned(),
        line,
        reason,
        kind: SkipKind::Unreadable,
    }
}

pub fn skipped_file(file: &Unreadable) -> Skipped {
    unreadable(&file.path, file.error.line, file.error.reason.clone())
}

/// The same, where it costs only some values. Lack of time costs all that was still to do.
pub fn as_unknown_values(mut skipped: Skipped) -> Skipped {
    if skipped.reason != OUT_OF_TIME {
        skipped.kind = SkipKind::UnknownValues;
    }
    skipped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_skips_only_its_module() {
        let skipped = contained::<()>("prod", || panic!("out of range")).unwrap_err();
        assert_eq!(
            (&*skipped[0].file, &*skipped[0].reason),
            ("prod", "the analyser failed on it: out of range")
        );
    }
}
