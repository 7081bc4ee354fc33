//! How a source's declaration divides its time into the folders that are watched.

use itertools::Itertools;

use super::UNDATED;
use crate::checked::Source;
use crate::model::{PartitionDatatype, PartitionValues};
use crate::time::{FormatItem, Grain, Interval, Moment, TimeFormat};

impl Source {
    /// Whether its declaration says which time its rows or files have.
    pub fn has_time(&self) -> bool {
        self.declared.folders.is_some() || self.declared.promises.tracks.is_some()
    }

    /// The time that one folder of the record holds.
    pub(super) fn watch_grain(&self) -> Grain {
        let grain = self.declared.folders.as_ref().map_or(Grain::HOUR, |folders| folders.grain);
        if grain.divides(Grain::HOUR) { Grain::HOUR } else { grain }
    }

    /// The time that one prefix finds.
    pub fn listing_grain(&self) -> Grain {
        Some(self.watch_grain()).filter(|it| !it.is_below_day()).unwrap_or(Grain::Day)
    }

    /// The time of one folder of the record.
    pub fn folder_span(&self, folder: Moment) -> Interval {
        if folder == UNDATED { Interval::ALL } else { self.watch_grain().period(folder) }
    }

    /// The folder of the record that holds the source's own folder with this `start`.
    pub fn watched_folder(&self, start: Option<Moment>) -> Moment {
        start.map_or(UNDATED, |start| self.watch_grain().floor(start))
    }

    /// The name, type and format of each date partition.
    pub(super) fn date_partitions(
        &self,
    ) -> impl Iterator<Item = (&str, PartitionDatatype, &TimeFormat)> {
        self.declared.partitions.iter().filter_map(|partition| match &partition.values {
            PartitionValues::Date(format) => {
                Some((partition.name.as_str(), partition.datatype, format))
            }
            _ => None,
        })
    }

    /// The time that the `values` of its date partitions spell.
    pub(super) fn folder_start(&self, values: &[&str]) -> Option<Moment> {
        let (mut format, mut text) = (TimeFormat { items: Vec::new() }, String::new());
        for ((_, datatype, own), value) in self.date_partitions().zip(values) {
            let width = match datatype {
                PartitionDatatype::Date | PartitionDatatype::Timestamp => {
                    return own.parse(value).or_else(|| Moment::from_cell(value));
                }
                // An integer has lost its leading zeros.
                PartitionDatatype::Int => own.width().unwrap_or(0),
                PartitionDatatype::String => 0,
            };
            text += &format!("{value:0>width$}|");
            format.items.extend(own.items.iter().chain(&[FormatItem::Literal('|')]));
        }
        format.parse(&text).filter(|_| !text.is_empty())
    }

    /// For people: `dt=2024-01-15/hour=09`.
    pub fn folder_name(&self, start: Moment) -> String {
        let Some(start) = start.finite() else { return "its folder".into() };
        self.date_partitions().map(|(name, _, it)| format!("{name}={}", it.format(start))).join("/")
    }
}
