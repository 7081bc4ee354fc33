//! What SQL is checked against: the tables so far and, for a view's key and audits, the view
//! itself.

use super::tables::{CheckedTables, KnownTable};
use crate::checked::Input;
use crate::diagnostic::{Diagnostic, MappedText};
use crate::lookml;
use crate::reach::facts::{Lineage, Node, TableTime, TimeEncoding, is_zoned};
use crate::sql::{self, Catalog, Lookup, Query, Table, TableId, Type};
use crate::time::Clock;

#[derive(Clone, Copy)]
pub struct QueryScope<'a> {
    pub tables: &'a CheckedTables,
    /// The view that is being checked.
    pub own: Option<&'a KnownTable>,
}

impl<'a> QueryScope<'a> {
    #[must_use]
    pub fn with(self, own: &'a KnownTable) -> Self {
        Self { own: Some(own), ..self }
    }

    pub fn relation(self, id: TableId) -> Option<&'a KnownTable> {
        self.own.filter(|own| own.table.id == id).or_else(|| Some(self.tables.get(id)?.1))
    }

    /// The position of the `<key>_partition` column, which is the only one that a view hides.
    pub fn key_partition(self, id: TableId) -> Option<usize> {
        let is_source = matches!(self.tables.get(id), Some((Input::Source(_), _)));
        self.relation(id).filter(|_| !is_source)?.table.columns.iter().position(|it| it.hidden)
    }

    pub fn lineage<'q>(self, query: &'q Query) -> (Lineage<'q>, Node<'q>)
    where
        'a: 'q,
    {
        let time = |id| self.relation(id).map_or(TableTime::UNKNOWN, |relation| &relation.time);
        Lineage::new(query, query.tables.iter().map(|used| time(used.table)).collect())
    }

    fn describe_first_column(self, query: &Query) -> Option<(Type, Option<Clock>)> {
        let (lineage, _) = self.lineage(query);
        let (ty, time) =
            (&query.outputs.first()?.ty, lineage.column_time(*query.root.columns.first()?));
        let wall_clock = time
            .time_type(&TimeEncoding::WallClock)
            .filter(|_| !is_zoned(ty) || time.zone.is_some());
        Some((ty.clone(), wall_clock.and_then(|wall_clock| wall_clock.clock.clone())))
    }
}

impl Catalog for QueryScope<'_> {
    fn table(&self, name: &[String]) -> Lookup<'_> {
        match self.own.filter(|own| self.tables.id_named(name) == Some(own.table.id)) {
            Some(own) => Lookup::Found(&own.table),
            None => self.tables.table(name),
        }
    }

    fn table_names(&self) -> Vec<&str> {
        self.tables.table_names()
    }
}

impl lookml::TypedCatalog for QueryScope<'_> {
    fn describe(
        &self,
        expr: &MappedText,
        table: &Table,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<(Type, Option<Clock>)> {
        self.describe_first_column(&sql::check_expression(expr, table, problems)?)
    }

    fn describe_query(
        &self,
        query: &MappedText,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<(Type, Option<Clock>)> {
        self.describe_first_column(&sql::check_query(query, self, problems)?)
    }
}
