//! The results of `func platform`.

use func_client::platform::{Action, Status, Step};
use serde::Serialize;

use crate::output::{Report, table, word};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Outcome {
    pub(super) context: Option<String>,
    pub(super) dry_run: bool,
    pub(super) steps: Vec<Step>,
}

impl Report for Outcome {
    fn human(&self) -> Vec<String> {
        let lines = |step: &Step| {
            let changes = step.changes.iter().filter(|_| self.dry_run);
            let changes = changes.map(|change| format!("  {:6} {}", word(&change.action), change.object));
            std::iter::once(summary(step, self.dry_run)).chain(changes).collect::<Vec<_>>()
        };
        self.steps.iter().flat_map(lines).collect()
    }
}

pub(super) fn summary(step: &Step, is_planned: bool) -> String {
    if step.is_idle() {
        return format!("{step} is {}", if step.to.is_some() { "in place" } else { "not installed" });
    }
    let (planned, done) = match (&step.from, &step.to) {
        (_, None) => ("Uninstall", "Uninstalled"),
        (Some(from), Some(to)) if from < to => ("Upgrade", "Upgraded"),
        (Some(from), Some(to)) if from > to => ("Downgrade", "Downgraded"),
        (Some(_), _) => ("Reapply", "Reapplied"),
        (None, _) => ("Install", "Installed"),
    };
    let tally = |(action, planned, done): (Action, &str, &str)| {
        let count = step.changes.iter().filter(|change| change.action == action).count();
        (count > 0).then(|| if is_planned { format!("{count} to {planned}") } else { format!("{count} {done}") })
    };
    let actions = [
        (Action::Create, "create", "created"),
        (Action::Update, "update", "updated"),
        (Action::Delete, "delete", "deleted"),
        (Action::Keep, "keep", "kept"),
    ];
    let tallies = actions.into_iter().filter_map(tally).collect::<Vec<_>>().join(", ");
    let tallies = if tallies.is_empty() { "no object differs" } else { &tallies };
    format!("{} {step}: {tallies}", if is_planned { planned } else { done })
}

impl Report for Vec<Status> {
    fn human(&self) -> Vec<String> {
        let cells = |status: &Status| {
            let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
            let detail = match (&status.goal, status.not_ready.join(", ")) {
                (Some(goal), _) => format!(" {goal}"),
                (None, names) if names.is_empty() => names,
                (None, names) => format!(": {names}"),
            };
            [
                status.component.into(),
                or_dash(status.version.as_ref().map(ToString::to_string)),
                or_dash(status.latest.as_ref().map(ToString::to_string)),
                or_dash(status.managed_by.as_ref().map(ToString::to_string)),
                word(&status.state) + &detail,
            ]
        };
        table(["COMPONENT", "VERSION", "LATEST", "MANAGED BY", "STATE"], self.iter().map(cells))
    }
}
