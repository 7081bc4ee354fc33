//! How far a view follows each input. A `lookup`, a `reach` or a `lifetime` decides that, with no
//! change to the SQL. So if it grows, the stored periods may have missed rows.

use std::collections::BTreeMap;

use jiff::civil::date;
use serde::{Deserialize, Serialize};

use crate::checked::{Checked, Hole, OnTrust, View};
use crate::time::{Grain, Moment, Ranges, Reach};

/// One for each place where the query reads a table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Followed {
    pub table: String,
    /// The input's time whose changes rewrite the period that holds 17 January 2024.
    pub sample: Ranges,
    /// A source's `late` and `early`, in microseconds.
    pub late: i64,
    pub early: i64,
    /// The length of each bound that it takes on trust. One may grow within a coarse input's period,
    /// where `sample` does not show it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stated: BTreeMap<String, i64>,
}

const LOOKUP: &str = "lookup";

fn stated(statement: &OnTrust) -> Vec<(String, i64)> {
    match statement {
        OnTrust::Lookup => vec![(LOOKUP.into(), 0)],
        OnTrust::Reach { before, after, .. } => {
            vec![("before".into(), before.longest()), ("after".into(), after.longest())]
        }
        OnTrust::Lifetime { column, length } => vec![(column.clone(), length.longest())],
    }
}

impl Followed {
    pub fn by(project: &Checked, view: &View) -> Vec<Followed> {
        let Some(grain) =
            view.increment().map(|it| it.key.grain).or(view.merge().map(|_| Grain::Day))
        else {
            return Vec::new();
        };
        let period = grain.period(Moment::from_civil(date(2024, 1, 17).at(12, 0, 0, 0)));
        let followed = view.query.holes.iter().map(|&Hole { input, ref dependence, .. }| {
            let promises = input.source().map(|source| &project[source].declared.promises);
            let [late, early] = [promises.and_then(|it| it.late), promises.and_then(|it| it.early)]
                .map(|promise| promise.unwrap_or_default().longest());
            Followed {
                table: project.table_of(input).to_string(),
                sample: Reach::new(dependence.follows.uses.clone()).backward(period),
                late,
                early,
                stated: dependence.on_trust.iter().flat_map(stated).collect(),
            }
        });
        followed.collect()
    }

    /// The source's promise that is looser than it was `before`, if one is.
    pub fn loosened_promise(&self, before: &Followed) -> Option<&'static str> {
        let loosened = [(self.late > before.late, "late"), (self.early > before.early, "early")];
        loosened.into_iter().find_map(|(is_looser, name)| is_looser.then_some(name))
    }

    /// How it differs from what was followed `before`, if periods written then may be out of date.
    /// A new `follow` is no such growth, since the next run rewrites them all.
    pub fn growth(&self, before: &Followed) -> Option<String> {
        let table = &self.table;
        let has_grown = !before.sample.covers(&self.sample);
        let was_lookup = before.sample.is_empty()
            || (before.stated.contains_key(LOOKUP) && !self.stated.contains_key(LOOKUP));
        let is_longer = |(what, length)| before.stated.get(what).is_some_and(|old| length > old);
        if self.sample.is_all() {
            None
        } else if has_grown && was_lookup {
            Some(format!("`{table}` is no longer a lookup"))
        } else {
            let is_wider = self.stated.iter().any(is_longer)
                || (has_grown && self.loosened_promise(before).is_none());
            is_wider.then(|| format!("each period now depends on more of `{table}`"))
        }
    }
}
