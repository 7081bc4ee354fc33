//! Queries as text with holes, and what each hole must read.

use super::Input;
use crate::diagnostic::{MappedText, TextRange};
use crate::time::{Clock, Duration, Moment, Reach};

/// A query as its author wrote it, with a hole wherever it reads a table.
///
/// In the query of a stored view, plain views are inlined, and their holes are its own.
#[derive(Debug, Clone)]
pub struct Template<I = Input> {
    pub text: MappedText,
    /// In the order of the text.
    pub holes: Vec<Hole<I>>,
}

#[derive(Debug, Clone)]
pub struct Hole<I = Input> {
    /// The table's name, which is to be replaced.
    pub range: TextRange,
    pub input: I,
    /// The alias that a subquery here needs, as SQL. Absent if the author's own follows.
    pub alias: Option<String>,
    /// The input's columns that the query uses, in order: indexes of a source's or a view's `columns`.
    pub columns: Vec<usize>,
    /// Whether it also uses the `<key>_partition` column that a view's table has gained.
    pub uses_key_partition: bool,
    /// Whether the query needs only the source's latest folder that has rows, as with
    /// `WHERE dt = (SELECT max(dt) FROM snapshots)`.
    pub reads_latest: bool,
    /// In a keyed table, each way in which the input's rows give a key. Empty if they give none.
    pub keys: Vec<InputKey>,
    /// Outside the query of an incremental or a keyed view, it is [`Dependence::whole`].
    pub dependence: Dependence,
}

/// SQL over the bare columns of one hole.
#[derive(Debug, Clone, PartialEq)]
pub struct InputKey {
    /// One for each column of the `merge_key`.
    pub values: Vec<String>,
    /// A row that fails one of these changes no key.
    pub conditions: Vec<String>,
}

/// What a hole of an audit reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuditInput {
    /// The audited view's new rows, which are staged and not yet published.
    Batch,
    /// The audited view's table, as it is before the batch is published.
    Stored,
    /// That table as it would be afterwards.
    Published,
    Table(Input),
}

impl<I: Copy> Template<I> {
    pub fn inputs(&self) -> impl Iterator<Item = I> + Clone {
        self.holes.iter().map(|hole| hole.input)
    }
}

impl Template<AuditInput> {
    /// Whether the audit reads rows that earlier batches have written.
    pub fn reads_own_table(&self) -> bool {
        self.inputs().any(|it| matches!(it, AuditInput::Stored | AuditInput::Published))
    }

    /// The other tables that the audit reads.
    pub fn tables(&self) -> impl Iterator<Item = Input> {
        self.inputs().filter_map(|input| match input {
            AuditInput::Batch | AuditInput::Stored | AuditInput::Published => None,
            AuditInput::Table(table) => Some(table),
        })
    }
}

/// How a view's periods depend on what one hole reads.
///
/// Every reach starts from the view's key, on its clock. An input's time is a source's tracked
/// column, or else its folder; and an incremental view's key.
#[derive(Debug, Clone)]
pub struct Dependence {
    /// The clock of the input's time.
    pub clock: Clock,
    /// The input's time that a period reads. Everything, for a lookup and a followed input.
    pub reads: Reach,
    /// The input's time whose changes rewrite a period. Nothing, for a lookup that does not give the
    /// key; and less than `reads` where the author has allowed stale history. Everything, for an input
    /// that is named in `follow`.
    pub follows: Reach,
    /// The column of a source that is filtered to `reads`. Its type is a date or a timestamp; a
    /// zoned one is on the UTC `clock`.
    pub time_column: Option<usize>,
    /// The time in a source's folders that a period reads, on the folders' clock.
    pub folders: Option<Reach>,
    /// Why the reach is wider than the period, in the author's terms: "the RANGE frame".
    pub widened_by: Vec<String>,
    /// What it rests on that the author has stated, and the SQL does not show.
    pub on_trust: Vec<OnTrust>,
    /// Whether it is a lookup although the view names it in neither `lookup` nor `follow`.
    pub is_implied_lookup: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum OnTrust {
    /// The view names the input in `lookup`.
    Lookup,
    /// One place at which a `reach` is applied, quoted from the SQL.
    Reach { before: Duration, after: Duration, place: String },
    /// `column` is `source.column`.
    Lifetime { column: String, length: Duration },
}

impl Dependence {
    /// That of a lookup: all of it is read, and no change to it rewrites anything.
    pub fn whole() -> Dependence {
        Dependence {
            clock: Clock::utc(),
            reads: Reach::everything(),
            follows: Reach::nothing(),
            time_column: None,
            folders: None,
            widened_by: Vec::new(),
            on_trust: Vec::new(),
            is_implied_lookup: false,
        }
    }

    /// That of an input in `follow`: all of it is read, and any change to it rewrites every period.
    pub fn followed() -> Dependence {
        let widened_by = vec!["`follow`".to_owned()];
        Dependence { follows: Reach::everything(), widened_by, ..Dependence::whole() }
    }

    /// Makes the periods before `first` depend on nothing.
    pub fn begin_at(&mut self, first: Moment) {
        let reaches = [&mut self.reads, &mut self.follows].into_iter().chain(&mut self.folders);
        reaches.for_each(|reach| reach.first_period = Some(first));
    }

    /// Whether the view names the input in `follow`. Any other reach that is followed has an end.
    pub fn follows_everything(&self) -> bool {
        self.follows.uses.iter().any(Vec::is_empty)
    }

    /// Whether the time of a change decides which periods it rewrites.
    pub fn follows_by_time(&self) -> bool {
        !self.follows.is_nothing() && !self.follows_everything()
    }

    /// Whether every period reads whatever the input holds now, as with a lookup.
    pub fn is_read_whole(&self) -> bool {
        !self.follows_by_time() && self.reads.opens_start()
    }

    /// Whether a period reads rows whose changes do not rewrite it, by `allow: [stale-history]`.
    pub fn may_go_stale(&self) -> bool {
        self.reads != self.follows
            && !self.is_implied_lookup
            && !self.on_trust.contains(&OnTrust::Lookup)
    }

    /// The input's time whose files must be there when a period is rewritten. A lookup that gives the
    /// key needs only the key's own rows.
    pub fn needs_kept(&self) -> &Reach {
        if self.on_trust.contains(&OnTrust::Lookup) { &self.follows } else { &self.reads }
    }
}
