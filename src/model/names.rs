//! Names: which are safe to declare, that each is declared once, and how a table's is written.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Name;
use super::reader::{Context, Reader};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Diagnostic, MappedText, Span, Spanned};
use crate::time::TimeField;

/// Athena takes 255 bytes, and so do file systems. The rest is for the affixes that pipec adds.
pub const MAX_NAME_BYTES: usize = 128;

/// Glue's limit, which is all that applies to a column.
pub const MAX_COLUMN_BYTES: usize = 255;

/// Every table of Athena's has these without declaring them.
const HIDDEN_COLUMNS: [&str; 5] =
    ["$bucket", "$file_modified_time", "$file_size", "$partition", "$path"];

/// A declared name in lower case, if it is safe in SQL, in an S3 key and as a file name.
pub fn declared(written: &Spanned<String>, cx: &Context) -> Option<Name> {
    accept(written, plain_fault(written, "_"), cx)
}

/// The name of a table that pipec creates, which is also that of a folder.
pub fn created(written: &Spanned<String>, cx: &Context) -> Option<Name> {
    accept(written, plain_fault(written, "_").or_else(|| folder_fault(written)), cx)
}

/// The name of a database that pipec writes to, which is also that of a folder.
pub fn database(written: &Spanned<String>, cx: &Context) -> Option<Name> {
    accept(written, plain_fault(written, "_-").or_else(|| folder_fault(written)), cx)
}

/// A tag, which `--select` must be able to spell.
pub fn tag(written: &Spanned<String>, cx: &Context) -> Option<Name> {
    accept(written, plain_fault(written, "_-"), cx)
}

/// The name of a source's `column` or `partition`, which whoever writes the files has chosen.
pub fn column(block: Reader) -> Option<Name> {
    let written = block.syntax().name.as_ref()?;
    accept(written, column_fault(written, block.kind().name == "partition"), block.cx)
}

/// Why a source's column cannot have this name, if it cannot.
pub fn column_fault(name: &str, is_partition: bool) -> Option<String> {
    // Hive keeps a table's column names in one list with commas, and the rest would end a quoted
    // name, a statement or a `${…}`. A partition's name goes into folder names and locations too.
    let is_refused = |mark: char| {
        mark.is_control()
            || ",;\"`{}".contains(mark)
            || (is_partition && r"#$%'*./:=?[\]^".contains(mark))
    };
    let lower = name.to_lowercase();
    Some(match name.chars().find(|&mark| is_refused(mark)) {
        Some(mark) if is_partition => format!("a partition's name cannot have {mark:?}"),
        Some(mark) => format!("a column's name cannot have {mark:?}"),
        None if name.is_empty() || name.trim() != name => {
            "it is empty, or starts or ends with a space".into()
        }
        None if lower.len() > MAX_COLUMN_BYTES => {
            format!("a column's name has at most {MAX_COLUMN_BYTES} bytes")
        }
        None if HIDDEN_COLUMNS.contains(&lower.as_str()) => {
            "Athena gives every table a column of this name".into()
        }
        None => return None,
    })
}

/// Why `name` is not a short run of ASCII letters, digits and `marks`, if it is not.
fn plain_fault(name: &str, marks: &str) -> Option<String> {
    if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it)) {
        let marks = marks.chars().map(|mark| format!(" and `{mark}`")).collect::<String>();
        return Some(format!("a name has only ASCII letters, digits{marks}"));
    }
    (name.len() > MAX_NAME_BYTES).then(|| format!("a name has at most {MAX_NAME_BYTES} characters"))
}

fn folder_fault(name: &str) -> Option<String> {
    let reason = "Athena takes a folder whose name starts with `_` to be hidden";
    name.starts_with('_').then(|| reason.to_owned())
}

/// The name in lower case, unless it has a `fault` to report.
fn accept(written: &Spanned<String>, fault: Option<String>, cx: &Context) -> Option<Name> {
    match fault {
        Some(reason) => cx.refuse(invalid_name(written, reason)),
        None => Some(Spanned::new(written.to_lowercase(), written.span)),
    }
}

