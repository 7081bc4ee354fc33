//! A checked view, and how it is kept.

use super::{Audit, Dependence, Input, Template, ViewId};
use crate::diagnostic::{Code, MappedText, Span, TextRange};
use crate::model::{Name, OnChange, Seed, Storage, StorageKind, TableName, Trigger};
use crate::sql::{QueryLineage, Type};
use crate::syntax::sql_text;
use crate::time::{Clock, Grain, Moment};

#[derive(Debug, Clone)]
pub struct View {
    pub name: Name,
    pub table: TableName,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// If so, it is a plain view, whose query is the `VALUES` of its rows.
    pub seed: Option<Seed>,
    /// Under a target: whether it is not built there, so that `table` is production's.
    pub is_deferred: bool,
    /// The query's own columns, in its order.
    pub columns: Vec<Column>,
    pub query: Template,
    /// Where each plain view lies in that query's text, with its parentheses.
    pub inlined: Vec<(TextRange, ViewId)>,
    /// Of the query as it is written, before plain views are inlined.
    pub lineage: QueryLineage<Input>,
    /// The sources and views, plain ones too, that its query and audits name directly.
    pub upstreams: Vec<Input>,
    pub materialisation: Materialisation,
    /// The warnings about it that its author accepts.
    pub allow: Vec<&'static Code>,
}

/// How a view's rows are kept.
#[derive(Debug, Clone)]
pub enum Materialisation {
    /// An Athena view, which stores nothing.
    Plain,
    /// A table that each run rebuilds whole.
    Whole(Stored),
    /// A table that is rewritten period by period.
    Incremental(Stored, Increment),
    /// A table whose rows are replaced key by key.
    Keyed(Stored, Merge),
}

impl View {
    pub fn allows(&self, code: &Code) -> bool {
        self.allow.contains(&code)
    }

    /// Its table, unless it is a plain view.
    pub fn stored(&self) -> Option<&Stored> {
        match &self.materialisation {
            Materialisation::Plain => None,
            Materialisation::Whole(stored)
            | Materialisation::Incremental(stored, _)
            | Materialisation::Keyed(stored, _) => Some(stored),
        }
    }

    pub fn stored_mut(&mut self) -> Option<&mut Stored> {
        match &mut self.materialisation {
            Materialisation::Plain => None,
            Materialisation::Whole(stored)
            | Materialisation::Incremental(stored, _)
            | Materialisation::Keyed(stored, _) => Some(stored),
        }
    }

    /// How it is cut into periods, if it is.
    pub fn increment(&self) -> Option<&Increment> {
        match &self.materialisation {
            Materialisation::Incremental(_, increment) => Some(increment),
            _ => None,
        }
    }

    pub fn increment_mut(&mut self) -> Option<&mut Increment> {
        match &mut self.materialisation {
            Materialisation::Incremental(_, increment) => Some(increment),
            _ => None,
        }
    }

    /// Where its earlier periods are copied from, if they are.
    pub fn history(&self) -> Option<&History> {
        self.increment()?.history.as_ref()
    }

    /// How its rows are replaced by key, if they are.
    pub fn merge(&self) -> Option<&Merge> {
        match &self.materialisation {
            Materialisation::Keyed(_, merge) => Some(merge),
            _ => None,
        }
    }

    pub fn has_hive_partitions(&self) -> bool {
        let storage = self.stored().map(|it| &it.storage).filter(|it| it.kind == StorageKind::Hive);
        storage.is_some_and(|it| self.increment().is_some() || !it.partitions.is_empty())
    }

    /// Whether each write changes its table's definition, of which Glue keeps the old versions.
    pub fn gains_versions(&self) -> bool {
        self.stored().is_some() && !self.has_hive_partitions()
    }

    /// The column by whose time readers follow a keyed table.
    pub fn tracked_column(&self) -> Option<&Column> {
        Some(&self.columns[self.merge()?.tracks?])
    }

