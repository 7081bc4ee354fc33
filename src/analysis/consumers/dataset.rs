//! Checks a SPICE data set. QuickSight keeps it as pipec keeps an incremental view, so it is checked
//! as one, whose key is its date column and whose window is its lookback.

use super::lag::{ENDLESS, Lags};
use super::text::{as_text, no_text_form};
use crate::analysis::draft::QueryDraft;
use crate::analysis::tables::{CheckedTables, KnownTable};
use crate::analysis::{increment, template};
use crate::checked::{DataSet, DataSetColumn, Dependence, Input, Key, SpiceType, Template};
use crate::diagnostic::catalog::consumers::{INVALID_DATE_COLUMN, SPICE_MISSES_ROWS};
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, MappedText};
use crate::model::{self, Lookback};
use crate::reach::facts::is_temporal;
use crate::sql::{self, TableColumn, Type, quote};
use crate::time::Duration;

/// The limits of a data set in CloudFormation.
const MAX_COLUMNS: usize = 2_048;
const MAX_NAME_CHARS: usize = 127;

pub(super) fn check(
    tables: &CheckedTables,
    declared: &model::DeclaredDataSet,
    lags: &mut Lags,
    problems: &mut Vec<Diagnostic>,
) -> Option<DataSet> {
    let (from, relation) = tables.named(&declared.from, problems)?;
    let mut found = Vec::new();
    let checked = check_over(tables, declared, (from, relation), lags, &mut found);
    found.retain(|problem| !declared.allow.iter().any(|allowed| allowed.value == problem.code));
    problems.append(&mut found);
    checked
}

fn check_over(
    tables: &CheckedTables,
    declared: &model::DeclaredDataSet,
    (from, relation): (Input, &KnownTable),
    lags: &mut Lags,
    problems: &mut Vec<Diagnostic>,
) -> Option<DataSet> {
    let columns: Vec<_> = relation.table.columns.iter().filter(|it| !it.hidden).collect();
    if columns.iter().any(|column| column.ty.has_error()) {
        return None;
    }
    let selected = date_column(declared, relation, &columns).and_then(|date_column| {
        Ok((date_column, select(declared, &columns, tables.checked.table_of(from))?))
    });
    let (date_column, text) = selected.map_err(|problem| problems.push(problem)).ok()?;
    let query = template::of(&text, &sql::check_query(&text, tables, problems)?, tables.scope());
    let (key, reads) = trace(tables, declared, &query, date_column, problems)?;

    let lag = lags.of_reader(&tables.checked, &key, &reads);
    let column =
        |it: &&TableColumn| DataSetColumn { name: it.name.clone(), ty: spice_type(&it.ty) };
    Some(DataSet {
        declared: declared.clone(),
        id: declared.id_in(&tables.checked.settings.database),
        lookback: lookback(declared, &key, lag, problems),
        columns: columns.iter().map(column).collect(),
        from,
        query,
        key,
        reads,
    })
}

fn date_column(
    declared: &model::DeclaredDataSet,
    relation: &KnownTable,
    columns: &[&TableColumn],
) -> Result<usize, Diagnostic> {
    let index = super::position(&declared.date_column, relation)?;
    let TableColumn { name, ty, declared_at, .. } = columns[index];
    if is_temporal(ty) {
        return Ok(index);
    }
    let help = match columns.iter().find(|column| is_temporal(&column.ty)) {
        Some(other) => format!("name one that is, such as `{}`", other.name),
        None => format!("compute one in `{}`, as with `date_parse`", relation.table.name),
    };
    Err(Diagnostic::new(INVALID_DATE_COLUMN, format!("`{name}` is not a date or a timestamp"))
        .at(declared.date_column.span, "a refresh compares this with a time")
        .also(*declared_at, format!("this is `{ty}`"))
        .help(help))
}

