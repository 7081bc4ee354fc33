//! The project as a whole, and the small types that its blocks share.

use std::fmt;

use itertools::Itertools;
use jiff::civil::{Time, Weekday};

use super::fields::Explores;
use super::{
    DeclaredDataSet, DeclaredExport, DeclaredSource, DeclaredUnitTest, DeclaredView, Target,
};
use crate::diagnostic::{MappedText, Span, Spanned};
use crate::sql::quote;
use crate::time::{Clock, Duration};

/// A declared name, in lower case.
pub type Name = Spanned<String>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Project {
    pub settings: Settings,
    /// In order of name.
    pub sources: Vec<DeclaredSource>,
    /// In order of name. Aggregate tables are among them.
    pub views: Vec<DeclaredView>,
    pub explores: Explores,
    /// In order of name.
    pub exports: Vec<DeclaredExport>,
    /// The `quicksight` blocks, in order of name.
    pub datasets: Vec<DeclaredDataSet>,
    pub targets: Vec<Target>,
    /// In order of name.
    pub unit_tests: Vec<DeclaredUnitTest>,
    /// The names, declared and physical, of sources and views whose errors have been reported.
    pub broken: Vec<String>,
}

/// The `project` block.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub name: String,
    pub database: String,
    /// `s3://…/`. Present whenever a view is stored.
    pub location: Option<Spanned<String>>,
    pub clock: Clock,
    pub workgroup: Option<String>,
    pub staging: Staging,
    pub week_start: Weekday,
    pub fiscal_month_offset: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Staging {
    Ctas,
    Insert,
}

/// A table's name in Athena, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName {
    /// Absent for `AwsDataCatalog`, which holds every table that pipec makes.
    pub catalog: Option<String>,
    pub database: String,
    pub name: String,
}

impl TableName {
    /// In `AwsDataCatalog`.
    pub fn new(database: impl Into<String>, name: impl Into<String>) -> Self {
        Self { catalog: None, database: database.into(), name: name.into() }
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.catalog.iter().chain([&self.database, &self.name]).map(String::as_str)
    }

    /// As an entry in the record of `database` refers to it: bare, if it lies there too.
    pub fn relative_to(&self, database: &str) -> String {
        if self.database == database { self.name.clone() } else { self.to_string() }
    }

    /// The opposite of [`Self::relative_to`].
    pub fn resolved(name: &str, database: &str) -> Self {
        let (database, name) = name.split_once('.').unwrap_or((database, name));
        Self::new(database, name)
    }

    /// As a query spells it.
    pub fn quoted(&self) -> String {
        self.parts().map(quote::name).join(".")
    }
}

/// Its parts, with no quotes: for people, and for the record.
impl fmt::Display for TableName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.parts().format("."))
    }
}

/// When a view is due: its own trigger, or its datagroup's.
#[derive(Debug, Clone, PartialEq)]
pub enum Trigger {
    Interval(Schedule),
    /// Due when the query's one value changes.
    Sql(MappedText),
}

/// Once in each interval of the project's clock.
#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    pub interval: Duration,
    pub at: Option<Time>,
    pub on: Option<ScheduleDay>,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScheduleDay {
    Weekday(Weekday),
    OfMonth(u8),
    LastOfMonth,
}
