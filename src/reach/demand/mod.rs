//! Which rows of each table one period of the output depends on.
//!
//! The demand for a period's rows is pushed from the root of the query down to its tables, one
//! operator at a time. `walk` does that, with a file for each kind of operator, and `trust` applies
//! the author's `reach` where a rule loses a bound. `docs/internals/reach.md` follows one query.

mod aggregate;
mod columns;
mod earliest;
mod fallback;
mod join;
mod obstacle;
mod push;
mod rows;
mod subquery;
mod tables;
mod trust;
mod walk;
mod whole_groups;
mod window;

pub use fallback::Axis;
pub use obstacle::{Construct, Obstacle};
pub use rows::Demand;
pub use trust::StatedReach;

use super::facts::{Lineage, Node, TracedTime};
use crate::diagnostic::TextRange;
use crate::time::{Clock, Grain};

/// A query, and the value that cuts its rows into periods.
pub struct KeyedQuery<'a> {
    pub lineage: &'a Lineage<'a>,
    pub root: &'a Node<'a>,
    pub key: &'a TracedTime,
    /// Where the key is written.
    pub key_range: TextRange,
    pub key_clock: &'a Clock,
    pub key_grain: Grain,
}

/// A use of a table that changes along a time. Its terms are positions in the table.
pub struct TimedUse {
    /// An index of the query's table uses.
    pub table: usize,
    pub axis: Axis,
    /// Its other times that the key is computed from.
    pub key_times: Vec<Axis>,
}

/// For each of the query's table uses, the rows that matter: those that meet any one of its demands.
/// Their terms are positions in the table. A use inside a CTE that nothing reads has none.
pub type TableDemands = Vec<Vec<Demand>>;