/// Every column, in a type that QuickSight has. It would skip any other.
fn select(
    declared: &model::DeclaredDataSet,
    columns: &[&TableColumn],
    table: &model::TableName,
) -> Result<MappedText, Diagnostic> {
    let from = declared.from.span;
    let too_long = columns.iter().find(|column| column.name.chars().count() > MAX_NAME_CHARS);
    if let Some(column) = too_long.or(columns.get(MAX_COLUMNS)) {
        let message = format!(
            "a data set has at most {MAX_COLUMNS} columns, with names of {MAX_NAME_CHARS} characters"
        );
        let problem = Diagnostic::new(LIMIT_EXCEEDED, message).at(from, "every column is copied");
        return Err(problem.also(column.declared_at, "beyond the limit"));
    }
    let mut text = MappedText::generated("SELECT", from);
    for (index, column) in columns.iter().enumerate() {
        let name = quote::name(&column.name);
        let value = match &column.ty {
            Type::Timestamp { zoned: true, precision } => {
                format!("CAST({name} AT TIME ZONE 'UTC' AS timestamp({precision}))")
            }
            ty if spice_type(ty) != SpiceType::String => name.clone(),
            _ => as_text(column).ok_or_else(|| no_text_form(column, from))?,
        };
        let item = if value == name { value } else { format!("{value} AS {name}") };
        text.push_generated(&format!("{}\n  {item}", if index == 0 { "" } else { "," }), from);
    }
    let table = table.quoted();
    text.push_generated(&format!("\nFROM {table}"), from);
    Ok(text)
}

fn spice_type(ty: &Type) -> SpiceType {
    match *ty {
        Type::Boolean => SpiceType::Boolean,
        Type::Date | Type::Timestamp { .. } => SpiceType::DateTime,
        Type::Decimal { precision, scale: scale @ ..=4 } if precision <= 14 + scale => {
            SpiceType::Fixed
        }
        Type::Decimal { .. } | Type::Real | Type::Double => SpiceType::Float,
        Type::TinyInt | Type::SmallInt | Type::Integer | Type::BigInt => SpiceType::Integer,
        _ => SpiceType::String,
    }
}

/// What the rows of each date depend on, through any plain views.
fn trace(
    tables: &CheckedTables,
    declared: &model::DeclaredDataSet,
    query: &Template,
    date_column: usize,
    problems: &mut Vec<Diagnostic>,
) -> Option<(Key, Vec<(Input, Dependence)>)> {
    let inlined = template::inline(query, tables).transpose();
    let inlined = inlined.map_err(|problem| problems.push(problem)).ok()?;
    let text = inlined.as_ref().map_or(&query.text, |inlined| &inlined.text);
    let draft = QueryDraft {
        scope: tables.scope(),
        name: &declared.name,
        text,
        query: &sql::check_query(text, tables, problems)?,
        inlined: inlined.as_ref().map_or(&[], |inlined| inlined.views.as_slice()),
        is_data_set: true,
        lookups: &declared.lookups,
        followed: &[],
        trusted_reaches: &declared.trusted_reaches,
        allow: &declared.allow,
    };
    increment::of_refresh(&draft, &declared.date_column, date_column, problems)
}

/// A refresh compares a wall-clock time with UTC, so a column in the east is read further back than
/// is asked. That is QuickSight's habit and not its promise, so no lookback is made shorter for it.
fn lookback(
    declared: &model::DeclaredDataSet,
    key: &Key,
    lag: Option<i64>,
    problems: &mut Vec<Diagnostic>,
) -> Lookback {
    if lag == Some(ENDLESS) {
        let message = format!("refreshes of `{}` can miss rows", declared.name.value);
        problems.push(
            Diagnostic::new(SPICE_MISSES_ROWS, message)
                .at(declared.from.span, "through a `follow`, its rows may change however old they are")
                .help("refresh it in full after each such change, and add `allow: [\"spice-misses-rows\"]`"),
        );
        return lookback(declared, key, None, problems);
    }
    let offset = key.clock.smallest_offset().micros;
    let current_period = key.grain.length().longest().saturating_sub(offset);
    let needed = lag.unwrap_or(current_period).saturating_add(offset.max(0)).max(0);
    let enough = Lookback::exceeding(needed, if key.grain.is_below_day() { "hour" } else { "day" });
    let Some(given) = declared.lookback else { return enough };
    if given.duration().micros <= needed {
        let hours = Lookback::exceeding(needed - 1, "hour").duration();
        let clock = match Duration::micros(-offset) {
            behind if offset < 0 => format!(", with {behind} for {}", key.clock),
            _ => String::new(),
        };
        let message = format!("refreshes of `{}` can miss rows", declared.name.value);
        problems.push(
            Diagnostic::new(SPICE_MISSES_ROWS, message)
                .at(given.span, "too short")
                .also(declared.from.span, format!("its rows change up to {hours} back{clock}"))
                .help(format!("write `lookback: \"{enough}\"`, or leave it out"))
                .fix(given.span, format!("\"{enough}\"")),
        );
    }
    given.value
}
