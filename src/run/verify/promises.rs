//! Finding rows that lie in a folder further from their time than `late` and `early` allow.

use crate::checked::{Checked, SourceId};
use crate::engine::Result;
use crate::model::MisplacedRows;
use crate::plan::RowTimes;
use crate::run::session::Worker;
use crate::time::{InstantRange, Interval};
use crate::watch::{Breach, Tracking};

/// Among the rows whose time is in the instants `during`.
pub fn breaches(
    worker: &Worker,
    project: &Checked,
    id: SourceId,
    during: InstantRange,
) -> Result<Vec<Breach>> {
    let declared = &project[id].declared;
    let Some((tracking, folders)) = Tracking::of(&project[id]).zip(declared.folders.as_ref())
    else {
        return Ok(Vec::new());
    };
    if declared.misplaced_rows == MisplacedRows::Include {
        return Ok(Vec::new());
    } else if declared.has_injected_partition() {
        let name = &declared.name.value;
        worker.session.observer.note(&format!(
            "{name}: `late` is not checked, since an injected partition cannot be listed"
        ));
        return Ok(Vec::new());
    }
    let earliest = during.start.minus(declared.promises.early.unwrap_or_default());
    // A late row may lie in any later folder. An early one is looked for one folder further back.
    let first =
        folders.grain.step(folders.clock.wall_clock(InstantRange::since(earliest)).start, -1);
    let asked = RowTimes {
        source: id,
        folders: Interval::since(first).into(),
        times: tracking.clock.wall_clock(during),
        files: Vec::new(),
        bucket: None,
    };
    let groups = worker.row_groups(&tracking, asked)?;
    let mut breaches: Vec<_> = groups.iter().flat_map(|it| tracking.breaches(it)).collect();
    breaches.sort_by_key(|breach| breach.time);
    Ok(breaches)
}
