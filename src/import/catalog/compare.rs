//! Finds each way in which a source no longer matches its table.

use rayon::prelude::*;

use crate::athena::has_projection;
use crate::checked::{Checked, Source, SourceColumn, SourceColumnKind};
use crate::diagnostic::catalog::run::SOURCE_DIFFERS;
use crate::diagnostic::{Diagnostic, Span, closest};
use crate::emit::SERDE_PROPERTY;
use crate::engine::{CatalogTable, Result, TableCatalog, TableKind};
use crate::model::{Partition, PartitionValues, QUOTED_TEXT_SERDE, TableName};
use crate::sql::Type;
use crate::state::fit;
use crate::time::{Moment, TimeFormat};

#[derive(Default)]
pub struct Comparison {
    pub problems: Vec<Diagnostic>,
    /// The tables that pipec is to make, and has not yet.
    pub unmade: Vec<TableName>,
}

/// Fails only if no source could be compared.
pub fn compare(project: &Checked, catalog: &dyn TableCatalog) -> Result<Comparison> {
    let tables: Vec<_> =
        project.sources.par_iter().map(|source| catalog.table(&source.declared.table)).collect();
    let mut comparison = Comparison::default();
    for (source, table) in project.sources.iter().zip(tables) {
        let (declared, name) = (&source.declared, &source.declared.table);
        match table {
            Ok(Some(table)) => comparison.problems.extend(Pair { source, table }.differences()),
            Ok(None) if declared.files.is_some() => comparison.unmade.push(name.clone()),
            Ok(None) => comparison.problems.push(
                Diagnostic::new(SOURCE_DIFFERS, format!("the table `{name}` does not exist"))
                    .at(declared.name.span, "declared here")
                    .help("correct `sql_table_name`, or give the source a `location`"),
            ),
            Err(error) if error.ends_the_run() => return Err(error),
            Err(error) => {
                comparison.problems.push(error.diagnostic().at(declared.name.span, "not compared"));
            }
        }
    }
    Ok(comparison)
}

struct Pair<'a> {
    source: &'a Source,
    table: CatalogTable,
}

