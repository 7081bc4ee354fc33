//! Says what a sample shows, and which `tracks` and `late` would fit it.

use bytesize::ByteSize;
use itertools::Itertools;

use super::sample::{Reference, Sample, TimeColumn};
use crate::import::columns::spelled_name;
use crate::time::Duration;
use crate::watch::rounded_up;

/// A time that lies further off is that of some other event, such as a birth.
const FURTHEST: Duration = Duration::micros(31 * Duration::DAY.micros);

/// The text of a comment. `partitioned` is a time that an Iceberg table is partitioned by.
pub fn describe(sample: &Sample, partitioned: Option<&str>) -> String {
    let files = match sample.reference {
        Reference::Folders(files) | Reference::Writes(files) => format!("files: {files}, "),
        Reference::Nothing => String::new(),
    };
    let scanned = ByteSize(sample.scanned_bytes).display().si();
    let mut lines =
        vec![format!("In a sample ({files}rows: {}, scanned: {scanned}):", sample.rows)];
    lines.extend(sample.columns.iter().map(|it| finding(it, sample.reference, partitioned)));

    let distance = |column: &TimeColumn| column.late.micros.saturating_add(column.early.micros);
    let fitting =
        sample.columns.iter().filter(|it| it.nulls == 0 && distance(it) <= FURTHEST.micros);
    match fitting.min_by_key(|it| (Some(it.name.as_str()) != partitioned, distance(it))) {
        Some(TimeColumn { name, late, early, .. }) => {
            let late = if late.micros < Duration::HOUR.micros { Duration::HOUR } else { *late };
            lines.push("A sample is no promise. If this holds for every row, say:".into());
            lines.push(format!("  tracks: {}", spelled_name(name)));
            lines.push(format!("  late: \"{}\"", rounded_up(late)));
            lines
                .extend((!early.is_zero()).then(|| format!("  early: \"{}\"", rounded_up(*early))));
        }
        None => lines.push("So no column is proposed for `tracks`.".into()),
    }
    lines.join("\n")
}

fn finding(column: &TimeColumn, reference: Reference, partitioned: Option<&str>) -> String {
    let TimeColumn { name, nulls, late, early } = column;
    let distances = [(late, "before"), (early, "after")].into_iter().filter(|it| !it.0.is_zero());
    let distances = distances.map(|(by, side)| format!("{} {side}", rounded_up(*by))).join(" and ");
    let more = match reference {
        _ if *nulls > 0 => return format!("- `{name}` was NULL in {nulls} of the rows."),
        Reference::Nothing if Some(name.as_str()) == partitioned => {
            ", and the table is partitioned by it".into()
        }
        Reference::Nothing => String::new(),
        _ if distances.is_empty() && matches!(reference, Reference::Folders(_)) => {
            ", and always lay in its folder's time".into()
        }
        Reference::Folders(_) => format!(", and lay up to {distances} its folder's time"),
        Reference::Writes(_) if distances.is_empty() => String::new(),
        Reference::Writes(_) => format!(", and lay up to {distances} its file was written"),
    };
    format!("- `{name}` was never NULL{more}.")
}
