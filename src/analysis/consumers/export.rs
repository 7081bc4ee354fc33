//! Checks an export, and says how each column is written to its files and folders.

use itertools::Itertools;

use super::text::{as_json, as_text, no_text_form};
use crate::analysis::tables::{CheckedTables, KnownTable};
use crate::analysis::view::spread;
use crate::athena::MAX_WRITERS;
use crate::checked::{Column, Export, ExportColumn, Input, Stored};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::consumers::INVALID_EXPORT;
use crate::model::{self, ExportFormat, Name, count_writers};
use crate::reach::facts::is_temporal;
use crate::sql::{TableColumn, Type, quote};

pub(super) fn check(
    tables: &CheckedTables,
    declared: &model::DeclaredExport,
    problems: &mut Vec<Diagnostic>,
) -> Option<Export> {
    let (input, relation) = tables.named(&declared.from, problems)?;
    if relation.table.columns.iter().any(|column| column.ty.has_error()) {
        return None;
    }
    check_over(tables, declared, input, relation).map_err(|problem| problems.push(problem)).ok()
}

fn check_over(
    tables: &CheckedTables,
    declared: &model::DeclaredExport,
    input: Input,
    relation: &KnownTable,
) -> Result<Export, Diagnostic> {
    let Input::View(id) = input else { return Err(never_runs(declared, relation, "a source")) };
    let (view, table) = (&tables.checked[id], &relation.table.columns);
    let stored = view.stored().ok_or_else(|| never_runs(declared, relation, "a plain view"))?;
    let written = |(column, own): (&TableColumn, &Column)| {
        let value = match declared.format {
            ExportFormat::Json => as_json(column),
            ExportFormat::Csv => as_text(column),
            ExportFormat::Parquet => in_parquet(column, &own.ty),
        };
        Ok(ExportColumn::new(
            column,
            value.ok_or_else(|| no_text_form(column, declared.from.span))?,
        ))
    };
    let field = |name| super::position(name, relation).map(|index| (name, &table[index]));
    let fields: Vec<_> = declared.fields.iter().map(field).try_collect()?;
    let writers = writers(declared, stored, &fields)?;
    let has_time = fields.iter().any(|(_, column)| is_temporal(&column.ty));
    Ok(Export {
        declared: declared.clone(),
        view: id,
        columns: table.iter().zip(&view.columns).map(written).collect::<Result<_, Diagnostic>>()?,
        folders: fields.iter().map(|&(name, column)| folder(name, column)).try_collect()?,
        bucket_column: bucket_column(declared, &view.columns)?,
        periods_at_once: has_time.then_some((MAX_WRITERS / writers.max(1)) as u32),
    })
}

impl ExportColumn {
    fn new(column: &TableColumn, value: String) -> Self {
        let ty = &column.ty;
        let is_free_text = !ty.is_numeric() && !is_temporal(ty) && *ty != Type::Boolean;
        ExportColumn { name: column.name.clone(), value, is_free_text }
    }
}

fn never_runs(declared: &model::DeclaredExport, relation: &KnownTable, what: &str) -> Diagnostic {
    let message = format!("`{}` is {what}, so no run rewrites it", declared.from.value);
    Diagnostic::new(INVALID_EXPORT, message)
        .at(declared.from.span, "must be a stored view")
        .also(relation.table.declared_at, "declared here")
        .help("export a view that has a trigger or an `increment_key`")
}

/// CTAS writes timestamps to the millisecond. Iceberg keeps more digits, which are cut only if the
/// query, whose type is `computed`, never gave them.
fn in_parquet(column: &TableColumn, computed: &Type) -> Option<String> {
    let name = quote::name(&column.name);
    let fits = |ty: &Type| in_milliseconds(ty) == *ty;
    if fits(&column.ty) {
        Some(name)
    } else if fits(computed) {
        Some(format!("CAST({name} AS {})", quote::type_name(&in_milliseconds(&column.ty))))
    } else {
        as_text(column)
    }
}

fn in_milliseconds(ty: &Type) -> Type {
    let inner = |ty: &Type| Box::new(in_milliseconds(ty));
    match ty {
        Type::Timestamp { precision: 4.., zoned } => {
            Type::Timestamp { precision: 3, zoned: *zoned }
        }
        Type::Array(item) => Type::Array(inner(item)),
        Type::Map(key, value) => Type::Map(inner(key), inner(value)),
        Type::Row(fields) => {
            let mut fields = fields.clone();
            fields.iter_mut().for_each(|field| field.ty = in_milliseconds(&field.ty));
            Type::Row(fields)
        }
        other => other.clone(),
    }
}

fn folder(field: &Name, column: &TableColumn) -> Result<ExportColumn, Diagnostic> {
    let value =
        as_text(column).filter(|_| column.ty.parts().next().is_none()).ok_or_else(|| {
            Diagnostic::new(INVALID_EXPORT, format!("`{}` cannot name a folder", field.value))
                .at(field.span, "must hold a single value")
                .also(column.declared_at, format!("this is `{}`", column.ty))
        })?;
    Ok(ExportColumn::new(column, value))
}

/// The folders × files of one period, as far as the view's partitions tell.
fn writers(
    declared: &model::DeclaredExport,
    stored: &Stored,
    fields: &[(&Name, &TableColumn)],
) -> Result<u64, Diagnostic> {
    let values = fields.iter().filter_map(|(name, column)| {
        let partition = stored.storage.partitions.iter().find(|it| it.column.value == name.value);
        let count = partition.map(|it| it.count).or((column.ty == Type::Boolean).then_some(3));
        Some((name.span, count?, "values"))
    });
    let files = declared.file_count.map(|count| (count.span, count.value, "files"));
    count_writers(&values.chain(files).collect_vec(), "the export", "files")
}

/// A field has one value in each folder, and so spreads nothing.
fn bucket_column(
    declared: &model::DeclaredExport,
    columns: &[Column],
) -> Result<Option<usize>, Diagnostic> {
    let Some(files) = declared.file_count.filter(|_| declared.format == ExportFormat::Parquet)
    else {
        return Ok(None);
    };
    let ranks = columns.iter().enumerate().filter_map(|(index, column)| {
        let is_field = declared.fields.iter().any(|field| field.value == column.name);
        Some((is_field, spread(&column.stored_ty)?, index))
    });
    ranks.min().map(|(.., index)| Some(index)).ok_or_else(|| {
        Diagnostic::new(INVALID_EXPORT, "no column can spread this export's rows over its files")
            .at(
                files.span,
                "files are counted by buckets, which cannot be of timestamps or decimals",
            )
            .help("select a number or a string too, or use `format: json` or `csv`")
    })
}
