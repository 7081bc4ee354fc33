//! What stands in for a view's query: each period sums the input rows within its reach.
//!
//! So a period that is stale, missing or doubled has another total than a full rebuild gives.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::checked::{Checked, Input, PeriodOf, View, ViewId};
use crate::plan::steps::PartitionKey;
use crate::plan::{Batch, Reads, Scan, TableLayout, WindowPlanner};
use crate::time::{Instant, Moment, Ranges};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModelRow {
    /// A source's time, or a view's period. Absent in a table that is rebuilt whole.
    pub time: Option<Moment>,
    /// In a source, the start of its folder, if it has one.
    pub partition: PartitionKey,
    pub total: i64,
    /// Tells the definition that computed it from every other.
    pub recipe: u64,
}

impl ModelRow {
    pub fn folder(&self) -> Option<Moment> {
        Moment::from_cell(self.partition.first()?)
    }

    pub fn is_read_by(&self, scan: &Scan) -> bool {
        self.time.is_none_or(|it| scan.time.contains(it))
            && scan.folders.iter().all(|it| self.lies_in(it))
    }

    pub fn lies_in(&self, folders: &Ranges) -> bool {
        self.folder().is_none_or(|folder| folders.contains(folder))
    }
}

/// The rows of one batch. A period with no input has none.
pub fn evaluate(
    project: &Checked,
    view: ViewId,
    reads: &Reads,
    read: &dyn Fn(Input) -> Vec<ModelRow>,
) -> Vec<ModelRow> {
    let (view, recipe) = (&project[view], recipe(&project[view]));
    let (layout, batch) = (TableLayout::of(view).unwrap(), reads.batch);
    // What a lookup gives may be out of date, so it counts for nothing.
    let holes = view
        .query
        .holes
        .iter()
        .filter(|it| batch == Batch::Whole || !it.dependence.follows.is_nothing());
    let inputs: Vec<_> = holes.map(|hole| (hole, read(hole.input))).collect();
    let within_reach = |batch: Batch| {
        inputs.iter().flat_map(move |(hole, rows)| {
            let scan = Reads { batch, ..reads.clone() }.scan(project, hole);
            rows.iter().filter(move |row| row.is_read_by(&scan))
        })
    };
    if let Some(merge) = view.merge() {
        return super::keys::by_key(merge, within_reach(batch).cloned(), recipe);
    }
    let total = |batch| within_reach(batch).map(|row| row.total).reduce(i64::wrapping_add);
    let Some((increment, periods)) = view.increment().zip(batch.periods()) else {
        let row = |total| ModelRow { time: None, partition: Vec::new(), total, recipe };
        return total(batch).map(row).into_iter().collect();
    };
    let mut rows = Vec::new();
    for period in
        increment.key.grain.periods(periods).map(|start| increment.key.grain.period(start))
    {
        let Some(total) = total(Batch::Periods(period)) else { continue };
        let row = |partition| ModelRow { time: Some(period.start), partition, total, recipe };
        rows.extend(layout.partitions_of(period).into_iter().map(row));
    }
    rows
}

/// What the view should hold at `cutoff`, computed from the rows of the sources alone.
pub fn full_rebuild(
    project: &Checked,
    view: ViewId,
    cutoff: Instant,
    source_rows: &dyn Fn(Input) -> Vec<ModelRow>,
) -> Vec<ModelRow> {
    let periods = WindowPlanner::new(project, view, cutoff).map(|it| it.periods());
    let mut rows =
        evaluate(project, view, &periods.map_or(Batch::Whole, Batch::Periods).into(), &|input| {
            match input {
                // It reads every folder.
                Input::Source(_) => {
                    let rows = source_rows(input).into_iter();
                    rows.map(|row| ModelRow { partition: Vec::new(), ..row }).collect()
                }
                Input::View(upstream) => full_rebuild(project, upstream, cutoff, source_rows),
            }
        });
    rows.sort();
    rows
}

/// The names of the tables that it reads are left out, since renaming one changes no row.
fn recipe(view: &View) -> u64 {
    let (mut hasher, text, mut done) = (DefaultHasher::new(), view.query.text.as_str(), 0);
    for hole in &view.query.holes {
        text[done..hole.range.start].hash(&mut hasher);
        done = hole.range.end;
    }
    text[done..].hash(&mut hasher);
    view.columns.iter().for_each(|column| column.stored_ty.to_string().hash(&mut hasher));
    match view.increment().map(|increment| &increment.key.period) {
        Some(PeriodOf::Column(index)) => index.hash(&mut hasher),
        Some(PeriodOf::Derived { expr, .. }) => expr.as_str().hash(&mut hasher),
        None => {}
    }
    hasher.finish()
}
