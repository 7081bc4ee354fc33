//! The types that tables and views can hold, and the casts to them that lose nothing.

use std::fmt;

use crate::analysis::source::repeated_field;
use crate::checked::{Column, Conversion};
use crate::model::{Storage, StorageFormat, StorageKind};
use crate::reach::facts::{ColumnTime, TimeEncoding, is_temporal};
use crate::sql::tree::{Expr, ExprKind, Literal};
use crate::sql::{Part, Query, RowField, Type, quote};
use crate::time::Grain;

const TEXT: Type = Type::Varchar(None);

#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// Absent for a plain view.
    storage: Option<&'a Storage>,
    /// The finest timestamp that it holds.
    precision: u8,
}

pub struct Unstorable {
    pub why: String,
    pub remedy: String,
}

fn refuse<T>(why: impl Into<String>, remedy: impl Into<String>) -> Result<T, Unstorable> {
    Err(Unstorable { why: why.into(), remedy: remedy.into() })
}

impl<'a> Destination<'a> {
    pub fn new(storage: Option<&'a Storage>, query: &Query) -> Self {
        let precision = match storage.map(|storage| storage.kind) {
            Some(StorageKind::Iceberg) => 6,
            // A view passes Iceberg's microseconds on, but refuses a cast to them.
            None if !casts_to_microseconds(query) => 6,
            _ => 3,
        };
        Self { storage, precision }
    }

    pub fn store(self, ty: &Type, time: &ColumnTime) -> Result<(Type, Conversion), Unstorable> {
        let stored = match *ty {
            Type::Timestamp { precision, zoned } => {
                let stored = self.timestamp(
                    precision,
                    time.readings.iter().any(|(_, it)| it.grain.is_some_and(is_whole_millis)),
                )?;
                if zoned {
                    return Ok((stored, without_zone(time)?));
                }
                stored
            }
            _ => self.stored(ty)?,
        };
        let only_longer = matches!((ty, &stored), (Type::Varchar(Some(1..)), Type::Varchar(_)));
        let is_json = self.storage.is_some_and(|storage| storage.format == StorageFormat::Json);
        let conversion = if is_json && holds_non_finite("value", ty, 1).is_some() {
            Conversion::CastIfFinite
        } else if stored == *ty || only_longer {
            Conversion::None
        } else {
            Conversion::Cast
        };
        Ok((stored, conversion))
    }

    fn stored(self, ty: &Type) -> Result<Type, Unstorable> {
        let is_iceberg = self.storage.is_some_and(|storage| storage.kind == StorageKind::Iceberg);
        let is_avro = self.storage.is_some_and(|storage| storage.format == StorageFormat::Avro);
        Ok(match ty {
            Type::Unknown | Type::Varchar(Some(0)) | Type::Opaque("uuid" | "ipaddress") => TEXT,
            Type::Varchar(_) if self.storage.is_some() => TEXT,
            Type::Char(length) if is_iceberg || *length > 255 => TEXT,
            Type::TinyInt | Type::SmallInt if is_iceberg || is_avro => Type::Integer,
            Type::Timestamp { precision, zoned: false } => self.timestamp(*precision, false)?,
            Type::Timestamp { .. } => {
                return refuse(
                    "it has a time zone inside",
                    "cast the time first: `CAST(… AT TIME ZONE 'UTC' AS timestamp)`",
                );
            }
            Type::Json => {
                return refuse("Athena stores no JSON values", "store its text: `json_format(…)`");
            }
            Type::Time { .. } => {
                return refuse(
                    "Athena stores no times of day",
                    "store its text: `CAST(… AS varchar)`",
                );
            }
            Type::IntervalDayToSecond => {
                return refuse(
                    "Athena stores no intervals",
                    "store a number: `to_milliseconds(…)`",
                );
            }
            Type::IntervalYearToMonth => {
                return refuse(
                    "Athena stores no intervals",
                    "store a number: `date_diff('month', …, …)`",
                );
            }
            Type::Opaque("Geometry" | "SphericalGeography") => {
                return refuse("Athena stores no shapes", "store its text: `ST_AsText(…)`");
            }
            Type::Opaque(_) => {
                let plain = if ty.casts_to(&Type::Varbinary) { "varbinary" } else { "varchar" };
                return refuse(
                    "it exists only inside a query",
                    format!("store it as `CAST(… AS {plain})`"),
                );
            }
            Type::Array(item) => Type::Array(Box::new(self.stored(item)?)),
            Type::Map(key, value) => match self.stored(key)? {
                key if is_avro && key != TEXT => {
                    return refuse("Avro's maps have text for keys", "cast its keys to `varchar`");
                }
                key => Type::Map(Box::new(key), Box::new(self.stored(value)?)),
            },
            Type::Row(fields) if let Some(name) = repeated_field(fields) => {
                return refuse(
                    format!("it has two fields called `{name}`"),
                    "rename one with a cast: `CAST(… AS row(a integer, b varchar))`",
                );
            }
            Type::Row(fields) => {
                Type::Row(fields.iter().map(|field| self.field(field)).collect::<Result<_, _>>()?)
            }
            _ => ty.clone(),
        })
    }

