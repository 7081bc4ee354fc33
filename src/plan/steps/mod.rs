//! The steps that define a project's tables and write their rows.
//!
//! `emit` spells a step as SQL, `build` prints steps in scripts, and `run` carries them out.
//! Which steps come in which order is decided here alone: `protocol` replaces the rows of a batch,
//! and `refresh` those of a whole table.

mod audit;
mod define;
mod export;
mod keyed;
mod names;
mod pointing;
mod protocol;
mod refresh;

pub use audit::{AuditedBatch, KeptRows};
pub use define::{create_databases, create_source, create_view, register_folders, update_view};
pub use export::{ExportAttempt, ExportSteps};
pub use keyed::StagedKeys;
pub use names::{RUN_FOLDER_PREFIX, TablePlace, staging_prefix};
pub use pointing::{Pointing, drop_partitions};
pub use protocol::{BatchAttempt, BatchSteps, Protocol, Publishing};
pub use refresh::{FullRefresh, OldTable};

use super::{Batch, Reads};
use crate::checked::{Checked, ExportId, Input, SourceId, ViewId};
use crate::model::TableName;
use crate::time::{Clock, InstantRange, Interval, Ranges};

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Unless it exists. `needed_by` is the first source or view that lies in it.
    CreateDatabase {
        name: String,
        needed_by: Input,
    },
    /// Makes a source's table, or brings its location and properties up to date.
    DefineSource(SourceId),
    /// Registers the new folders of a source with `projection: no`.
    RegisterFolders(SourceId),
    /// Registers those folders of such a source that [`Step::RegisterFolders`] passes over.
    AddFolders(SourceId, Vec<SourceFolder>),
    /// Drops a source's table, and leaves its files.
    DropSource(SourceId),
    /// Makes or replaces a plain view.
    DefineView(ViewId),
    /// Drops the Athena view that has this view's name.
    DropView(ViewId),
    /// Drops a table that a view no longer needs. Dropping an Iceberg table deletes its files.
    DropTable(ViewId, TableName),
    Table(ViewId, TableStep),
    /// Points a batch's Hive partitions at a staging folder, by Glue's batch calls or by statements.
    PointPartitions(ViewId, Pointing),
    /// Leaves a Hive table with just the partitions that lie in a staging folder, whichever those are.
    PointAtFolder(ViewId, String),
    /// Writes the rows that a view holds in `periods` to an export's files, through a new table.
    Export {
        export: ExportId,
        periods: Ranges,
        to: TablePlace,
    },
    /// Drops the table of an export, and leaves its files.
    DropExportTable(ExportId, TableName),
}

/// A step in writing the table of a stored view.
#[derive(Debug, Clone, PartialEq)]
pub enum TableStep {
    /// Makes an empty table with the view's columns, unless it exists.
    Create(TablePlace),
    /// Adds those of the view's columns that have these indexes.
    AddColumns(Vec<usize>),

    /// Gives a table that exists the properties of a new one.
    UpdateProperties,
    /// Fails unless the engine has the same offsets for a zone as pipec has, during this time.
    CheckZone(Clock, InstantRange),

    /// Makes a staging table that holds a batch's rows.
    Stage(Reads, TablePlace),
    /// Makes an empty staging table, for [`TableStep::Insert`].
    CreateStaging(TablePlace),
    /// Registers any partitions that already lie in a staging table's folder.
    RegisterStaged(TableName),
    /// Has a staging table read the partitions that lie in another one's folder.
    AddStaged {
        table: TableName,
        folder: String,
        partitions: Vec<PartitionKey>,
    },
    /// Fails if a staging table holds a row.
    RequireEmpty(TableName),
    Insert(Reads, TableName),

    /// Makes an empty table for the keys that a batch replaces.
    CreateKeys(TablePlace),
    /// Puts the keys of the new input rows in that table.
    InsertKeys(Reads, TableName),
    /// Puts the rows that those keys should have in a staging table.
    InsertByKey(Reads, StagedKeys),

    /// Fails unless the view's `history_from` has rows, and each of those in these periods can be stored.
    CheckHistory(Interval),
    /// Fails if a row has a value that the further partition at this index cannot take.
    CheckValues {
        table: TableName,
        partition: usize,
    },
    /// Fails if the audit at this index returns a row, unless it only warns.
    Audit {
        batch: Box<AuditedBatch>,
        audit: usize,
    },

    /// Points a Hive table with no partitions at a staging folder.
    SwapTable {
        folder: String,
    },
    /// Points one Hive partition at its part of a staging folder.
    SwapPartition {
        folder: String,
        partition: PartitionKey,
    },
    /// Adds those Hive partitions that do not exist, each in its part of a staging folder.
    AddPartitions {
        folder: String,
        partitions: Vec<PartitionKey>,
    },
    DropPartitions(Vec<PartitionKey>),
    /// Replaces a batch's rows in an Iceberg table, in one snapshot.
    Merge {
        into: TableName,
        batch: Batch,
        from: MergeSource,
    },
    /// Replaces the rows of some keys in one snapshot, so far as their tracked time lies in `months`.
    MergeKeys {
        staged: StagedKeys,
        months: Interval,
    },
    /// Deletes the rows of an Iceberg table that lie outside these periods.
    DeleteOutside(Option<Interval>),
    Rename {
        from: TableName,
        to: TableName,
    },

