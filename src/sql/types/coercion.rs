//! The conversions that Athena makes without being asked.

use super::{RowField, Type};

impl Type {
    /// Whether a value of this type may stand where `target` is wanted. The names of a row's
    /// fields do not matter.
    pub fn coerces_to(&self, target: &Type) -> bool {
        match (self, target) {
            (Type::Error | Type::Unknown, _) | (_, Type::Error) => true,
            _ if self.has_shape_of(target) => {
                self.parts().zip(target.parts()).all(|(part, target)| part.coerces_to(target))
            }
            _ => self == target || self.widened_toward(target).as_ref() == Some(target),
        }
    }

    /// Whether each field keeps its name in `target`. A conversion of rows goes by position.
    pub fn keeps_fields_in(&self, target: &Type) -> bool {
        let is_kept =
            |(own, other): (&RowField, &RowField)| own.name.is_none() || own.name == other.name;
        let keeps_own = match (self, target) {
            (Type::Row(own), Type::Row(others)) => own.iter().zip(others).all(is_kept),
            _ => true,
        };
        keeps_own && self.parts().zip(target.parts()).all(|(part, it)| part.keeps_fields_in(it))
    }

    /// Whether a conversion to `target` may round a number, at any depth.
    pub fn is_rounded_in(&self, target: &Type) -> bool {
        match (self, target) {
            (Type::BigInt | Type::Decimal { .. }, Type::Real | Type::Double)
            | (Type::Integer, Type::Real) => true,
            _ if target.is_integral() => self.is_numeric() && !self.is_integral(),
            _ => self.parts().zip(target.parts()).any(|(part, it)| part.is_rounded_in(it)),
        }
    }

    /// The type in which values of both types meet: in a comparison, a CASE or a UNION.
    pub fn common_supertype(&self, other: &Type) -> Option<Type> {
        match (self, other) {
            (Type::Error, _) | (_, Type::Error) => Some(Type::Error),
            (Type::Unknown, known) | (known, Type::Unknown) => Some(known.clone()),
            (Type::Array(a), Type::Array(b)) => Some(Type::Array(a.common_supertype(b)?.into())),
            (Type::Map(key, value), Type::Map(other_key, other_value)) => Some(Type::Map(
                key.common_supertype(other_key)?.into(),
                value.common_supertype(other_value)?.into(),
            )),
            (Type::Row(a), Type::Row(b)) if a.len() == b.len() => {
                a.iter().zip(b).map(common_field).collect::<Option<_>>().map(Type::Row)
            }
            _ if self == other => Some(self.clone()),
            _ => self.widened_toward(other).or_else(|| other.widened_toward(self)),
        }
    }

    /// Whether both are arrays, maps, or rows of one width.
    pub(super) fn has_shape_of(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Array(_), Type::Array(_)) | (Type::Map(..), Type::Map(..)) => true,
            (Type::Row(a), Type::Row(b)) => a.len() == b.len(),
            _ => false,
        }
    }

    /// The smallest type of `other`'s kind that holds both.
    fn widened_toward(&self, other: &Type) -> Option<Type> {
        if let Some((family, sizes)) = other.family() {
            return family.with(family.widest(family.holding(self)?, sizes));
        }
        let widens = match (self, other) {
            (Type::Varchar(_) | Type::Char(_), _) => other.is_compiled_text(),
            (Type::Opaque("P4HyperLogLog"), Type::Opaque("HyperLogLog")) => true,
            _ => self.numeric_rank()? < other.numeric_rank()?,
        };
        widens.then(|| other.clone())
    }

    /// Whether functions take it in place of a string that they would have to parse for each row.
    pub(in crate::sql) fn is_compiled_text(&self) -> bool {
        matches!(self, Type::Opaque("JoniRegExp" | "JsonPath" | "CodePoints"))
    }

    fn numeric_rank(&self) -> Option<u8> {
        match self {
            Type::TinyInt => Some(0),
            Type::SmallInt => Some(1),
            Type::Integer => Some(2),
            Type::BigInt => Some(3),
            Type::Decimal { .. } => Some(4),
            Type::Real => Some(5),
            Type::Double => Some(6),
            _ => None,
        }
    }
}

/// A field keeps its name only if both rows agree on it.
fn common_field((a, b): (&RowField, &RowField)) -> Option<RowField> {
    let name = if a.name == b.name { a.name.clone() } else { None };
    Some(RowField { name, ty: a.ty.common_supertype(&b.ty)? })
}
