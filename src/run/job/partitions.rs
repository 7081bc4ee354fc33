//! The partitions that a view's Hive table has, and those that a write has made.

use std::collections::BTreeSet;

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::Job;
use crate::checked::ViewId;
use crate::diagnostic::catalog::run as codes;
use crate::emit::partition_folder;
use crate::engine::{Error, Result};
use crate::plan::Question;
use crate::plan::steps::{self, PartitionKey, Pointing, Publishing, Step};

impl Job<'_> {
    pub(super) fn partitions(&self, view: ViewId) -> Result<Vec<PartitionKey>> {
        let rows = self.worker.ask(Question::Partitions(view), usize::MAX)?;
        Ok(rows.into_iter().map(|row| row.into_iter().flatten().collect()).collect())
    }

    /// The steps that carry out a [`Step::PointAtFolder`], and keep the table readable throughout.
    pub(super) fn pointing_at(&self, view: ViewId, folder: &str) -> Result<Vec<Step>> {
        // Nothing has been staged, and there may be no table to ask.
        if self.run.options.dry_run {
            return Ok(Vec::new());
        }
        let (layout, mut staged) = (self.table_layout(view), BTreeSet::new());
        let files = self.run.session.engine.files.list(folder)?;
        for (below, _) in
            files.iter().filter_map(|file| file.path.rsplit_once('/')).unique_by(|it| it.0)
        {
            let values = below.split('/').filter_map(|part| Some(part.split_once('=')?.1));
            let key = values
                .map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned())
                .collect_vec();
            let url = format!("{folder}{below}/");
            if key.len() == layout.partitions.len()
                && partition_folder(&layout, folder, &key) == url
            {
                staged.insert(key);
            } else if key.len() >= layout.partitions.len() {
                let message = format!(
                    "nothing was published, since pipec cannot tell which partition lies in {url}"
                );
                return Err(Error::new(codes::QUERY_FAILED, message));
            }
        }
        let left =
            self.partitions(view)?.into_iter().filter(|key| !staged.contains(key)).collect_vec();
        let pointing = (!staged.is_empty()).then(|| {
            let (folder, partitions) = (folder.to_owned(), staged.into_iter().collect());
            Step::PointPartitions(
                view,
                Pointing { folder, partitions, publishing: Publishing::Swap },
            )
        });
        Ok(pointing.into_iter().chain(steps::drop_partitions(view, &left)).collect())
    }
}
