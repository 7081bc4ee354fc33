//! Completes a value that is not SQL.

use super::Completion;
use crate::diagnostic::catalog;
use crate::lsp::ide::ItemKind;
use crate::lsp::ide::index::Index;
use crate::lsp::ide::place::{EntryPlace, ValueRole};
use crate::model::fields::Timeframe;
use crate::model::keys::fields::{INTERVALS, MEASURE_TYPES};
use crate::model::keys::project::WEEKDAYS;
use crate::time::Clock;

const DIMENSION_TYPES: &[&str] = &["string", "number", "yesno", "tier", "date"];

/// Those that are one word.
const COLUMN_TYPES: &[&str] = &[
    "string",
    "bigint",
    "int",
    "smallint",
    "tinyint",
    "double",
    "float",
    "boolean",
    "date",
    "timestamp",
    "binary",
];

impl Index<'_> {
    pub(super) fn values(&self, place: &EntryPlace, qualifier: Option<&str>) -> Vec<Completion> {
        match place.role() {
            ValueRole::Block(space) => self.names(space),
            ValueRole::Join => self.aliases(place).into_iter().skip(1).collect(),
            ValueRole::Column => self.own_columns(place),
            ValueRole::ColumnOrField if qualifier.is_none() => {
                let mut columns = self.own_columns(place);
                columns.extend(self.field_names(place, None));
                columns
            }
            ValueRole::Field | ValueRole::ColumnOrField => self.field_names(place, qualifier),
            ValueRole::Code => {
                let codes = catalog::all().filter(|code| code.allowable);
                codes
                    .map(|it| Completion::new(ItemKind::Word, it.name).detail(it.summary()))
                    .collect()
            }
            ValueRole::Query | ValueRole::Expression | ValueRole::Other => {
                words(place).into_iter().map(|word| Completion::new(ItemKind::Word, word)).collect()
            }
        }
    }

    /// Without a qualifier, also the views that may be one.
    pub(super) fn field_names(
        &self,
        place: &EntryPlace,
        qualifier: Option<&str>,
    ) -> Vec<Completion> {
        let suits = |key: &str| match place.entry.key.as_str() {
            "measures" => key == "measure",
            "dimensions" | "foreign_key" => key != "measure",
            "increment_key" => key == "dimension_group",
            _ => true,
        };
        let fields = self.fields_at(place, qualifier).into_iter();
        let fields = fields.filter(|(_, block)| suits(&block.key)).map(Completion::of_block);
        fields.chain(self.aliases(place).into_iter().filter(|_| qualifier.is_none())).collect()
    }

    fn aliases(&self, place: &EntryPlace) -> Vec<Completion> {
        let members = self.members(place).into_iter();
        members.map(|it| Completion::new(ItemKind::Table, it.alias).detail(it.view)).collect()
    }
}

fn words(place: &EntryPlace) -> Vec<String> {
    let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    let timeframes = Timeframe::named().map(|(name, _)| name);
    match (place.kind.name, place.entry.key.as_str()) {
        (_, "timezone") => Clock::names().collect(),
        (_, "timeframes") => timeframes.map(String::from).collect(),
        (_, "on") => owned(&[WEEKDAYS, &["last"]].concat()),
        ("column" | "parameter", "type") => owned(COLUMN_TYPES),
        ("measure", "type") => owned(MEASURE_TYPES),
        ("dimension", "type") => {
            let dates = timeframes.map(|name| format!("date_{name}"));
            let durations = INTERVALS.iter().map(|name| format!("duration_{name}"));
            owned(DIMENSION_TYPES).into_iter().chain(dates).chain(durations).collect()
        }
        _ => owned(place.key().map_or(&[], |key| key.shape.choices())),
    }
}