    DropStaging(TableName),
    /// Rewrites the files of an Iceberg table, and changes no row.
    Compact(TableName, Batch),
    /// Deletes the files that only expired snapshots of an Iceberg table need.
    Vacuum,
    /// Makes every snapshot of an Iceberg table count as expired, but for the current one.
    KeepOneSnapshot,
    /// Goes back to the snapshots that Athena keeps by default.
    KeepDefaultSnapshots,
}

/// The values of a Hive partition, in the order of the table's partition columns.
pub type PartitionKey = Vec<String>;

#[derive(Debug, Clone, PartialEq)]
pub struct SourceFolder {
    pub values: PartitionKey,
    pub url: String,
}

/// Where the new rows of a MERGE come from.
#[derive(Debug, Clone, PartialEq)]
pub enum MergeSource {
    /// The view's own query.
    Query(Reads),
    /// A table that holds this batch alone.
    Staging(TableName),
    /// A table that holds every period.
    Shadow(TableName),
}

/// What a step does, which tells what to do when it fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum StepKind {
    Define,
    Register,
    /// Writes where no reader looks. A failure may leave files, so it is never repeated in place.
    Stage,
    Check,
    Audit,
    Swap,
    Merge,
    Rename,
    Drop,
    Compact,
    /// Like staging, it starts again in another folder after a failure.
    Export,
    CleanUp,
}

impl Step {
    /// The steps that do the same in plain SQL.
    pub fn in_sql(self, project: &Checked) -> Vec<Step> {
        match self {
            Step::PointPartitions(view, pointing) => {
                pointing.statements().into_iter().map(|step| Step::Table(view, step)).collect()
            }
            // A script cannot ask which partitions there are, so it makes the table again over the folder.
            Step::PointAtFolder(view, folder) => {
                let table = project[view].table.clone();
                let create = TableStep::Create(TablePlace { table: table.clone(), folder });
                let register = TableStep::RegisterStaged(table.clone());
                vec![
                    Step::DropTable(view, table),
                    Step::Table(view, create),
                    Step::Table(view, register),
                ]
            }
            step => vec![step],
        }
    }

    pub fn kind(&self) -> StepKind {
        match self {
            Step::CreateDatabase { .. } | Step::DefineSource(_) | Step::DefineView(_) => {
                StepKind::Define
            }
            Step::RegisterFolders(_) | Step::AddFolders(..) => StepKind::Register,
            Step::DropSource(_) | Step::DropView(_) | Step::DropTable(..) => StepKind::Drop,
            Step::Table(_, step) => step.kind(),
            Step::PointPartitions(..) | Step::PointAtFolder(..) => StepKind::Swap,
            Step::Export { .. } => StepKind::Export,
            Step::DropExportTable(..) => StepKind::CleanUp,
        }
    }
}

impl TableStep {
    fn kind(&self) -> StepKind {
        use TableStep::*;
        match self {
            Create(_) | AddColumns(_) => StepKind::Define,
            Stage(..) | CreateStaging(_) | RegisterStaged(_) | Insert(..) => StepKind::Stage,
            AddStaged { .. } | CreateKeys(_) | InsertKeys(..) | InsertByKey(..) => StepKind::Stage,
            CheckZone(..) | RequireEmpty(_) | CheckHistory(_) | CheckValues { .. } => {
                StepKind::Check
            }
            Audit { .. } => StepKind::Audit,
            SwapTable { .. } | SwapPartition { .. } | AddPartitions { .. } | DropPartitions(_) => {
                StepKind::Swap
            }
            Merge { .. } | MergeKeys { .. } | DeleteOutside(_) => StepKind::Merge,
            Rename { .. } => StepKind::Rename,
            DropStaging(_) => StepKind::CleanUp,
            UpdateProperties | Compact(..) | Vacuum | KeepOneSnapshot | KeepDefaultSnapshots => {
                StepKind::Compact
            }
        }
    }
}

impl StepKind {
    /// A stable word, for programs.
    pub fn word(self) -> &'static str {
        match self {
            StepKind::Define => "define",
            StepKind::Register => "register",
            StepKind::Stage => "stage",
            StepKind::Check => "check",
            StepKind::Audit => "audit",
            StepKind::Swap => "swap",
            StepKind::Merge => "merge",
            StepKind::Rename => "rename",
            StepKind::Drop => "drop",
            StepKind::Compact => "compact",
            StepKind::Export => "export",
            StepKind::CleanUp => "clean-up",
        }
    }

    /// Whether it changes what readers of a table or an export see.
    pub fn publishes(self) -> bool {
        matches!(
            self,
            Self::Define | Self::Swap | Self::Merge | Self::Rename | Self::Drop | Self::Export
        )
    }

    /// Whether it only tidies up, so that the rows are right even if it fails.
    pub fn is_upkeep(self) -> bool {
        matches!(self, Self::Compact | Self::CleanUp)
    }

    /// Whether it only looks, and fails if it finds something wrong.
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Check | Self::Audit)
    }
}