    fn field(self, field: &RowField) -> Result<RowField, Unstorable> {
        const REMEDY: &str = "name its fields with a cast: `CAST(… AS row(a integer, b varchar))`";
        let Some(name) = &field.name else { return refuse("a row's fields need names", REMEDY) };
        super::columns::check_name(name, self.storage)
            .or_else(|why| refuse(format!("its field `{name}`: {why}"), REMEDY))?;
        Ok(RowField { name: Some(name.clone()), ty: self.stored(&field.ty)? })
    }

    fn timestamp(self, precision: u8, is_whole_millis: bool) -> Result<Type, Unstorable> {
        let stored = match self.storage {
            None if precision != 6 => 3,
            _ => self.precision,
        };
        if precision > stored && !is_whole_millis {
            let alternative = if precision <= 6 && self.storage.is_some() {
                ", or use `storage: iceberg`"
            } else {
                ""
            };
            return refuse(
                format!("it keeps only {stored} digits of a second"),
                format!("round it with `CAST(… AS timestamp({stored}))`{alternative}"),
            );
        }
        Ok(Type::Timestamp { precision: stored, zoned: false })
    }
}

fn is_whole_millis(grain: Grain) -> bool {
    Grain::MILLISECOND.divides(grain)
}

/// How to store a `timestamp with time zone`, which no table can hold. With one known zone it keeps
/// its local time, unless daylight saving makes that ambiguous. If the zone varies, it is stored in UTC.
fn without_zone(time: &ColumnTime) -> Result<Conversion, Unstorable> {
    let whole_days = time
        .time_type(&TimeEncoding::WallClock)
        .and_then(|digits| digits.grain)
        .is_some_and(|grain| !grain.is_below_day());
    match &time.zone {
        None => Ok(Conversion::CastOnUtc),
        Some(zone) if whole_days || !zone.repeats_times() => Ok(Conversion::Cast),
        Some(zone) => refuse(
            format!(
                "without its zone, the hour that {} repeats could not be told apart",
                zone.name()
            ),
            "keep the local digits with `CAST(… AS timestamp)`, or the instant with `CAST(… \
             AT TIME ZONE 'UTC' AS timestamp)`",
        ),
    }
}

fn casts_to_microseconds(query: &Query) -> bool {
    let mut found = false;
    query.walk(&mut |part| {
        found |= matches!(
            part,
            Part::Expr(Expr {
                kind: ExprKind::Cast { .. },
                ty: Type::Timestamp { precision: 6, .. },
                ..
            })
        );
    });
    found
}

/// The SQL of [`Conversion::CastIfFinite`]. Athena has no way to raise an error, so like the other
/// checks of a write, it fails by casting its message to a boolean.
pub fn finite_only(column: &Column) -> String {
    let name = quote::name(&column.name);
    let value = match column.ty == column.stored_ty {
        true => name.clone(),
        false => format!("CAST({name} AS {})", quote::type_name(&column.stored_ty)),
    };
    let Some(is_bad) = holds_non_finite(&name, &column.ty, 1) else { return value };
    let message = quote::string(&format!(
        "pipec: {} holds NaN or an infinity, which JSON cannot. Make it NULL, or store Parquet",
        column.name
    ));
    format!("IF(CAST(IF({is_bad}, {message}, 'true') AS boolean), {value})")
}

/// A condition that is true if `value` has NaN or an infinity in it. Absent if its type has no place
/// for one. A map's keys are safe, since JSON spells them as text. `depth` numbers the lambdas.
fn holds_non_finite(value: &str, ty: &Type, depth: usize) -> Option<String> {
    let any_of = |array: &str, item_ty: &Type| {
        let item = format!("item{depth}");
        let condition = holds_non_finite(&item, item_ty, depth + 1)?;
        Some(format!("any_match({array}, {item} -> {condition})"))
    };
    match ty {
        Type::Double | Type::Real => Some(format!("NOT is_finite({value})")),
        Type::Array(item) => any_of(value, item),
        Type::Map(_, item) => any_of(&format!("map_values({value})"), item),
        Type::Row(fields) => (1..)
            .zip(fields)
            .filter_map(|(n, field)| holds_non_finite(&format!("{value}[{n}]"), &field.ty, depth))
            .reduce(|earlier, next| earlier + " OR " + &next),
        _ => None,
    }
}

/// The expression that [`Column::stored_value`] spells.
pub fn converted(mut value: Expr, column: &Column) -> Expr {
    let range = value.range.clone();
    if column.conversion == Conversion::CastOnUtc {
        let utc = Expr {
            kind: ExprKind::Literal(Literal::Text("UTC".to_owned())),
            ty: TEXT,
            range: range.clone(),
        };
        let ty = value.ty.clone();
        value = Expr {
            kind: ExprKind::Call { function: "at_timezone", arguments: vec![value, utc] },
            ty,
            range: range.clone(),
        };
    }
    if column.conversion == Conversion::None || !is_temporal(&value.ty) {
        return value;
    }
    Expr {
        kind: ExprKind::Cast { value: Box::new(value), or_null: false },
        ty: column.stored_ty.clone(),
        range,
    }
}

impl fmt::Display for Destination<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.storage.map(|storage| storage.kind) {
            Some(StorageKind::Hive) => "a Hive table",
            Some(StorageKind::Iceberg) => "an Iceberg table",
            None => "an Athena view",
        })
    }
}
