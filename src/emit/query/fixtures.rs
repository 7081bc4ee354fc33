//! The WITH clause of a unit test, which has a relation in place of each table that the view reads.

use itertools::Itertools;

use super::authored;
use super::rows::{Rows, floor};
use super::scan::{value_of, write_input_from};
use crate::checked::{Checked, Fixture, Input, Source, SourceColumnKind, UnitTest, ViewId};
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::model::{MisplacedRows, Partition, PartitionDatatype, PartitionValues};
use crate::plan::{Batch, TableLayout};
use crate::sql::Type;
use crate::time::{Duration, Interval, Moment};

/// Before any folder: the start of 1900.
const LONG_AGO: Moment = Moment::from_micros(-25_567 * Duration::DAY.micros);

#[derive(Clone, Copy)]
pub struct Fixtures<'a> {
    pub project: &'a Checked,
    pub test: &'a UnitTest,
}

impl Fixtures<'_> {
    /// It has the columns that the input's table has in Athena.
    pub fn relation(self, input: Input) -> String {
        format!("pipec_test_{}", self.project.name_of(input))
    }

    pub fn start_query(self) -> SqlWriter {
        let mut sql = SqlWriter::new(self.test.name.span);
        let given = self.test.given.iter().map(|(input, fixture)| (*input, Some(fixture)));
        let computed = self.test.computed.iter().map(|view| (Input::View(*view), None));
        for (index, (input, fixture)) in given.chain(computed).enumerate() {
            let start = if index == 0 { sql.line("WITH ") } else { sql.push(",").line("") };
            start.push(self.relation(input)).push(" AS ").parenthesized(|sql| {
                match (input, fixture) {
                    (Input::View(view), _) => self.write_table(view, fixture, sql),
                    (Input::Source(id), Some(fixture)) => {
                        write_source(&self.project[id], fixture, sql)
                    }
                    (Input::Source(_), None) => unreachable!("only a view is computed"),
                }
            });
        }
        sql
    }

    /// A view's rows as they would be stored: all of them, or those that a run of `periods` would write.
    pub fn write_rows(self, view: ViewId, periods: Option<Interval>, sql: &mut SqlWriter) {
        let query = |sql: &mut SqlWriter| self.write_query(view, periods, sql);
        Rows::of_query(self.project, view, periods.or(self.stored(view)), &query)
            .write_own_columns(sql);
    }

    /// Every period, which leaves out the rows whose key is NULL, as a run does.
    fn stored(self, view: ViewId) -> Option<Interval> {
        self.project[view].increment().map(|_| Interval::since(Moment::EARLIEST))
    }

    fn write_table(self, id: ViewId, fixture: Option<&Fixture>, sql: &mut SqlWriter) {
        let view = &self.project[id];
        let query = |sql: &mut SqlWriter| match fixture {
            Some(fixture) => {
                let columns = view.columns.iter().map(|it| (it.name.as_str(), &it.stored_ty));
                write_padded(fixture, columns.enumerate(), sql)
            }
            None => self.write_query(id, None, sql),
        };
        let rows =
            Rows::of_query(self.project, id, self.stored(id).filter(|_| fixture.is_none()), &query);
        let rows = if fixture.is_some() { rows.unconverted() } else { rows };
        match TableLayout::of(view) {
            Some(layout) => rows.write_table_columns(&layout, None, sql),
            None => rows.write_own_columns(sql),
        }
    }

    fn write_query(self, view: ViewId, periods: Option<Interval>, sql: &mut SqlWriter) {
        let Fixtures { project, test } = self;
        let (holes, batch) =
            (test.holes(&project.views, view), periods.map_or(Batch::Whole, Batch::Periods));
        let ranges = holes.iter().map(|hole| hole.range.clone());
        authored::write(sql.line(""), &project[view].query.text, ranges, |sql, index| {
            let hole = &holes[index];
            let mut read = batch.scan(project, hole);
            // A run finds such rows in whichever folder they lie.
            let source = hole.input.source().map(|id| &project[id].declared);
            read.folders
                .take_if(|_| source.is_some_and(|it| it.misplaced_rows == MisplacedRows::Include));
            write_input_from(project, hole, &read, &self.relation(hole.input), sql);
        });
    }
}

pub fn write_fixture(fixture: &Fixture, sql: &mut SqlWriter) {
    authored::write(sql.line(""), &fixture.query, [], |_, _| ());
}

/// Selects `columns`, each with its index in the table. Those that the fixture lacks are NULL.
fn write_padded<'a>(
    fixture: &Fixture,
    columns: impl Iterator<Item = (usize, (&'a str, &'a Type))>,
    sql: &mut SqlWriter,
) {
    sql.line("SELECT ").list(columns.map(|(index, (name, ty))| {
        match fixture.columns.contains(&index) {
            true => trino::name(name),
            false => format!("CAST(NULL AS {}) AS {}", trino::type_name(ty), trino::name(name)),
        }
    }));
    sql.line("FROM ").parenthesized(|sql| write_fixture(fixture, sql)).push(" AS given");
}

fn write_source(source: &Source, fixture: &Fixture, sql: &mut SqlWriter) {
    let columns = source.columns.iter().enumerate();
    let stored =
        columns.filter(|(_, it)| !matches!(it.kind, SourceColumnKind::Computed(_))).collect_vec();
    sql.line("SELECT ").list(stored.iter().map(|&(index, column)| {
        let partition = source.declared.partitions.iter().find(|it| it.name.value == column.name);
        let left_out = partition.filter(|_| !fixture.columns.contains(&index));
        let name = trino::name(&column.name);
        left_out
            .and_then(|it| folder_value(source, it))
            .map_or(name.clone(), |it| format!("{it} AS {name}"))
    }));
    let typed = stored.iter().map(|&(index, it)| (index, (it.name.as_str(), &it.ty)));
    sql.line("FROM ").parenthesized(|sql| write_padded(fixture, typed, sql)).push(" AS padded");
}

/// A date partition's value in the folder where a row lies if it is neither late nor early.
fn folder_value(source: &Source, partition: &Partition) -> Option<String> {
    let PartitionValues::Date(format) = &partition.values else { return None };
    let (folders, tracked) =
        (source.declared.folders.as_ref()?, &source.columns[source.tracked()?]);
    let (value, zone) = (value_of(tracked), trino::string(folders.clock.name()));
    let time = match tracked.ty {
        Type::Timestamp { zoned: true, .. } => format!("at_timezone({value}, {zone})"),
        _ if source.declared.clock == folders.clock => value,
        _ => {
            let own = trino::string(source.declared.clock.name());
            format!("at_timezone(with_timezone(CAST({value} AS timestamp(6)), {own}), {zone})")
        }
    };
    let first = trino::timestamp(folders.grain.floor(LONG_AGO));
    let folder = floor(folders.grain, &format!("CAST({time} AS timestamp(6))"), &first);
    let text = || format!("format_datetime({folder}, {})", trino::string(&format.to_java()));
    Some(match partition.datatype {
        PartitionDatatype::String => text(),
        PartitionDatatype::Int => format!("CAST({} AS integer)", text()),
        PartitionDatatype::Date => format!("CAST({folder} AS date)"),
        PartitionDatatype::Timestamp => folder,
    })
}
