//! An audit's query, and the questions about the rows that it finds.

use super::keys::KeyValues;
use super::rows::{Rows, period_of};
use super::scan::{column_names, fill_holes, scan, scan_view, write_query, write_subquery};
use crate::checked::{AuditInput, Checked, Hole, Test, TestKind, ViewId};
use crate::diagnostic::MappedText;
use crate::emit::condition::Condition;
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::plan::steps::{AuditedBatch, KeptRows};
use crate::plan::{AuditOf, Batch, Buckets, Reads, Scan, TableLayout, batches};
use crate::time::Ranges;

/// Counts the rows at fault, by their period if the audit gives that.
pub fn violations(project: &Checked, audit: &AuditOf) -> MappedText {
    let period = match *audit {
        AuditOf::Batch(view, index, _) => {
            let view = &project[view];
            let has_period = view.stored().is_some_and(|it| it.audits[index].has_period);
            view.increment().filter(|_| has_period).map(|it| period_of(view, &it.key))
        }
        AuditOf::Test(_) => None,
    };
    let period = period.unwrap_or("NULL".into());
    let mut sql = over(project, audit, &format!("CAST({period} AS varchar), count(*)"));
    sql.line("GROUP BY 1");
    sql.finish()
}

pub fn some_violations(project: &Checked, audit: &AuditOf, limit: usize) -> MappedText {
    let mut sql = over(project, audit, "*");
    sql.line(format!("LIMIT {limit}"));
    sql.finish()
}

/// For people to run. It computes the batch again, since its staging table is dropped.
pub fn all_violations(project: &Checked, audit: &AuditOf) -> MappedText {
    let mut sql = SqlWriter::new(audit.name(project).span);
    write(project, audit, false, &mut sql);
    sql.finish()
}

fn over(project: &Checked, audit: &AuditOf, items: &str) -> SqlWriter {
    let mut sql = SqlWriter::new(audit.name(project).span);
    sql.line("SELECT ").push(items);
    write_from(project, audit, &mut sql);
    sql
}

/// A FROM clause for the rows at fault.
pub fn write_from(project: &Checked, audit: &AuditOf, sql: &mut SqlWriter) {
    sql.line("FROM ").parenthesized(|sql| write(project, audit, true, sql)).push(" AS violations");
}

fn write(project: &Checked, audit: &AuditOf, is_staged: bool, sql: &mut SqlWriter) {
    match *audit {
        AuditOf::Batch(id, index, ref batch) => {
            let layout = TableLayout::of(&project[id]).expect("only a stored view has a batch");
            let audited = Audited { project, id, layout: &layout, batch, is_staged };
            fill_holes(&layout.stored.audits[index].query, sql, |hole, sql| {
                audited.fill(hole, sql)
            });
        }
        AuditOf::Test(index) => {
            if let Test { kind: TestKind::Audit(audit), .. } = &project.tests[index] {
                write_query(project, &audit.query, &Batch::Whole.into(), sql);
            }
        }
    }
}

struct Audited<'a> {
    project: &'a Checked,
    id: ViewId,
    layout: &'a TableLayout<'a>,
    batch: &'a AuditedBatch,
    is_staged: bool,
}

impl Audited<'_> {
    fn fill(&self, hole: &Hole<AuditInput>, sql: &mut SqlWriter) {
        let (view, all) = (self.layout.view, Ranges::all());
        let names = || column_names(view, hole);
        let from_batch = |sql: &mut SqlWriter, rest: &dyn Fn(&mut SqlWriter)| {
            write_subquery(hole, names(), sql, |sql| rest(self.write_from_batch(sql)))
        };
        match hole.input {
            AuditInput::Table(input) => scan(self.project, input, hole, &Scan::everything(), sql),
            AuditInput::Batch if self.is_staged => {
                scan_view(view, &self.batch.staging, hole, &all, sql)
            }
            AuditInput::Batch => from_batch(sql, &|_| ()),
            AuditInput::Stored if self.batch.has_table => {
                scan_view(view, &view.table, hole, &all, sql)
            }
            AuditInput::Stored => {
                from_batch(sql, &|sql| Condition::any([]).write_clause("WHERE", sql))
            }
            AuditInput::Published => from_batch(sql, &|sql| self.write_kept(names(), sql)),
        }
    }

    fn write_from_batch<'s>(&self, sql: &'s mut SqlWriter) -> &'s mut SqlWriter {
        if self.is_staged {
            return sql.line("FROM ").push(trino::table(&self.batch.staging));
        }
        // The keys that changed are dropped with the staging table, so every key is computed.
        let rows = match self.layout.view.merge() {
            Some(_) => Rows::in_full(self.project, self.id, None),
            None => Rows::of_batch(self.project, self.id, self.batch.reads.clone()),
        };
        let batch = |sql: &mut SqlWriter| rows.write_table_columns(self.layout, None, sql);
        sql.line("FROM ").parenthesized(batch).push(" AS batch")
    }

    fn write_kept(&self, names: Vec<String>, sql: &mut SqlWriter) {
        let view = self.layout.view;
        let select = |sql: &mut SqlWriter| {
            sql.line("UNION ALL").line("SELECT ").list(names.iter().map(|it| format!("kept.{it}")));
        };
        let select_stored = |sql: &mut SqlWriter| {
            select(sql);
            sql.line(format!("FROM {} AS kept", trino::table(&view.table)));
        };
        match (&self.batch.beside, &self.layout.key) {
            (KeptRows::InPeriods { stored, computed, .. }, Some(key)) => {
                select_stored(sql);
                let column = format!("kept.{}", trino::name(key.name));
                Condition::any(stored.iter().map(|it| key.touching(&column, it)))
                    .write_clause("WHERE", sql);
                for batch in batches(self.project, self.id, computed) {
                    let rows = Rows::of_batch(
                        self.project,
                        self.id,
                        Reads { batch, ..self.batch.reads.clone() },
                    );
                    select(sql);
                    sql.line("FROM ")
                        .parenthesized(|sql| rows.write_table_columns(self.layout, None, sql));
                    sql.push(" AS kept");
                }
            }
            (KeptRows::OfOtherKeys(staged), _) if self.is_staged => {
                let key = KeyValues::stored(view, "kept");
                if let Some(keys) = &staged.keys {
                    select_stored(sql);
                    sql.line(format!("LEFT JOIN {} AS changed", trino::table(keys)));
                    key.matches(view, "changed").write_clause("ON", sql);
                    sql.line("WHERE changed.pipec_null_1 IS NULL");
                } else if staged.buckets != Buckets::ALL {
                    select_stored(sql);
                    let Buckets { start, end } = staged.buckets;
                    let others = [(0, start), (end, Buckets::COUNT)]
                        .into_iter()
                        .filter(|(start, end)| start < end);
                    Condition::any(others.map(|(start, end)| key.lies_in(Buckets { start, end })))
                        .write_clause("WHERE", sql);
                }
            }
            _ => {}
        }
    }
}
