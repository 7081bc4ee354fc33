//! Reads the `project` block.

use jiff::civil::Weekday;

use super::reader::{Context, Reader};
use super::{Settings, Staging, location, names, schedule};
use crate::diagnostic::catalog::model::DUPLICATE_NAME;
use crate::diagnostic::{Diagnostic, Spanned};
use crate::time::Clock;

/// The database that every AWS account has.
const DEFAULT_DATABASE: &str = "default";

impl Default for Settings {
    fn default() -> Self {
        Self {
            name: DEFAULT_DATABASE.into(),
            database: DEFAULT_DATABASE.into(),
            location: None,
            clock: Clock::utc(),
            workgroup: None,
            staging: Staging::Ctas,
            week_start: Weekday::Monday,
            fiscal_month_offset: 0,
        }
    }
}

/// A value that is wrong gives way to its default, so that the rest of the project is checked.
pub fn read<'a>(mut blocks: impl Iterator<Item = Reader<'a>>, cx: &Context) -> Settings {
    let default = Settings::default();
    let Some(block) = blocks.next() else { return default };
    for other in blocks {
        let problem = Diagnostic::new(DUPLICATE_NAME, "there is more than one `project` block")
            .at(other.span(), "another one")
            .also(block.span(), "the first")
            .help("every `.pipe` file below the folder belongs to one project");
        cx.report(problem);
    }
    let name = block.name();
    let database = if block.has("database") { block.text("database") } else { name.clone() };
    let database = database.and_then(|database| names::database(&database, cx));
    let week_start = block.choice("week_start_day").and_then(|day| schedule::weekday(day.value));
    Settings {
        name: name.map_or(default.name, |name| name.value),
        database: database.map_or(default.database, |database| database.value),
        location: block.text("location").and_then(|text| location::plain(&text, cx)),
        clock: block.clock("timezone").unwrap_or(default.clock),
        workgroup: block.parsed("workgroup", workgroup).map(|workgroup| workgroup.value),
        staging: match block.choice("staging") {
            Some(Spanned { value: "insert", .. }) => Staging::Insert,
            _ => default.staging,
        },
        week_start: week_start.unwrap_or(default.week_start),
        fiscal_month_offset: block
            .integer("fiscal_month_offset", -11..=11)
            .map_or(0, |it| it.value),
    }
}

pub(super) fn workgroup(name: &str) -> Result<String, String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if matches!(name.len(), 1..=128) && name.bytes().all(is_allowed) {
        return Ok(name.to_owned());
    }
    Err("expected up to 128 ASCII letters, digits, `.`, `_` and `-`".into())
}
