//! Names, strings and types as a query spells them.

use itertools::Itertools;

use super::Type;
use super::parse::is_reserved;

/// The parser takes these as names, but some of Athena's versions and clauses do not. Sorted.
const DOUBTFUL: &[&str] = &["all", "first", "last", "of"];

/// In double quotes only if it needs them.
pub fn name(name: &str) -> String {
    if is_bare(name, DOUBTFUL) && !is_reserved(name) {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}

pub fn string(text: &str) -> String {
    ["'", &text.replace('\'', "''"), "'"].concat()
}

/// A type as a CAST takes it, where a row's fields are names like any other.
pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Array(item) => format!("array({})", type_name(item)),
        Type::Map(key, value) => format!("map({}, {})", type_name(key), type_name(value)),
        Type::Row(fields) => {
            let mut fields = fields.iter().map(|field| match &field.name {
                Some(named) => format!("{} {}", name(named), type_name(&field.ty)),
                None => type_name(&field.ty),
            });
            format!("row({})", fields.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// Whether `name` can go without quotes, in a grammar whose `reserved` words are these, sorted.
pub fn is_bare(name: &str, reserved: &[&str]) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && reserved.binary_search_by(|word| word.bytes().cmp(name.bytes())).is_err()
}