    /// The tables that writing it reads, for its query, its history and its audits. One may come several times.
    pub fn inputs_read(&self) -> impl Iterator<Item = Input> {
        let audits = self.stored().into_iter().flat_map(|stored| &stored.audits);
        let history = self.history().into_iter().flat_map(|history| history.query.inputs());
        self.query.inputs().chain(history).chain(audits.flat_map(|audit| audit.query.tables()))
    }

    /// What each hole reads, and how the view's periods depend on that. Empty if it has no periods.
    pub fn dependences(&self) -> impl Iterator<Item = (Input, &Dependence)> {
        let holes = self.increment().into_iter().flat_map(|_| &self.query.holes);
        holes.map(|hole| (hole.input, &hole.dependence))
    }
}

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub description: Option<String>,
    /// What the query gives.
    pub ty: Type,
    /// What the table or view holds, and its readers see.
    pub stored_ty: Type,
    /// How to get from the one to the other.
    pub conversion: Conversion,
    pub determinism: Determinism,
    /// Whether each value that a period holds is still there after the view's sources have gained rows.
    pub is_lasting: bool,
    pub span: Span,
}

/// How far two runs of a query over the same rows agree on a column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Determinism {
    #[default]
    Exact,
    /// An array, whose elements may come in any order.
    AnyOrder,
    /// The engine may pick any of several values.
    Arbitrary,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// The value is stored as it is, though perhaps in a wider column: `varchar(3)` as `varchar`.
    None,
    /// `CAST(column AS stored_ty)`.
    Cast,
    /// `CAST(column AT TIME ZONE 'UTC' AS stored_ty)`.
    CastOnUtc,
    /// As `Cast`, but the write fails on NaN or an infinity, which a JSON table could not read back.
    CastIfFinite,
}

/// What every view with a table has.
#[derive(Debug, Clone)]
pub struct Stored {
    pub storage: Storage,
    pub trigger: Option<Trigger>,
    /// The query of a [`Trigger::Sql`].
    pub trigger_query: Option<Template>,
    pub audits: Vec<Audit>,
    /// On Hive with a `file_count`, the column that spreads rows over the files.
    pub bucket_column: Option<usize>,
    /// Whether its query gives the same rows whenever it is run on the same inputs.
    pub is_repeatable: bool,
    /// Absent unless its author, or the target, has chosen.
    pub on_change: Option<OnChange>,
}

#[derive(Debug, Clone)]
pub struct Increment {
    pub key: Key,
    pub offset: u32,
    /// The first period, on the key's clock.
    pub start: Moment,
    pub complete_periods: bool,
    /// The most periods that one statement may write.
    pub batch_size: Option<u32>,
    pub history: Option<History>,
}

/// The periods that are copied from a source, and not computed.
#[derive(Debug, Clone)]
pub struct History {
    /// The first period that the view's own query gives.
    pub before: Moment,
    /// Gives the view's columns as they are stored, for all time.
    pub query: Template,
}

#[derive(Debug, Clone)]
pub struct Merge {
    /// Indexes of the view's columns.
    pub key: Vec<usize>,
    pub tracks: Option<usize>,
    /// Whether a key's rows depend only on its latest input rows.
    pub needs_only_latest: bool,
}

/// What cuts a table into periods.
#[derive(Debug, Clone)]
pub struct Key {
    pub name: Name,
    pub grain: Grain,
    pub clock: Clock,
    /// The start of a row's period: a `date` from a day upward, and a `timestamp` with no zone
    /// below.
    pub period: PeriodOf,
}

impl Key {
    /// Those of the view's `columns` that a row's period may depend on.
    pub fn columns<'a>(&self, columns: &'a [Column]) -> Vec<&'a Column> {
        match &self.period {
            PeriodOf::Column(index) => vec![&columns[*index]],
            PeriodOf::Derived { expr, .. } => {
                let words: Vec<_> = sql_text::words(expr.as_str()).collect();
                columns.iter().filter(|column| words.contains(&column.name)).collect()
            }
        }
    }
}

#[derive(Debug, Clone)]
pub enum PeriodOf {
    /// A `date` column of the view, which is the partition column.
    Column(usize),
    /// An expression over the view's bare columns, as they are stored. The table gains `partition`.
    Derived { expr: MappedText, partition: String },
}
