//! Fixes are tried together, and split only where that fails, so many findings cost few analyses.

use std::collections::VecDeque;

/// How a trial of some fixes comes out.
pub enum Verdict<T> {
    Passes,
    /// These are given up, and the others tried again. With none, the batch is halved.
    Culprits(Vec<T>),
    /// These are tried apart from the others.
    Suspects(Vec<T>),
}

impl<T> Verdict<T> {
    /// For a trial that cannot tell whom to blame.
    pub fn of(passes: bool) -> Self {
        if passes {
            Self::Passes
        } else {
            Self::Culprits(Vec::new())
        }
    }
}

/// Those that are to blame. The largest parts are tried first, so that a test which runs out of
/// trials, and then fails everything, has cleared as many as it could.
pub fn refused<T: Copy + PartialEq>(all: &[T], mut test: impl FnMut(&[T]) -> Verdict<T>) -> Vec<T> {
    let (mut pending, mut refused) = (VecDeque::from([all.to_vec()]), Vec::new());
    while let Some(mut part) = pending.pop_front() {
        if part.is_empty() {
            continue;
        }
        match test(&part) {
            Verdict::Passes => {}
            _ if part.len() == 1 => refused.extend(part),
            Verdict::Culprits(culprits) if !culprits.is_empty() => {
                part.retain(|it| !culprits.contains(it));
                refused.extend(culprits);
                pending.push_front(part);
            }
            Verdict::Suspects(suspects) if (1..part.len()).contains(&suspects.len()) => {
                part.retain(|it| !suspects.contains(it));
                pending.extend([part, suspects]);
            }
            _ => pending.extend(part.chunks(part.len().div_ceil(2)).map(<[T]>::to_vec)),
        }
    }
    refused
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is refused of 64 fixes, of which the first is harmful.
    fn refused_with(trials: usize, blame: fn(Vec<u8>) -> Verdict<u8>) -> Vec<u8> {
        let mut left = 0..trials;
        refused(&Vec::from_iter(0..64), |part| match left.next() {
            None => Verdict::of(false),
            Some(_) if part.contains(&0) => blame(vec![0]),
            Some(_) => Verdict::Passes,
        })
    }

    #[test]
    fn few_trials_clear_most() {
        let blind = |_| Verdict::of(false);
        assert_eq!(refused_with(13, blind), [0]);
        assert_eq!(refused_with(7, blind), Vec::from_iter(0..8));
    }

    #[test]
    fn evidence_saves_trials() {
        assert_eq!(refused_with(2, Verdict::Culprits), [0]);
        assert_eq!(refused_with(3, Verdict::Suspects), [0]);
    }
}
