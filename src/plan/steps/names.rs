//! The names and folders of the tables that pipec makes. No two writes share a staging table.

use sha2::{Digest, Sha256};

use super::BatchAttempt;
use crate::model::{StorageKind, TableName};
use crate::plan::{RunKind, TableLayout};

const ICEBERG_FOLDER: &str = "iceberg/";

/// Starts the name of each folder that a write makes in a view's own.
pub const RUN_FOLDER_PREFIX: &str = "run_";

/// Together these leave a staging table's name within Glue's 255 bytes.
const MAX_VIEW_LENGTH: usize = 128;
const MAX_RUN_ID_LENGTH: usize = 48;

/// A table that pipec makes, and its folder.
#[derive(Debug, Clone, PartialEq)]
pub struct TablePlace {
    pub table: TableName,
    /// `s3://…/`.
    pub folder: String,
}

/// Starts the name of each of a table's staging tables.
pub fn staging_prefix(table: &str) -> String {
    format!("{}__{RUN_FOLDER_PREFIX}", word(table, MAX_VIEW_LENGTH))
}

/// A run id as it stands in names and paths.
pub(super) fn run_word(run_id: &str) -> String {
    word(run_id, MAX_RUN_ID_LENGTH)
}

impl TablePlace {
    /// The view's own table.
    pub(super) fn of_view(layout: &TableLayout) -> Self {
        let storage = &layout.stored.storage;
        // Locations are read recursively, and Iceberg wants its own, so only a table that reads
        // nothing but registered partitions can lie above the folders of the runs.
        let below = match storage.kind {
            StorageKind::Iceberg => ICEBERG_FOLDER,
            StorageKind::Hive if layout.partitions.is_empty() => "empty/",
            StorageKind::Hive => "",
        };
        Self { table: layout.view.table.clone(), folder: format!("{}{below}", storage.location) }
    }

    pub(super) fn of_staging(
        layout: &TableLayout,
        run_id: &str,
        kind: RunKind,
        attempt: BatchAttempt,
    ) -> Self {
        let script = match kind {
            RunKind::FirstBuild | RunKind::FullRefresh => "initial",
            RunKind::Increment { .. } => "incremental",
            RunKind::Backfill => "backfill",
        };
        let mut tag = format!("{}_{script}_{}", run_word(run_id), attempt.index + 1);
        if attempt.retry > 0 {
            tag.push_str(&format!("_retry{}", attempt.retry));
        }
        Self::tagged(layout, &tag)
    }

    /// Beside this staging table, the one for its keys.
    pub(super) fn for_keys(&self) -> Self {
        Self {
            table: TableName { name: format!("{}_keys", self.table.name), ..self.table.clone() },
            folder: format!("{}_keys/", self.folder.trim_end_matches('/')),
        }
    }

    /// The shadow table of a full refresh, and the name for the table that it replaces.
    pub fn of_shadow(layout: &TableLayout, run_id: &str) -> (Self, TableName) {
        let [new, old] =
            ["new", "old"].map(|it| Self::tagged(layout, &format!("{}_{it}", run_word(run_id))));
        (Self { folder: new.folder + ICEBERG_FOLDER, ..new }, old.table)
    }

    /// The table through which the batches of a full refresh on Hive are read together.
    pub(super) fn of_gathered(layout: &TableLayout, run_id: &str) -> Self {
        Self::tagged(layout, &format!("{}_all", run_word(run_id)))
    }

    fn tagged(layout: &TableLayout, tag: &str) -> Self {
        let view = layout.view;
        let name = staging_prefix(&view.table.name) + tag;
        Self {
            table: TableName::new(&view.table.database, name),
            folder: format!("{}{RUN_FOLDER_PREFIX}{tag}/", layout.stored.storage.location),
        }
    }
}

/// `text` in the letters that any name and any path may hold. If something had to go, a digest
/// keeps different texts apart.
fn word(text: &str, max_length: usize) -> String {
    let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let word: String = text.chars().take(max_length).map(letter).collect();
    if word == text {
        return word;
    }
    let digest: String =
        Sha256::digest(text)[..5].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{word}_{digest}")
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn any_run_id_becomes_a_short_plain_word_of_its_own() {
        let long = "x".repeat(500);
        let ids = ["a_b", "a-b", "A_B", "a/b", "../'; --", "実行", "試験", "", &long, &long[1..]];
        let words = ids.map(|id| word(id, MAX_RUN_ID_LENGTH));
        assert_eq!(words[0], "a_b");
        assert!(words.iter().all_unique());
        for word in words {
            assert!(word.len() < 64, "{word}");
            assert!(word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_')), "{word}");
        }
    }
}