/// Whether the partition `name` is called as if it held `field` of the time that the partition
/// `date` begins to spell: `month` after `year`, or `p_hour` after `p_date`.
pub fn continues_date(date: &str, name: &str, field: TimeField) -> bool {
    let words: &[&str] = match field {
        TimeField::Month => &["month", "mon", "mo", "mm", "m"],
        TimeField::Day => &["day", "dd", "d"],
        TimeField::Hour => &["hour", "hr", "hh", "h"],
        TimeField::Minute => &["minute", "min", "mi", "mm", "m"],
        TimeField::Year | TimeField::Second | TimeField::Fraction => &[],
    };
    let mut prefixes = words.iter().filter_map(|word| name.strip_suffix(word));
    prefixes.any(|prefix| date.starts_with(prefix))
}

pub fn invalid_name(written: &Spanned<String>, reason: impl Into<String>) -> Diagnostic {
    Diagnostic::new(INVALID_NAME, format!("`{}` cannot be a name", excerpt(written)))
        .at(written.span, reason)
}

/// The names declared so far in one scope.
#[derive(Debug, Default)]
pub struct Namespace(FxHashMap<String, Span>);

impl Namespace {
    /// Whether the name is new. If it is not, that is reported.
    pub fn declare(&mut self, name: &Name, cx: &Context) -> bool {
        match self.0.entry(name.value.clone()) {
            Entry::Vacant(slot) => {
                slot.insert(name.span);
                true
            }
            Entry::Occupied(first) => {
                let message = format!("`{}` is declared twice", excerpt(name));
                let problem = Diagnostic::new(DUPLICATE_NAME, message).at(name.span, "again here");
                cx.report(problem.also(*first.get(), "first here"));
                false
            }
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// The error for a name that refers to no `what`.
pub fn unknown<'a>(
    what: &str,
    name: &Name,
    known: impl Iterator<Item = &'a str>,
    cx: &Context,
) -> Diagnostic {
    Diagnostic::new(UNKNOWN_NAME, format!("unknown {what} `{}`", excerpt(name)))
        .at(name.span, "not declared")
        .suggest(name, cx.candidates(known))
}

/// `orders`, `"raw-data"."orders"` or `"s3tablescatalog/lake".raw.orders` in lower-case parts,
/// without the default catalog.
pub fn table_path(sql: &MappedText, cx: &Context) -> Option<Spanned<Vec<String>>> {
    let segments = crate::syntax::sql_text::segments(sql.as_str());
    let code = segments.filter(|segment| !segment.is_comment());
    let text: String = code.map(|segment| &sql.as_str()[segment.range]).collect();
    let mut parts: Vec<_> = text.split('.').map(unquote).collect();
    if parts.len() == 3 && parts[0] == "awsdatacatalog" {
        parts.remove(0);
    }
    if is_table_path(&parts) {
        return Some(Spanned::new(parts, sql.span()));
    }
    let message = format!("`{}` is not the name of a table", excerpt(text.trim()));
    cx.refuse(
        Diagnostic::new(INVALID_NAME, message)
            .at(sql.span(), "expected `table`, `database.table` or `catalog.database.table`")
            .help("each part has ASCII letters, digits, `_` and `-`; a query goes in a `derived_table`"),
    )
}

fn unquote(part: &str) -> String {
    let part = part.trim();
    let inside = |quote| part.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('`')).unwrap_or(part).to_ascii_lowercase()
}

/// Whether a `sql_table_name` can have these parts.
pub fn is_table_path(parts: &[String]) -> bool {
    let is_part = |name: &str, marks: &[u8]| {
        let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || marks.contains(&byte);
        matches!(name.len(), 1..=255) && name.bytes().all(is_safe)
    };
    match parts {
        // Glue nests one catalog in another with `/`, and puts an account before it with `:`.
        [catalog, rest @ ..] if rest.len() == 2 => {
            is_part(catalog, b"_-/:@") && is_table_path(rest)
        }
        [_] | [_, _] => parts.iter().all(|part| is_part(part, b"_-")),
        _ => false,
    }
}

/// A user's text, cut and escaped to fit in one line of a message.
pub fn excerpt(text: &str) -> String {
    const LENGTH: usize = 80;
    let mut excerpt = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == LENGTH => return excerpt + "…",
            _ if character.is_control() => excerpt.extend(character.escape_default()),
            _ => excerpt.push(character),
        }
    }
    excerpt
}
