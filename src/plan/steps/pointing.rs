//! Publishing a batch on Hive, which only changes where the catalog says its partitions lie.

use super::{PartitionKey, Publishing, Step, TableStep};
use crate::checked::ViewId;

/// Keeps a statement far below Athena's limit, however long the values are.
const DROPS_AT_ONCE: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub struct Pointing {
    /// The batch's staging folder.
    pub folder: String,
    /// All of the batch's, even those for which no row came out.
    pub partitions: Vec<PartitionKey>,
    pub publishing: Publishing,
}

impl Pointing {
    /// SQL can add many partitions in one statement, and move only one.
    pub(super) fn statements(self) -> Vec<TableStep> {
        let Pointing { folder, partitions, publishing } = self;
        let add =
            TableStep::AddPartitions { folder: folder.clone(), partitions: partitions.clone() };
        match publishing {
            Publishing::Add => vec![add],
            Publishing::DropAndAdd => vec![TableStep::DropPartitions(partitions), add],
            Publishing::Swap => {
                let swap =
                    |partition| TableStep::SwapPartition { folder: folder.clone(), partition };
                [add].into_iter().chain(partitions.into_iter().map(swap)).collect()
            }
        }
    }
}

pub fn drop_partitions(view: ViewId, partitions: &[PartitionKey]) -> Vec<Step> {
    let drop =
        |chunk: &[PartitionKey]| Step::Table(view, TableStep::DropPartitions(chunk.to_vec()));
    partitions.chunks(DROPS_AT_ONCE).map(drop).collect()
}
