//! The column and the clocks by which a watched source's changes are logged.

use super::Digest;
use crate::checked::{Source, SourceColumnKind};
use crate::watch::Tracking;

/// A digest of them. When it changes, the times that were logged earlier no longer apply.
pub fn time_axis(source: &Source) -> String {
    let mut digest = Digest::default();
    if let Some(Tracking { column, clock, .. }) = Tracking::of(source) {
        let column = &source.columns[column];
        match &column.kind {
            SourceColumnKind::Computed(expr) => digest.sql(expr.as_str()),
            _ => digest.text(&column.name),
        }
        digest.text(clock.name());
    }
    source.declared.folders.iter().for_each(|folders| digest.text(folders.clock.name()));
    digest.finish()
}
