//! Where pipec keeps its own objects in S3.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::checked::{Checked, ChosenTarget};
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Error, Result};
use crate::model::TableName;

/// Each database has a folder, `<location>/<database>/_pipec/`, with the entries of its tables. That
/// of the project's default database has all the rest. No view's name starts with `_`.
pub struct Places {
    location: String,
    root: String,
    /// Under a target: production's location, for each of production's databases.
    of_production: BTreeMap<String, String>,
}

impl Places {
    pub fn of(project: &Checked) -> Result<Places> {
        let Some(location) = &project.settings.location else {
            return Err(Error::new(
                codes::AWS_SETUP,
                "the project has no `location` to keep its record in",
            )
            .help("add `location: \"s3://bucket/folder/\"` to the `project` block"));
        };
        let of_production =
            project.target.iter().flat_map(|ChosenTarget { production, .. }| {
                let location = production.settings.location.as_ref().unwrap_or(location);
                production.databases().map(|it| (it.to_owned(), location.value.clone()))
            });
        let own = Places::below(location, &project.settings.database);
        Ok(Places { of_production: of_production.collect(), ..own })
    }

    pub fn below(location: &str, database: &str) -> Places {
        let (root, of_production) = (root(location, database), BTreeMap::new());
        Places { location: location.into(), root, of_production }
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn lock(&self) -> String {
        format!("{}lock.json", self.root)
    }

    pub fn entry(&self, TableName { database, name, .. }: &TableName) -> String {
        let location = self.of_production.get(database).unwrap_or(&self.location);
        format!("{}record/{name}.json", root(location, database))
    }

    /// What was last seen of the source with this key, which may hold any character.
    pub fn watched(&self, key: &str) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-');
        format!("{}watch/{}.json", self.root, utf8_percent_encode(key, ESCAPED))
    }

    /// For a workgroup that has no place for query results.
    pub fn results(&self) -> String {
        format!("{}results/", self.root)
    }

    /// Empty objects that say when a Hive view's partitions were replaced.
    pub fn receipts(&self, table: &TableName) -> String {
        format!("{}published/{}/", root(&self.location, &table.database), table.name)
    }
}

fn root(location: &str, database: &str) -> String {
    format!("{location}{database}/_pipec/")
}
