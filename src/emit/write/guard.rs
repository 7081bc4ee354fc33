//! Queries that fail on purpose, so that a script stops before it publishes a bad batch.
//!
//! Athena documents no way to raise an error. So each casts its message to a boolean, which fails
//! with the message in the error's text.

use crate::athena::HIVE_NULLS;
use crate::checked::{Audit, Checked, ViewId};
use crate::diagnostic::MappedText;
use crate::emit::query::{Rows, audit};
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::model::TableName;
use crate::plan::{AuditOf, TableLayout};
use crate::time::{Clock, Duration, Instant, InstantRange, Interval};

const MARK: &str = "pipec: ";

/// The message of the guard that caused an error of Athena's, if one did.
pub fn refusal(error: &str) -> Option<&str> {
    let (_, rest) = error.split_once(&format!("'{MARK}"))?;
    Some(rest.rsplit_once("' to ").map_or(rest, |(message, _)| message))
}

/// One that only warns returns its message as a row.
pub(super) fn audit(project: &Checked, view: ViewId, audit: &Audit, of: &AuditOf) -> MappedText {
    let mut sql = SqlWriter::new(audit.name.span);
    let message = format!(
        "the audit {} of {} failed. Rows returned: ",
        audit.title(),
        project[view].name.value
    );
    let (count, from) =
        ("CAST(count(*) AS varchar)", |sql: &mut _| audit::write_from(project, of, sql));
    if audit.is_warning {
        from(sql.line(format!("SELECT {} || {count} AS warning", trino::string(&message))));
        sql.line("HAVING count(*) > 0");
    } else {
        write_failure(&message, count, &mut sql, from);
    }
    sql.finish()
}

pub(super) fn values_are_listed(
    layout: &TableLayout,
    table: &TableName,
    index: usize,
) -> MappedText {
    let partition = &layout.stored.storage.partitions[index];
    let name = &partition.column.value;
    let column = trino::name(name);
    let text = format!("CAST({column} AS varchar)");
    let listed = partition.values.iter().map(|value| trino::string(value));
    let view = &layout.view.name.value;
    let message = match partition.values.is_empty() {
        true => format!(
            "on Hive, the partition {name} of {view} takes only printable ASCII, and not an empty value or "
        ),
        false => format!("the values of the partition {name} of {view} lack "),
    };

    let mut sql = SqlWriter::new(partition.column.span);
    write_failure(&message, &format!("coalesce(min({text}), 'NULL')"), &mut sql, |sql| {
        sql.line("FROM ").push(trino::table(table));
        sql.line(format!("WHERE {column} IS NULL OR "));
        match partition.values.is_empty() {
            true => {
                sql.push(format!("NOT regexp_like({text}, '^[ -~]+\\z') OR {text} IN ("));
                sql.list(HIVE_NULLS.iter().map(|it| trino::string(it))).push(")")
            }
            false => sql.push(format!("{text} NOT IN (")).list(listed).push(")"),
        };
    });
    sql.finish()
}

/// A source with no row has lost its files, or never had them. A row whose key is NULL, or is not the
/// start of a period, would belong to no partition.
pub(super) fn history_fits(project: &Checked, view: ViewId, periods: Interval) -> MappedText {
    let (rows, name) = (Rows::of_history(project, view, periods), &project[view].name);
    let mut sql = SqlWriter::new(name.span);
    write_failure(&format!("the history of {} has ", name.value), "min(fault)", &mut sql, |sql| {
        sql.line("FROM ").parenthesized(|sql| {
            sql.line("SELECT 'no rows' AS fault");
            sql.line("WHERE NOT EXISTS ").parenthesized(|sql| rows.write_query(sql));
            sql.line("UNION ALL");
            rows.write_strays("a key that starts no period: ", sql);
        });
        sql.push(" AS faults");
    });
    sql.finish()
}

pub(super) fn is_empty(layout: &TableLayout, table: &TableName) -> MappedText {
    let mut sql = SqlWriter::new(layout.view.name.span);
    let message = "this run id has been used before. Rows already in its folder: ";
    write_failure(message, "CAST(count(*) AS varchar)", &mut sql, |sql| {
        sql.line("FROM ").push(trino::table(table));
    });
    sql.finish()
}

/// Compares the offset at both ends of each of pipec's rules, and once a day between them.
pub(super) fn zone_agrees(layout: &TableLayout, clock: &Clock, during: InstantRange) -> MappedText {
    const DAY: i64 = 86_400;
    // `sequence` gives only so many entries.
    const LONGEST: i64 = 9_000 * DAY;
    let second = |instant: Instant| instant.timestamp().as_second();
    let rules = clock.offsets_during(during).flat_map(|(range, offset)| {
        let (end, minutes) = (second(range.end), offset.micros / Duration::MINUTE.micros);
        let starts = (second(range.start)..end).step_by(LONGEST as usize);
        starts.map(move |start| format!("({start}, {}, {minutes})", end.min(start + LONGEST) - 1))
    });
    let shown = format!("from_unixtime(instant, {})", trino::string(clock.name()));
    let message = format!("Athena and pipec have different rules for the time zone {clock}, from ");

    let origin = layout.key.as_ref().map_or(layout.view.name.span, |it| it.key.name.span);
    let mut sql = SqlWriter::new(origin);
    write_failure(
        &message,
        "CAST(date(from_unixtime(min(instant))) AS varchar)",
        &mut sql,
        |sql| {
            sql.line("FROM (VALUES ").list(rules).push(") AS rules (since, until, minutes)");
            sql.line(format!(
                "CROSS JOIN UNNEST(sequence(since, until, {DAY}) || until) AS samples (instant)"
            ));
            sql.line(format!("WHERE timezone_hour({shown}) * 60")).start_line(2);
            sql.push(format!("+ timezone_minute({shown}) <> minutes"));
        },
    );
    sql.finish()
}

/// Fails if `from` has a row, saying `message` and then the aggregate `detail`.
fn write_failure(
    message: &str,
    detail: &str,
    sql: &mut SqlWriter,
    from: impl FnOnce(&mut SqlWriter),
) {
    sql.line("SELECT CAST").parenthesized(|sql| {
        sql.line(trino::string(&format!("{MARK}{message}")))
            .line(format!("|| {detail} AS boolean"));
    });
    from(sql);
    sql.line("HAVING count(*) > 0");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guards_message_is_found_in_athenas_error() {
        let error = "INVALID_CAST_ARGUMENT: Cannot cast 'pipec: r lacks it's' to BOOLEAN";
        assert_eq!(refusal(error), Some("r lacks it's"));
        assert_eq!(refusal("INVALID_CAST_ARGUMENT: Cannot cast 'x' to INT"), None);
    }
}
