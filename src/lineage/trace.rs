//! Follows one column's values back to the sources, and on to its last readers.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{ColumnRef, Lineage, Link};

/// The columns that carry the value, and those that touch it on its way.
///
/// A link that gives no value is shown and not followed: nearly every column filters or joins
/// something further off.
#[derive(Default)]
pub struct Trace {
    /// Into a column.
    pub links: BTreeSet<(ColumnRef, Link)>,
    /// Into the rows of a table.
    pub row_links: BTreeSet<(usize, Link)>,
}

impl Trace {
    pub fn of(lineage: &Lineage, column: ColumnRef) -> Trace {
        let mut trace = Trace::default();
        trace.add_upstream(lineage, column);
        trace.add_downstream(lineage, column);
        trace
    }

    fn add_upstream(&mut self, lineage: &Lineage, column: ColumnRef) {
        let origins = reachable(column, |to| {
            let inputs = &lineage[to].inputs;
            self.links.extend(inputs.iter().map(|&link| (to, link)));
            inputs.iter().filter(|link| link.role.gives_value()).map(|link| link.from).collect()
        });
        for table in origins.iter().map(|column| column.table).dedup() {
            self.row_links.extend(lineage.tables[table].rows.iter().map(|&link| (table, link)));
        }
    }

    fn add_downstream(&mut self, lineage: &Lineage, column: ColumnRef) {
        let mut readers = BTreeMap::<_, Vec<_>>::new();
        for (to, reader) in lineage.columns() {
            reader.inputs.iter().for_each(|&it| readers.entry(it.from).or_default().push((to, it)));
        }
        let carriers = reachable(column, |from| {
            let links = readers.remove(&from).unwrap_or_default();
            self.links.extend(&links);
            links.iter().filter(|(_, link)| link.role.gives_value()).map(|(to, _)| *to).collect()
        });
        for (index, table) in lineage.tables.iter().enumerate() {
            let links = table.rows.iter().filter(|link| carriers.contains(&link.from));
            self.row_links.extend(links.map(|&link| (index, link)));
        }
    }
}

/// `next` is called once for each.
fn reachable(
    start: ColumnRef,
    mut next: impl FnMut(ColumnRef) -> Vec<ColumnRef>,
) -> BTreeSet<ColumnRef> {
    let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
    while let Some(column) = pending.pop() {
        pending.extend(next(column).into_iter().filter(|&it| seen.insert(it)));
    }
    seen
}
