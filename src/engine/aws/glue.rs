//! What Athena's own API cannot do in the catalog: whole definitions, partitions in bulk, and a
//! table's old versions.

use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Sdk;
use super::failure::Action;
use super::glue_client::GlueClient;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{
    BatchCall, CatalogPartition, ListedTable, PartitionRefusal, Result, TableStorage,
};
use crate::model::TableName;

/// The most that Glue lists or deletes in one call.
const VERSIONS_IN_A_CALL: usize = 100;
const NOT_FOUND: &str = "EntityNotFoundException";

pub struct Glue(GlueClient);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Table {
    version_id: String,
    storage_descriptor: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Partition {
    values: Vec<String>,
    #[serde(default)]
    storage_descriptor: Value,
}

/// The reply to a batch call, which succeeds even if every item has failed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct BatchReply {
    errors: Vec<ItemError>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct ItemError {
    #[serde(alias = "PartitionValueList")]
    partition_values: Vec<String>,
    error_detail: ErrorDetail,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct ErrorDetail {
    error_code: String,
    error_message: String,
}

impl Glue {
    pub fn new(sdk: Arc<Sdk>) -> Self {
        Glue(GlueClient::new(sdk))
    }

    pub fn partitions(&self, table: &TableName) -> Result<Vec<CatalogPartition>> {
        let (request, mut found) = (about(table, json!({"ExcludeColumnSchema": true})), Vec::new());
        self.each_item("glue:GetPartitions", table, request, "Partitions", |it: Partition| {
            let location = it.storage_descriptor["Location"].as_str().unwrap_or_default().into();
            found.push(CatalogPartition { values: it.values, location });
        })?;
        Ok(found)
    }

    pub fn tables(&self, database: &str) -> Result<Vec<ListedTable>> {
        let (request, mut found) = (json!({"DatabaseName": database}), Vec::new());
        self.each_item("glue:GetTables", &database, request, "TableList", |it| found.push(it))?;
        Ok(found)
    }

    pub fn storage(&self, table: &TableName) -> Result<TableStorage> {
        Ok(TableStorage { table: table.clone(), descriptor: self.table(table)?.storage_descriptor })
    }

    pub fn write_partitions(
        &self,
        storage: &TableStorage,
        call: BatchCall,
        partitions: &[CatalogPartition],
    ) -> Result<Vec<PartitionRefusal>> {
        let inputs = partitions.iter().map(|partition| {
            let mut descriptor = storage.descriptor.clone();
            descriptor.insert("Location".into(), partition.location.as_str().into());
            json!({"Values": partition.values, "StorageDescriptor": descriptor})
        });
        let entry = |it: Value| json!({"PartitionValueList": it["Values"], "PartitionInput": it});
        let (action, request, needs_other_call) = match call {
            BatchCall::Create => (
                "glue:BatchCreatePartition",
                json!({"PartitionInputList": inputs.collect_vec()}),
                "AlreadyExistsException",
            ),
            BatchCall::Update => (
                "glue:BatchUpdatePartition",
                json!({"Entries": inputs.map(entry).collect_vec()}),
                NOT_FOUND,
            ),
        };
        let (table, request) = (storage.table.to_string(), about(&storage.table, request));
        let sent = self.0.send(Action { action, resource: &table }, &request);
        let reply: BatchReply = self.0.sdk.runtime.block_on(sent)?;
        let refusal = |ItemError { partition_values: values, error_detail: why }| {
            let resource = &format!("the partition {} of {table}", values.join("/"));
            let error = (why.error_code != needs_other_call).then(|| {
                Action { action, resource }.refused(400, &why.error_code, &why.error_message)
            });
            PartitionRefusal { values, error }
        };
        Ok(reply.errors.into_iter().map(refusal).collect())
    }

    /// Versions are numbered in order, so one old enough to be there tells, with no listing.
    pub fn has_more_versions(&self, table: &TableName, count: u64) -> Result<bool> {
        let newest: u64 = self.table(table)?.version_id.parse().unwrap_or(0);
        let Some(old) = newest.checked_sub(count).filter(|&it| it > 0) else { return Ok(false) };
        let request = about(table, json!({"VersionId": old.to_string()}));
        match self.call::<Value>("glue:GetTableVersion", table, &request) {
            Err(error) if error.problem.message.contains(NOT_FOUND) => Ok(false),
            Err(error) if !error.is(codes::ACCESS_DENIED) => Err(error),
            _ => Ok(true),
        }
    }

    pub fn delete_versions(&self, table: &TableName, kept: u64) -> Result<usize> {
        if !self.has_more_versions(table, kept)? {
            return Ok(0);
        }
        let (request, mut ids) = (about(table, json!({"MaxResults": VERSIONS_IN_A_CALL})), vec![]);
        self.each_item("glue:GetTableVersions", table, request, "TableVersions", |it: Table| {
            ids.extend(it.version_id.parse::<u64>())
        })?;
        let old = ids.iter().sorted().rev().skip(kept as usize).map(u64::to_string).collect_vec();
        let action =
            Action { action: "glue:BatchDeleteTableVersion", resource: &table.to_string() };
        for ids in old.chunks(VERSIONS_IN_A_CALL) {
            let request = about(table, json!({"VersionIds": ids}));
            let reply: BatchReply = self.call(action.action, table, &request)?;
            let mut errors = reply.errors.iter().map(|it| &it.error_detail);
            if let Some(error) = errors.find(|it| it.error_code != NOT_FOUND) {
                return Err(action.refused(400, &error.error_code, &error.error_message));
            }
        }
        Ok(old.len())
    }

    fn table(&self, table: &TableName) -> Result<Table> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Reply {
            table: Table,
        }
        let request = json!({"DatabaseName": table.database, "Name": table.name});
        self.call("glue:GetTable", table, &request).map(|reply: Reply| reply.table)
    }

    /// Passes on what each page lists under `key`.
    fn each_item<T: DeserializeOwned>(
        &self,
        action: &str,
        resource: &impl Display,
        mut request: Value,
        key: &str,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        loop {
            let page: Value = self.call(action, resource, &request)?;
            let items = Option::<Vec<T>>::deserialize(&page[key]).map_err(|error| {
                Action { action, resource: &resource.to_string() }.unanswered(&error)
            });
            items?.into_iter().flatten().for_each(&mut take);
            match page["NextToken"].as_str().filter(|token| !token.is_empty()) {
                Some(token) => request["NextToken"] = token.into(),
                None => return Ok(()),
            }
        }
    }

    fn call<T: DeserializeOwned>(
        &self,
        action: &str,
        resource: &impl Display,
        body: &Value,
    ) -> Result<T> {
        let (sdk, action) = (&self.0.sdk, Action { action, resource: &resource.to_string() });
        sdk.call(&sdk.stop, || self.0.send(action, body))
    }
}

fn about(table: &TableName, mut request: Value) -> Value {
    request["DatabaseName"] = table.database.as_str().into();
    request["TableName"] = table.name.as_str().into();
    request
}
