//! Questions about an Iceberg source's snapshots, and about what differs between two of them.

use super::scan::{during, value_of};
use super::sources::wall_clock_of;
use crate::checked::Source;
use crate::diagnostic::MappedText;
use crate::emit::condition::Condition;
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::model::TableName;
use crate::plan::{IcebergQuestion, SnapshotId, SnapshotPair};
use crate::time::Ranges;

const SUMMARY: [&str; 6] = [
    "total-files-size",
    "total-records",
    "added-records",
    "deleted-records",
    "added-position-deletes",
    "added-equality-deletes",
];

pub fn ask(source: &Source, question: &IcebergQuestion) -> MappedText {
    let mut sql = SqlWriter::new(source.declared.name.span);
    match question {
        IcebergQuestion::Snapshots => snapshots(source, &mut sql),
        IcebergQuestion::ManifestsSince(time) => {
            // The column of partition bounds has had more than one name.
            sql.line("SELECT * FROM ").push(metadata(source, "manifests"));
            sql.line("WHERE added_snapshot_id IN ").parenthesized(|sql| {
                sql.line("SELECT snapshot_id FROM ").push(metadata(source, "snapshots"));
                sql.line("WHERE committed_at > ").push(trino::instant(time.on_utc()));
            });
        }
        IcebergQuestion::Days(snapshot, times) => days(source, *snapshot, times, &mut sql),
        IcebergQuestion::ChangedFiles(pair) => {
            sql.line("SELECT file, sum(sign)");
            both_snapshots(source, pair, None, &mut sql);
            sql.line("GROUP BY file").line("HAVING sum(sign) <> 0");
        }
        IcebergQuestion::ChangedRows(pair) => changed_rows(source, pair, &mut sql),
    }
    sql.finish()
}

fn snapshots(source: &Source, sql: &mut SqlWriter) {
    let own = [
        "snapshot_id",
        "parent_id",
        "CAST(CAST(committed_at AT TIME ZONE 'UTC' AS timestamp(3)) AS varchar)",
        "operation",
    ];
    let refs = metadata(source, "refs");
    let is_current = format!("snapshot_id IN (SELECT snapshot_id FROM {refs} WHERE name = 'main')");
    let counts = SUMMARY.map(|key| format!("element_at(summary, {})", trino::string(key)));
    sql.line("SELECT ").list(own.map(String::from).into_iter().chain([is_current]).chain(counts));
    sql.line("FROM ").push(metadata(source, "snapshots"));
}

fn days(source: &Source, snapshot: SnapshotId, times: &Ranges, sql: &mut SqlWriter) {
    if source.tracked().is_none() {
        sql.line("SELECT CAST(NULL AS varchar) FROM ").push(at_snapshot(source, snapshot));
        sql.line("LIMIT 1");
        return;
    }
    sql.line("SELECT DISTINCT CAST(date(moment) AS varchar)");
    sql.line("FROM ").parenthesized(|sql| {
        let cells = vec![format!("{} AS moment", time_of_row(source))];
        rows_at(source, snapshot, cells, in_times(source, times), sql);
    });
}

/// A file only ever loses rows, so equal counts for one file and time mean the same rows.
fn changed_rows(source: &Source, pair: &SnapshotPair, sql: &mut SqlWriter) {
    sql.line("SELECT CAST(min(moment) AS varchar), CAST(max(moment) AS varchar), sum(gained)");
    sql.line("FROM ").parenthesized(|sql| {
        sql.line("SELECT moment, sum(sign) AS gained");
        both_snapshots(source, pair, Some(time_of_row(source)), sql);
        sql.line("GROUP BY file, moment");
    });
    sql.line("WHERE gained <> 0").line("GROUP BY date_trunc('hour', moment), gained > 0");
}

/// A FROM clause with each row's `file`, its `sign` and, if given, its `moment`.
fn both_snapshots(source: &Source, pair: &SnapshotPair, time: Option<String>, sql: &mut SqlWriter) {
    let is_recent = pair.written_after.map(|time| {
        let time = trino::instant(time.on_utc());
        Condition::Comparison(format!("\"$file_modified_time\" > {time}"))
    });
    let is_named = pair.files.as_ref().map(|files| {
        Condition::one_of("\"$path\"", files.iter().map(|it| trino::string(it)).collect())
    });
    let filter = Condition::all(
        [in_times(source, &pair.times)].into_iter().chain(is_recent).chain(is_named),
    );
    let side = |snapshot, sign: i8, sql: &mut SqlWriter| {
        let cells = ["\"$path\" AS file".to_owned(), format!("{sign} AS sign")];
        let time = time.iter().map(|time| format!("{time} AS moment"));
        rows_at(source, snapshot, cells.into_iter().chain(time).collect(), filter.clone(), sql);
    };
    sql.line("FROM ").parenthesized(|sql| {
        side(pair.after, 1, sql);
        if let Some(before) = pair.before {
            side(before, -1, sql.line("UNION ALL"));
        }
    });
}

fn rows_at(
    source: &Source,
    snapshot: SnapshotId,
    cells: Vec<String>,
    filter: Condition,
    sql: &mut SqlWriter,
) {
    sql.line("SELECT ").list(cells);
    sql.line("FROM ").push(at_snapshot(source, snapshot));
    filter.write_clause("WHERE", sql);
}

fn time_of_row(source: &Source) -> String {
    let Some(tracked) = source.tracked() else { return "CAST(NULL AS timestamp(6))".into() };
    let column = &source.columns[tracked];
    wall_clock_of(&format!("({})", value_of(column)), &column.ty)
}

fn in_times(source: &Source, times: &Ranges) -> Condition {
    let column = source.tracked().map(|index| &source.columns[index]);
    column.map_or(Condition::TRUE, |it| during(&value_of(it), &it.ty, times))
}

fn at_snapshot(source: &Source, snapshot: SnapshotId) -> String {
    format!("{} FOR VERSION AS OF {snapshot}", trino::table(&source.declared.table))
}

fn metadata(source: &Source, kind: &str) -> String {
    let table = &source.declared.table;
    trino::table(&TableName { name: format!("{}${kind}", table.name), ..table.clone() })
}
