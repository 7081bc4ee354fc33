//! How a stored view lies in its table: the columns, the partitions, and how a period is spelled.

use itertools::Itertools;

use super::Batch;
use super::steps::PartitionKey;
use crate::checked::{Column, Key, PeriodOf, Stored, View};
use crate::model::StorageKind;
use crate::sql::Type;
use crate::time::{Clock, Grain, Interval, Moment};

pub struct TableLayout<'a> {
    pub view: &'a View,
    pub stored: &'a Stored,
    pub key: Option<KeyColumn<'a>>,
    /// In the table's order.
    pub columns: Vec<StoredColumn<'a>>,
    /// The names of the partition columns, the key's first. Hive keeps them last in the table.
    pub partitions: Vec<&'a str>,
}

#[derive(Clone)]
pub struct StoredColumn<'a> {
    pub name: &'a str,
    pub ty: Type,
    /// Absent for the key's partition, where the table gains one.
    pub own: Option<&'a Column>,
}

/// The partition column that holds a row's period.
pub struct KeyColumn<'a> {
    pub name: &'a str,
    pub key: &'a Key,
    pub spelling: KeySpelling,
}

#[derive(Clone, Copy, PartialEq)]
pub enum KeySpelling {
    Date,
    Timestamp,
    /// Text that sorts as the periods do, in the same format for Trino and for `jiff`.
    Text {
        mysql: &'static str,
        strftime: &'static str,
    },
}

impl<'a> TableLayout<'a> {
    /// Absent for a plain view.
    pub fn of(view: &'a View) -> Option<Self> {
        let stored = view.stored()?;
        let storage = &stored.storage;
        let key = view.increment().map(|it| KeyColumn::new(view, &it.key, storage.kind));
        let further = storage.partitions.iter().map(|partition| partition.column.as_str());
        let partitions: Vec<&str> = key.iter().map(|key| key.name).chain(further).collect();

        let own = view.columns.iter().map(|column| StoredColumn {
            name: &column.name,
            ty: column.stored_ty.clone(),
            own: Some(column),
        });
        let mut columns: Vec<_> = own.chain(key.as_ref().and_then(KeyColumn::added)).collect();
        if storage.kind == StorageKind::Hive {
            columns.sort_by_key(|column| partitions.iter().position(|&name| name == column.name));
        }
        Some(Self { view, stored, key, columns, partitions })
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.columns.iter().map(|column| column.name)
    }

    /// Whether the values of every partition but the key's are known before a write.
    pub fn lists_partitions(&self) -> bool {
        self.stored.storage.partitions.iter().all(|it| !it.values.is_empty())
    }

    /// Every Hive partition of `periods`: each period with each listed value of the further ones.
    pub fn partitions_of(&self, periods: Interval) -> Vec<PartitionKey> {
        let periods = self
            .key
            .iter()
            .map(|it| it.key.grain.periods(periods).map(|start| it.text(start)).collect_vec());
        let further = self.stored.storage.partitions.iter();
        let further =
            further.map(|it| it.values.iter().map(|value| value.value.clone()).collect_vec());
        periods.chain(further).multi_cartesian_product().collect()
    }

    /// The partition columns by which a write finds the rows to replace.
    pub fn replaced_by(&self) -> &[&'a str] {
        match self.stored.storage.kind {
            StorageKind::Hive => &self.partitions,
            StorageKind::Iceberg => &self.partitions[..usize::from(self.key.is_some())],
        }
    }

    /// Whether some write would replace the rows that have these values in [`Self::replaced_by`].
    pub fn is_written(&self, values: &[Option<String>]) -> bool {
        let (Some(key), [Some(period), further @ ..]) = (&self.key, values) else { return false };
        let mut listed = self.stored.storage.partitions.iter().zip(further);
        key.starts_period(period)
            && listed.all(|(partition, value)| {
                partition.values.iter().any(|it| Some(&it.value) == value.as_ref())
            })
    }

    /// The first and the last period of a batch, as the names of Hive partitions spell them.
    pub fn period_names(&self, batch: Batch) -> Option<(String, String)> {
        let column = self.key.as_ref()?;
        let (first, last) = column.key.grain.first_and_last(batch.periods()?);
        Some((column.text(first?), column.text(last?)))
    }

    /// Whether `SELECT *` gives the query's own columns, in its order.
    pub fn mirrors_query(&self) -> bool {
        self.names().eq(self.view.columns.iter().map(|column| column.name.as_str()))
    }
}

impl<'a> KeyColumn<'a> {
    fn new(view: &'a View, key: &'a Key, storage: StorageKind) -> Self {
        let (name, spelling) = match (&key.period, storage, key.grain) {
            (PeriodOf::Column(index), ..) => (&view.columns[*index].name, KeySpelling::Date),
            (PeriodOf::Derived { partition, .. }, StorageKind::Hive, grain) => {
                (partition, KeySpelling::text(grain))
            }
            (PeriodOf::Derived { partition, .. }, _, grain) if grain.is_below_day() => {
                (partition, KeySpelling::Timestamp)
            }
            (PeriodOf::Derived { partition, .. }, ..) => (partition, KeySpelling::Date),
        };
        Self { name, key, spelling }
    }

    /// The column that the table gains, if the query has none that serves.
    fn added(&self) -> Option<StoredColumn<'a>> {
        let ty = match self.spelling {
            KeySpelling::Date => Type::Date,
            KeySpelling::Timestamp => Type::Timestamp { precision: 6, zoned: false },
            KeySpelling::Text { .. } => Type::Varchar(None),
        };
        let derived = matches!(self.key.period, PeriodOf::Derived { .. });
        derived.then_some(StoredColumn { name: self.name, ty, own: None })
    }

    /// Whether a stored value, cast to text, is the start of a period.
    fn starts_period(&self, text: &str) -> bool {
        let time = match self.spelling {
            KeySpelling::Text { .. } => {
                let mut fields =
                    text.split('-').map(str::to_owned).chain(std::iter::repeat("00".into()));
                let [year, month, day, hour, minute] =
                    [(); 5].map(|()| fields.next().unwrap_or_default());
                let time =
                    Moment::parse(&format!("{year}-{month}-{day}T{hour}:{minute}"), &Clock::utc())
                        .ok();
                time.filter(|time| self.text(*time) == text)
            }
            KeySpelling::Date | KeySpelling::Timestamp => Moment::parse(text, &Clock::utc()).ok(),
        };
        time.is_some_and(|time| self.key.grain.floor(time) == time)
    }

    /// A period's value in the name of a Hive partition.
    pub fn text(&self, period: Moment) -> String {
        match self.spelling {
            KeySpelling::Text { strftime, .. } => period.civil().strftime(strftime).to_string(),
            KeySpelling::Date | KeySpelling::Timestamp => period.civil().date().to_string(),
        }
    }
}

impl KeySpelling {
    /// No finer than the key's grain, which is whole minutes, and with nothing to escape in a folder.
    fn text(grain: Grain) -> Self {
        let (mysql, strftime) = if Grain::Day.divides(grain) {
            ("%Y-%m-%d", "%Y-%m-%d")
        } else if Grain::HOUR.divides(grain) {
            ("%Y-%m-%d-%H", "%Y-%m-%d-%H")
        } else {
            ("%Y-%m-%d-%H-%i", "%Y-%m-%d-%H-%M")
        };
        Self::Text { mysql, strftime }
    }
}
