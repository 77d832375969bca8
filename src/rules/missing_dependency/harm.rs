//! What comes of a block that names a resource and does not wait for it.

use super::faults::Fault;
use crate::catalog::checks::LinkCheck;
use crate::finding::Severity;
use crate::rules::{Context, Excuse, Moment, Need, Race};
use crate::terraform::unknowns::deferral;

pub struct Harm {
    pub severity: Severity,
    pub excuse: Option<Excuse>,
    need: Need,
}

impl Harm {
    /// The severity, once the excuse is counted.
    pub fn weight(&self) -> Severity {
        self.excuse.map_or(self.severity, |_| Severity::Note)
    }

    /// `None` if no apply can make it worth a comment.
    pub fn need_if_open(&self) -> Option<Need> {
        let is_open = self.excuse.is_none_or(Excuse::is_about_timing);
        is_open.then_some(self.need)
    }
}

pub fn of(cx: &Context, fault: &Fault) -> Harm {
    let (user, target) = (fault.site.node, fault.target.node);
    let is_managed = cx.declaration(user).is_managed();
    let race = match fault.check {
        LinkCheck::Refused { retry_seconds } => Race {
            retry_seconds,
            ..Race::default()
        },
        _ => Race::default(),
    };
    // A data source that waits for something new is read during the apply, and so races too.
    let is_race = is_managed
        || deferral::has_depends_on(cx.program, user)
        || (cx.terms).implies(cx.eval.exists(user), cx.first_plan.is_deferred(user));
    let excuse = if fault.check == LinkCheck::Unknown {
        Some(Excuse::NoEvidence)
    } else if is_race {
        cx.excuse_for_race(user, target, race)
    } else {
        None
    };
    let moment = if is_managed {
        Moment::Create(race)
    } else {
        Moment::Plan
    };
    Harm {
        severity: if is_race {
            Severity::Warning
        } else {
            Severity::Error
        },
        excuse,
        need: Need::to_exist(user, target, moment),
    }
}
