//! Finds the time that the values of registered partitions spell.

use crate::engine::CatalogPartition;
use crate::import::statement::HiveTable;
use crate::model::names::continues_date;
use crate::time::{FormatItem, Moment, TimeField, TimeFormat};

#[rustfmt::skip]
const FORMATS: [&str; 11] = [
    "yyyy-MM-dd", "yyyy/MM/dd", "yyyyMMdd", "yyyy-MM-dd-HH", "yyyy/MM/dd/HH", "yyyyMMddHH",
    "yyyy-MM-dd HH:00:00", "yyyy-MM", "yyyy/MM", "yyyyMM", "yyyy",
];

/// Digits that spell another year are taken for a number.
const YEARS: std::ops::Range<i16> = 1970..2100;

const FINER_FIELDS: [TimeField; 3] = [TimeField::Month, TimeField::Day, TimeField::Hour];

/// Gives the formats of the partitions that spell a time, and the first folder. The others become
/// columns, since a query need not name their values.
pub fn keep_dates(
    table: &mut HiveTable,
    registered: &[CatalogPartition],
) -> Option<(Vec<TimeFormat>, Moment)> {
    let mut dates: Vec<(usize, TimeFormat)> = Vec::new();
    for (index, partition) in std::mem::take(&mut table.partitions).into_iter().enumerate() {
        let candidates = match table.partitions.first().zip(dates.last()) {
            Some((first, (_, last))) => continuations(&first.name, &partition.name, last),
            None => beginnings(&partition.name),
        };
        let fits = |format: &TimeFormat| {
            let all = [dates.clone(), vec![(index, format.clone())]].concat();
            first_folder(&all, registered).is_some()
        };
        match candidates.into_iter().find(fits) {
            Some(format) => {
                dates.push((index, format));
                table.partitions.push(partition);
            }
            None => table.columns.push(partition),
        }
    }
    let start = first_folder(&dates, registered).filter(|_| !dates.is_empty())?;
    Some((dates.into_iter().map(|(_, format)| format).collect(), start))
}

fn beginnings(name: &str) -> Vec<TimeFormat> {
    let is_year = ["year", "yr", "yyyy"].iter().any(|it| name.contains(it)) || name == "y";
    let patterns = FORMATS.into_iter().filter(|&it| it != "yyyy" || is_year);
    patterns.filter_map(|it| TimeFormat::java(it).ok()).collect()
}

/// The formats that a partition may have if it holds the field after those of `last`.
fn continuations(date: &str, name: &str, last: &TimeFormat) -> Vec<TimeFormat> {
    let next = FINER_FIELDS.into_iter().find(|&field| Some(field) > last.fields().max());
    let formats = |field| {
        [true, false].map(|padded| TimeFormat { items: vec![FormatItem::Field { field, padded }] })
    };
    next.filter(|&field| continues_date(date, name, field)).into_iter().flat_map(formats).collect()
}

/// Absent unless there are partitions, and the formats give back the very values of each.
fn first_folder(dates: &[(usize, TimeFormat)], registered: &[CatalogPartition]) -> Option<Moment> {
    let end = FormatItem::Literal('|');
    let items = dates.iter().flat_map(|(_, format)| format.items.iter().copied().chain([end]));
    let whole = TimeFormat { items: items.collect() };
    let folder = |partition: &CatalogPartition| {
        let values =
            dates.iter().map(|(index, _)| Some(format!("{}|", partition.values.get(*index)?)));
        let text: String = values.collect::<Option<_>>()?;
        whole
            .parse(&text)
            .filter(|&it| whole.format(it) == text && YEARS.contains(&it.civil().year()))
    };
    // `None` is the least.
    registered.iter().map(folder).min().flatten()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::diagnostic::FileId;
    use crate::import::parse;
    use crate::import::statement::HiveStatement;

    fn dates(names: &str, folders: &[&str]) -> String {
        let keys = names.split(' ').map(|name| format!("{name} string")).join(", ");
        let sql = format!("CREATE EXTERNAL TABLE t (n int) PARTITIONED BY ({keys})");
        let statement = parse::script(FileId(0), &sql).next().unwrap().value;
        let HiveStatement::Table(mut table) = statement else { panic!("{sql}") };
        let partition = |values: &&str| CatalogPartition {
            values: values.split(' ').map(String::from).collect(),
            location: String::new(),
        };
        let found = keep_dates(&mut table, &folders.iter().map(partition).collect_vec());
        let Some((formats, start)) = found else { return "none".into() };
        let mut dated = table.partitions.iter().zip(formats);
        let dated = dated.by_ref().map(|(it, format)| format!("{}={format}", it.name.value));
        format!("{} from {start}", dated.format(" "))
    }

    #[test]
    fn partitions_are_dates_only_if_every_value_is() {
        let cases: [(&str, &[&str], &str); 7] = [
            ("region dt", &["jp 2024-03-02", "us 2024-03-01"], "dt=yyyy-MM-dd from 2024-03-01"),
            (
                "year month day",
                &["2024 01 9", "2023 12 31"],
                "year=yyyy month=MM day=d from 2023-12-31",
            ),
            ("year month", &["2024 01", "2024 2"], "year=yyyy from 2024-01-01"),
            ("dt", &["2024-03-01", "__HIVE_DEFAULT_PARTITION__"], "none"),
            ("shop", &["2001", "2002"], "none"),
            ("account", &["11110101"], "none"),
            ("dt", &[], "none"),
        ];
        for (names, folders, expected) in cases {
            assert_eq!(dates(names, folders), expected, "{folders:?}");
        }
    }
}
