//! The steps of a full refresh, which builds every period aside before readers see any of them.
//!
//! On Hive the batches wait in their staging folders. On Iceberg they are gathered in a shadow
//! table, which is then copied into the view's table, or takes its place.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    AuditedBatch, BatchAttempt, BatchSteps, KeptRows, MergeSource, PartitionKey, Protocol,
    Publishing, Step, TablePlace, TableStep,
};
use crate::model::{StorageKind, TableName};
use crate::plan::Batch;

/// What has the view's name when the refresh begins, and what is to become of it.
#[derive(Debug, Clone, PartialEq)]
pub enum OldTable {
    Absent,
    /// It stays, with its grants, and only its rows are replaced. These are its columns' names.
    Kept(Vec<String>),
    /// Athena cannot alter it to fit, so it is replaced.
    Replaced(StorageKind),
    /// The view was a plain one.
    PlainView,
    /// An earlier run has put the shadow table in its place, and died before it could record that.
    Switched,
}

pub struct FullRefresh<'a> {
    protocol: Protocol<'a>,
    old: OldTable,
    /// Only on Iceberg.
    shadow: Option<ShadowTable>,
}

struct ShadowTable {
    place: TablePlace,
    /// The name that the view's table takes, if this one takes its place.
    retired: TableName,
}

impl<'a> FullRefresh<'a> {
    /// `first_run` is the id of the run that began the refresh.
    pub fn new(mut protocol: Protocol<'a>, old: OldTable, first_run: &str) -> Self {
        (protocol.has_table, protocol.is_full_refresh) = (matches!(old, OldTable::Kept(_)), true);
        let layout = &protocol.layout;
        let shadow = (layout.stored.storage.kind == StorageKind::Iceberg).then(|| {
            let (mut place, retired) = TablePlace::of_shadow(layout, first_run);
            if old == OldTable::Switched {
                place.table = layout.view.table.clone();
            }
            ShadowTable { place, retired }
        });
        FullRefresh { protocol, old, shadow }
    }

    /// What comes before the first batch.
    pub fn prepare(&self) -> Option<Step> {
        let shadow = self.shadow.as_ref().filter(|_| self.old != OldTable::Switched)?;
        Some(self.protocol.step(TableStep::Create(shadow.place.clone())))
    }

    /// The steps that build a batch aside.
    pub fn batch(&self, batch: Batch, index: usize, retry: u32) -> BatchSteps {
        let attempt = BatchAttempt { batch, index, retry, publishing: Publishing::Add };
        match &self.shadow {
            Some(ShadowTable { place, .. }) => self.protocol.iceberg_batch(attempt, &place.table),
            None => BatchSteps { publish: Vec::new(), ..self.protocol.batch(attempt) },
        }
    }

    /// The audits that span batches, over all that is `built`; and the step that cleans up after them.
    pub fn audit_together(&self, built: &[(Batch, Option<String>)]) -> (Vec<Step>, Option<Step>) {
        let Protocol { layout, plan, run_id, .. } = &self.protocol;
        let audits = layout.stored.audits.iter().positions(|it| it.spans_batches()).collect_vec();
        if audits.is_empty() || built.len() < 2 {
            return (Vec::new(), None);
        }
        let (mut steps, mut clean_up) = (Vec::new(), None);
        let staging = match &self.shadow {
            Some(shadow) => shadow.place.table.clone(),
            None => {
                let place = TablePlace::of_gathered(layout, run_id);
                let (table, drop) =
                    (place.table.clone(), TableStep::DropStaging(place.table.clone()));
                // A run that died here has left one.
                steps.extend([drop.clone(), TableStep::CreateStaging(place)]);
                steps.extend(built.iter().filter_map(|(batch, folder)| {
                    let partitions = layout.partitions_of(batch.periods()?);
                    Some(TableStep::AddStaged {
                        table: table.clone(),
                        folder: folder.clone()?,
                        partitions,
                    })
                }));
                clean_up = Some(self.protocol.step(drop));
                table
            }
        };
        let reads = plan.reads(plan.window.hull().map_or(Batch::Whole, Batch::Periods));
        let batch =
            Box::new(AuditedBatch { staging, reads, has_table: false, beside: KeptRows::None });
        steps.extend(
            audits.into_iter().map(|audit| TableStep::Audit { batch: batch.clone(), audit }),
        );
        (self.protocol.steps(steps), clean_up)
    }