impl Pair<'_> {
    fn differences(&self) -> Vec<Diagnostic> {
        let declared = &self.source.declared;
        let places = declared.columns.iter().map(|it| it.name.span);
        let places = places.chain(declared.partitions.iter().map(|it| it.name.span));
        // A catalog may leave out the columns of a view.
        let columns =
            self.source.columns.iter().zip(places).filter(|_| !self.table.columns.is_empty());
        let columns = columns.filter_map(|(column, span)| self.of_column(column, span));
        let projections = declared.partitions.iter().filter_map(|it| self.of_projection(it));
        let whole = self.of_table().into_iter().map(|why| self.problem(declared.name.span, &why));
        whole.chain(columns).chain(projections).collect()
    }

    fn of_table(&self) -> Vec<String> {
        let (declared, table) = (&self.source.declared, &self.table);
        let mut found =
            Vec::from_iter(fit::source_conflict(table, self.source, std::iter::empty()));
        if table.kind == TableKind::Iceberg && !declared.is_iceberg {
            found.push("it is an Iceberg table, which needs `format: iceberg`".into());
        }
        let serdes = declared.files.as_ref().zip(table.properties.get(SERDE_PROPERTY));
        if let Some((files, real)) = serdes.filter(|(files, real)| files.serde() != *real)
            && !found.iter().any(|why| why.contains(SERDE_PROPERTY))
        {
            found.push(format!("its files are read by `{real}`, and not by `{}`", files.serde()));
        }
        // Other partitions may stand as columns, or be left out, in a source that pipec does not make.
        let is_needed = |key: &&String| {
            declared.files.is_some() || self.projection(key, "type") == Some("injected")
        };
        let is_declared =
            |key: &&String| declared.partitions.iter().any(|it| it.name.value == **key);
        let undeclared = table.partition_keys.iter().filter(|it| is_needed(it) && !is_declared(it));
        found.extend(undeclared.map(|key| format!("it is also partitioned by `{key}`")));
        found
    }

    fn of_column(&self, column: &SourceColumn, span: Span) -> Option<Diagnostic> {
        let is_partition = match column.kind {
            SourceColumnKind::Stored => false,
            SourceColumnKind::Partition => true,
            SourceColumnKind::Computed(_) | SourceColumnKind::Hidden => return None,
        };
        let (name, columns) = (&column.name, &self.table.columns);
        let Some((_, real)) = columns.iter().find(|(own, _)| own.to_lowercase() == *name) else {
            let near = closest(name, columns.iter().map(|(own, _)| own.as_str()));
            let hint = near.map(|it| format!(", but has `{it}`")).unwrap_or_default();
            return Some(self.problem(span, &format!("it has no column `{name}`{hint}")));
        };
        // pipec makes quoted text as strings, and casts them.
        let files = self.source.declared.files.as_ref().filter(|_| !is_partition);
        let is_cast = files.is_some_and(|files| files.serde() == QUOTED_TEXT_SERDE);
        let fits =
            |ty: Type| is_same(&ty, &column.ty) || (is_cast && matches!(ty, Type::Varchar(_)));
        let is_key = self.table.partition_keys.iter().any(|it| it.to_lowercase() == *name);
        let why = if Type::parse(real).is_ok_and(|ty| !fits(ty)) {
            format!("`{name}` is `{real}` there, and not `{}`", column.ty)
        } else if is_partition && !is_key && self.table.kind != TableKind::View {
            format!("it is not partitioned by `{name}`")
        } else {
            return None;
        };
        Some(self.problem(span, &why))
    }

    /// A filter in another spelling finds the wrong folders, and Athena does not object.
    fn of_projection(&self, partition: &Partition) -> Option<Diagnostic> {
        let PartitionValues::Date(format) = &partition.values else { return None };
        let (name, real) = (&partition.name, self.projection(&partition.name, "format")?);
        let projected = TimeFormat::java(real).ok()?;
        // A field that is always zero may be declared as fixed text, so a folder's name is compared.
        let sample = Moment::from_civil(jiff::civil::datetime(2001, 2, 3, 4, 5, 6, 0));
        let start = format.parse(&format.format(sample))?;
        (projected.format(start) != format.format(start)).then(|| {
            let why = format!("it projects `{}` as `{real}`, and not as `{format}`", name.value);
            self.problem(name.span, &why)
        })
    }

    fn projection(&self, column: &str, key: &str) -> Option<&str> {
        let properties = Some(&self.table.properties).filter(|it| has_projection(it))?;
        properties.get(&format!("projection.{column}.{key}")).map(String::as_str)
    }

    fn problem(&self, span: Span, why: &str) -> Diagnostic {
        let name = &self.source.declared.table;
        let message = format!("the table `{name}` is not what its source declares: {why}");
        let help = match &name.catalog {
            None => format!(
                "`pipec import --database {} --select {}` prints the table as it is",
                name.database, name.name
            ),
            Some(_) => "correct the source, or the table".into(),
        };
        Diagnostic::new(SOURCE_DIFFERS, message).at(span, "declared here").help(help)
    }
}

/// The catalog keeps neither a text's length nor a timestamp's precision and zone faithfully.
fn is_same(real: &Type, declared: &Type) -> bool {
    let has_same_parts = || real.parts().zip(declared.parts()).all(|(a, b)| is_same(a, b));
    match (real, declared) {
        (Type::Varchar(_), Type::Varchar(_)) | (Type::Timestamp { .. }, Type::Timestamp { .. }) => {
            true
        }
        (Type::Array(_), Type::Array(_)) | (Type::Map(..), Type::Map(..)) => has_same_parts(),
        (Type::Row(ours), Type::Row(theirs)) => {
            ours.iter().map(|it| &it.name).eq(theirs.iter().map(|it| &it.name)) && has_same_parts()
        }
        _ => real == declared,
    }
}
