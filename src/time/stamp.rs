//! Positions in a log, which is a view's list of rewrites or a source's list of changes.

use itertools::Itertools;

use super::Instant;

/// Orders the entries of a log. It is the time of day, so that it keeps rising even if the log is
/// deleted and begun again.
pub type Stamp = Instant;

/// The index of the oldest entry that can be merged into the next, since every reader has read both
/// or neither. `readers` are the stamps up to which each has read.
pub fn first_mergeable(entries: impl Iterator<Item = Stamp>, readers: &[Stamp]) -> Option<usize> {
    let mut pairs = entries.tuple_windows();
    pairs.position(|(older, newer)| !readers.iter().any(|read| (older..newer).contains(read)))
}
