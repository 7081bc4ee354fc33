//! Types the rows of a `given` or an `expect`.

use itertools::Itertools;

use crate::analysis::tables::{CheckedTables, KnownTable};
use crate::checked::{Fixture, Input, SourceColumnKind};
use crate::diagnostic::catalog::analysis::INVALID_TEST;
use crate::diagnostic::{Diagnostic, MappedText, Span};
use crate::model::DeclaredFixture;
use crate::model::csv::Sheet;
use crate::sql::{self, Table, TableColumn, Type, quote};

pub fn check(
    tables: &CheckedTables,
    (input, known): (Input, &KnownTable),
    declared: &DeclaredFixture,
    problems: &mut Vec<Diagnostic>,
) -> Option<Fixture> {
    let columns = Columns { tables, input, table: &known.table };
    if known.table.columns.iter().any(|column| column.ty.has_error()) {
        return None;
    }
    match declared.delimiter {
        Some(delimiter) => of_csv(&columns, declared, delimiter, problems),
        None => of_sql(&columns, declared, problems),
    }
}

/// Those of the table that a fixture is for.
struct Columns<'a> {
    tables: &'a CheckedTables,
    input: Input,
    table: &'a Table,
}

impl Columns<'_> {
    /// Without the partition that a view's table gains, which follows from the others.
    fn names(&self) -> Vec<&str> {
        let columns = self.table.columns.iter();
        let named = columns.filter(|it| !it.hidden || self.input.source().is_some());
        named.map(|it| it.name.as_str()).collect()
    }

    fn position(&self, name: &str, place: Span) -> Result<usize, Diagnostic> {
        let (table, names) = (self.table, self.names());
        let Some(index) = names.iter().position(|it| *it == name) else {
            let message = format!("`{}` has no column `{}`", table.name, name.escape_debug());
            let problem = invalid(message, place, "not one of its columns");
            return Err(Diagnostic { fix: None, ..problem.suggest(name, names) });
        };
        let kind = self.input.source().map(|it| &self.tables.checked[it].columns[index].kind);
        if let Some(SourceColumnKind::Computed(_)) = kind {
            let problem = invalid(format!("`{name}` is computed"), place, "a test cannot set it");
            return Err(problem
                .also(table.columns[index].declared_at, "declared here")
                .help("give the columns that it is computed from"));
        }
        Ok(index)
    }
}

fn of_csv(
    all: &Columns,
    declared: &DeclaredFixture,
    delimiter: u8,
    problems: &mut Vec<Diagnostic>,
) -> Option<Fixture> {
    let read = Sheet::read(&declared.text, delimiter, &all.names()).and_then(|sheet| {
        let columns = sheet.header.iter().map(|name| all.position(name, name.span));
        Ok((columns.collect::<Result<Vec<_>, _>>()?, sheet))
    });
    let (columns, sheet) = read.map_err(|problem| problems.push(problem)).ok()?;
    let typed = columns.iter().map(|&index| all.table.columns[index].clone()).collect_vec();
    Some(Fixture { query: sheet.query(&typed, declared.span, problems)?, columns })
}

fn of_sql(
    all: &Columns,
    declared: &DeclaredFixture,
    problems: &mut Vec<Diagnostic>,
) -> Option<Fixture> {
    let text = &declared.text;
    let query = sql::check_query(text, all.tables, problems)?;
    sql::lint(text, &query, problems);
    if let Some(used) = query.tables.first() {
        let place = text.span_of(used.range.clone());
        problems.push(invalid("a unit test reads no table".into(), place, "spell the rows out"));
        return None;
    }
    let (mut sql, mut columns) = (MappedText::generated("SELECT", declared.span), Vec::new());
    for output in &query.outputs {
        let place = text.span_of(output.range.clone());
        let found = match &output.name {
            Some(name) => all.position(name, place),
            None => Err(invalid("this column has no name".into(), place, "add `AS` and a name")),
        };
        let fitting = found.and_then(|index| {
            let column = &all.table.columns[index];
            let message = match &column.ty {
                _ if columns.contains(&index) => format!("`{}` is given twice", column.name),
                ty if fits(&output.ty, ty) => return Ok((index, column)),
                ty => format!("`{}` is `{ty}`", column.name),
            };
            Err(invalid(message, place, &format!("this is `{}`", output.ty)))
        });
        let (index, column) = fitting.map_err(|problem| problems.push(problem)).ok()?;
        let (value, name) = (cast(column, &output.ty), quote::name(&column.name));
        let comma = if columns.is_empty() { "" } else { "," };
        sql.push_generated(&format!("{comma}\n  {value} AS {name}"), place);
        columns.push(index);
    }
    sql.push_generated("\nFROM (\n", declared.span);
    sql.push(text);
    sql.push_generated("\n) AS cells", declared.span);
    Some(Fixture { query: sql, columns })
}

/// Fails the query if it would round or cut the value, since a wrong expectation could then pass.
fn cast(column: &TableColumn, given: &Type) -> String {
    let (name, ty) = (quote::name(&column.name), quote::type_name(&column.ty));
    let cast = format!("CAST({name} AS {ty})");
    let is_exact =
        !matches!(column.ty, Type::Real | Type::Double) && column.ty.parts().next().is_none();
    if !is_exact || given.coerces_to(&column.ty) || given.common_supertype(&column.ty).is_none() {
        return cast;
    }
    let message = quote::string(&format!("{} is {}, and cannot hold ", column.name, column.ty));
    let failure = format!("CAST({message} || CAST({name} AS varchar) AS boolean)");
    format!("CASE WHEN {cast} = {name} THEN {cast} WHEN {failure} THEN NULL END")
}

/// A cast would round a fraction to a whole number, and a wrong expectation would pass.
fn fits(given: &Type, wanted: &Type) -> bool {
    let is_rounded = wanted.is_integral() && given.is_numeric() && !given.is_integral();
    given.casts_to(wanted) && given.keeps_fields_in(wanted) && !is_rounded
}

pub fn invalid(message: String, place: Span, label: &str) -> Diagnostic {
    Diagnostic::new(INVALID_TEST, message).at(place, label)
}
