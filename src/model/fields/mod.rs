//! LookML's dimensions, measures and explores.

mod explore;
mod field;
mod inherit;
mod read_dimension;
mod read_explore;
mod read_fields;
mod read_measure;
mod snippet;
mod timeframe;

pub use explore::*;
pub use field::*;
pub use inherit::inherit;
pub use read_dimension::is_number;
pub(super) use read_explore::{aggregate_table, explore_source, explores};
pub(super) use read_fields::fields;
pub use snippet::{FieldRef, Snippet, SnippetPart};
pub use timeframe::{Calendar, Cycle, Period, Timeframe};
