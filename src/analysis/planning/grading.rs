//! What the settings make of a sighting.

use crate::finding::Severity;
use crate::rules::planned::{Loss, Sighting};
use crate::settings::{Settings, Subject};

/// `None` if its rule is off for it. A renamed module loses objects of many types, and the gravest
/// that any of them is given holds.
pub fn severity_of(sighting: &Sighting, settings: &Settings) -> Option<Severity> {
    let draft = &sighting.draft;
    let about = |addresses: &[String]| {
        let subject = Subject::new(&draft.place.file.path, addresses);
        settings.severity(sighting.rule.id, subject, draft.severity)
    };
    if sighting.losses.is_empty() {
        return about(&draft.addresses);
    }
    let of_loss = |loss: &Loss| about(&[loss.address.without_keys().to_string()]);
    sighting.losses.iter().filter_map(of_loss).max()
}
