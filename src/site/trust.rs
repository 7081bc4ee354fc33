//! What a table's author has stated and no check can show, in plain words.

use itertools::Itertools;

use crate::checked::{Checked, Dependence, OnTrust};
use crate::diagnostic::catalog::analysis::{NOT_REPEATABLE, STALE_HISTORY};
use crate::lineage::Block;
use crate::model::DeclaredSource;

pub fn of(project: &Checked, block: Block) -> Vec<String> {
    match block {
        Block::Source(source) => of_source(&source.declared),
        Block::View(view) => {
            let is_partial = view.increment().is_some() || view.merge().is_some();
            let holes = view.query.holes.iter().filter(|_| is_partial);
            let inputs = holes.flat_map(|it| of_input(project.name_of(it.input), &it.dependence));
            let allowed = [
                (STALE_HISTORY, "Its author accepts that stored rows may differ from a rebuild."),
                (
                    NOT_REPEATABLE,
                    "Its author accepts that its query may answer differently each time.",
                ),
            ];
            let allowed = allowed.into_iter().filter(|(code, _)| view.allows(code));
            inputs.unique().chain(allowed.map(|(_, words)| words.to_owned())).collect()
        }
        Block::Export(_) => Vec::new(),
        Block::DataSet(dataset) => {
            let inputs = dataset.reads.iter();
            inputs.flat_map(|(input, it)| of_input(project.name_of(*input), it)).unique().collect()
        }
    }
}

fn of_input(input: &str, dependence: &Dependence) -> Vec<String> {
    let lookup = || {
        format!("`{input}` is a lookup: when it changes, rows already written stay as they are.")
    };
    let stated = dependence.on_trust.iter().map(|stated| match stated {
        OnTrust::Lookup => lookup(),
        OnTrust::Reach { before, after, place } => {
            let sides = [(before, "earlier"), (after, "later")].into_iter();
            let mut sides = sides.filter(|(by, _)| !by.is_zero());
            let bound =
                sides.by_ref().map(|(by, side)| format!("more than {by} {side}")).join(" or ");
            let bound = if bound.is_empty() { "of another time".into() } else { bound };
            format!("At `{place}`, no row depends on a row of `{input}` that is {bound}.")
        }
        OnTrust::Lifetime { column, length } => lifetime(column, length),
    });
    stated.chain(dependence.is_implied_lookup.then(lookup)).collect()
}

fn lifetime(column: &str, length: &crate::time::Duration) -> String {
    match length.is_zero() {
        true => format!("Rows with the same `{column}` have the same time."),
        false => format!("Rows with the same `{column}` lie at most {length} apart."),
    }
}

fn of_source(source: &DeclaredSource) -> Vec<String> {
    let (promises, mut sentences) = (&source.promises, Vec::new());
    if let Some(column) = &promises.tracks {
        let clock = &source.clock;
        sentences.push(format!("`{}` is never NULL, and its clock is {clock}.", column.value));
    }
    sentences.extend(promises.late.map(|late| match source.watch && source.folders.is_some() {
        true => format!("A row is filed at most {late} after its time."),
        false => format!("A row arrives at most {late} late."),
    }));
    let early = promises.early;
    sentences.extend(early.map(|it| format!("A row is filed at most {it} before its time.")));
    let retention = promises.retention.as_deref();
    sentences.extend(retention.map(|it| format!("Files are kept for at least {it}.")));
    for column in &source.columns {
        let name = &column.name.value;
        sentences.extend(column.follows.as_ref().map(|it| {
            let (other, within) = (&it.column.value, it.within);
            format!("`{name}` is NULL, or lies from `{other}` up to {within} later.")
        }));
        sentences.extend(column.lifetime.as_ref().map(|length| lifetime(name, length)));
    }
    sentences
}
