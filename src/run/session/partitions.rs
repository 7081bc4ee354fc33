//! Points Hive partitions at a new folder by Glue's batch calls, where SQL takes a statement for each.

use itertools::Itertools;

use super::Worker;
use crate::athena::MAX_PARTITIONS_IN_A_CALL;
use crate::checked::ViewId;
use crate::diagnostic::catalog::run as codes;
use crate::emit::partition_folder;
use crate::engine::{BatchCall, CatalogPartition, Error, Result, Retry, TableStorage, locked};
use crate::plan::TableLayout;
use crate::plan::steps::{Pointing, Publishing};

impl Worker<'_> {
    /// False if Glue cannot be called. The statements then do it all, whatever this has done.
    pub(super) fn point_through_glue(&self, view: ViewId, pointing: &Pointing) -> Result<bool> {
        let session = self.session;
        if !session.can_call_glue() {
            return Ok(false);
        }
        // A network that reaches Athena need not reach Glue, so any failure to read counts.
        let cause = match self.storage_of(view) {
            Err(error) if error.ends_the_run() => return Err(error),
            Err(error) => error,
            Ok(storage) => match self.point(&storage, view, pointing) {
                Err(error) if error.is(codes::ACCESS_DENIED) => error,
                result => return result.map(|()| true),
            },
        };
        if session.give_up_glue() {
            session.observer.fell_back(&cause);
        }
        Ok(false)
    }

    fn storage_of(&self, view: ViewId) -> Result<TableStorage> {
        let (table, mut kept) = (&self.session.project[view].table, locked(&self.storage));
        match kept.as_ref().filter(|it| it.table == *table) {
            Some(storage) => Ok(storage.clone()),
            None => Ok(kept.insert(self.session.engine.catalog.storage(table)?).clone()),
        }
    }

    fn point(&self, storage: &TableStorage, view: ViewId, pointing: &Pointing) -> Result<()> {
        let view = &self.session.project[view];
        let layout = TableLayout::of(view).expect("only a stored view has partitions");
        let partitions = pointing.partitions.iter().map(|values| CatalogPartition {
            values: values.clone(),
            location: partition_folder(&layout, &pointing.folder, values),
        });
        // The likelier call comes first, so that the other is seldom needed.
        let calls = match pointing.publishing {
            Publishing::Swap => [BatchCall::Update, BatchCall::Create],
            Publishing::Add | Publishing::DropAndAdd => [BatchCall::Create, BatchCall::Update],
        };
        let written = (partitions.collect_vec().chunks(MAX_PARTITIONS_IN_A_CALL))
            .try_for_each(|chunk| self.write_all(storage, calls, chunk));
        written.map_err(|mut error| {
            *error.problem = error.problem.at(view.name.span, "while publishing a batch of this");
            error
        })
    }

    fn write_all(
        &self,
        storage: &TableStorage,
        calls: [BatchCall; 2],
        partitions: &[CatalogPartition],
    ) -> Result<()> {
        let mut may_yet_land = false;
        let written = self.session.engine.retrying(|_| {
            let mut left = partitions.to_vec();
            for call in calls {
                self.session.may_write()?;
                let sent = self.session.engine.catalog.write_partitions(storage, call, &left);
                let refused = sent.inspect_err(|it| may_yet_land |= it.retry == Retry::Soon)?;
                refused.iter().find_map(|it| it.error.clone()).map_or(Ok(()), Err)?;
                if refused.is_empty() {
                    return Ok(());
                }
                // Glue may spell a value in its own way, and then any of them may be meant.
                let is_known = |values: &Vec<String>| left.iter().any(|it| it.values == *values);
                if refused.iter().all(|it| is_known(&it.values)) {
                    left.retain(|it| refused.iter().any(|refusal| refusal.values == it.values));
                }
            }
            let message = "Glue would neither create nor update a partition";
            Err(Error::new(codes::AWS_REQUEST_FAILED, message).retry(Retry::Soon))
        });
        if written.is_err() && may_yet_land {
            self.session.lock.inspect(|lock| lock.lost_a_query());
        }
        written
    }
}