    /// Shows readers the new rows. `built` is every batch, and on Hive its folder.
    pub fn switch_over(&self, built: &[(Batch, Option<String>)]) -> Vec<Step> {
        let (protocol, view) = (&self.protocol, self.protocol.plan.view);
        let rename = |from: &TableName, to: &TableName| {
            protocol.step(TableStep::Rename { from: from.clone(), to: to.clone() })
        };
        let point = |publishing| {
            built.iter().filter_map(move |(batch, folder)| {
                Some(protocol.point_at(folder.as_ref()?, *batch, publishing))
            })
        };
        let make_way = match (&self.old, &self.shadow) {
            (OldTable::Switched, _) => return Vec::new(),
            (OldTable::Absent, _) => None,
            (OldTable::Kept(columns), _) => {
                protocol.add_columns(|name| columns.iter().any(|it| it == name))
            }
            // Dropping it would delete its rows before the new ones have its name.
            (OldTable::Replaced(StorageKind::Iceberg), Some(shadow)) => {
                Some(rename(self.table(), &shadow.retired))
            }
            (OldTable::Replaced(_), _) => Some(Step::DropTable(view, self.table().clone())),
            (OldTable::PlainView, _) => Some(Step::DropView(view)),
        };
        let mut steps = Vec::from_iter(make_way);
        match (&self.old, &self.shadow) {
            (OldTable::Kept(_), None) => steps.extend(point(Publishing::Swap)),
            (_, None) => {
                steps.push(super::create_view(protocol.project, view));
                steps.extend(point(Publishing::Add));
            }
            (OldTable::Kept(_), Some(shadow)) => {
                steps.extend(built.iter().flat_map(|(batch, _)| self.copy(shadow, *batch)));
                let outside = TableStep::DeleteOutside(protocol.plan.window.hull());
                steps.extend(protocol.layout.key.is_some().then(|| protocol.step(outside)));
            }
            (_, Some(shadow)) => steps.push(rename(&shadow.place.table, self.table())),
        }
        steps
    }

    /// Comes after the record has the refresh as finished: until then a later run needs the shadow.
    pub fn clean_up(&self) -> Option<Step> {
        let ShadowTable { place, retired } = self.shadow.as_ref()?;
        let table = if matches!(self.old, OldTable::Kept(_)) { &place.table } else { retired };
        Some(self.protocol.step(TableStep::DropStaging(table.clone())))
    }

    fn copy(&self, shadow: &ShadowTable, batch: Batch) -> [Step; 2] {
        let (into, from) = (self.table(), MergeSource::Shadow(shadow.place.table.clone()));
        let merge = TableStep::Merge { into: into.clone(), batch, from };
        [merge, TableStep::Compact(into.clone(), batch)].map(|step| self.protocol.step(step))
    }

    /// Whether the table may still have partitions that the refresh has not replaced.
    pub fn may_leave_partitions(&self) -> bool {
        let layout = &self.protocol.layout;
        matches!(self.old, OldTable::Kept(_))
            && layout.view.has_hive_partitions()
            && layout.lists_partitions()
    }

    /// Drops those of the table's `partitions` that the refresh has not replaced.
    pub fn drop_leftovers(&self, partitions: Vec<PartitionKey>) -> Vec<Step> {
        let Protocol { layout, plan, .. } = &self.protocol;
        let periods = plan.rewritten(self.protocol.project);
        let replaced: BTreeSet<_> =
            periods.iter().flat_map(|it| layout.partitions_of(it)).collect();
        let left = partitions.into_iter().filter(|it| !replaced.contains(it)).collect_vec();
        super::drop_partitions(plan.view, &left)
    }

    fn table(&self) -> &TableName {
        &self.protocol.layout.view.table
    }
}
