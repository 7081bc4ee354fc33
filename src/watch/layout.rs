//! Which objects in S3 are a source's files, the folder of each, and the prefixes that find them.
//!
//! A folder here is a stretch of the source's time: all the files of one date or hour, whatever their
//! other partitions. Shorter folders are taken by the hour, which bounds the size of the record.

use std::collections::BTreeMap;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex_lite::Regex;

use super::projection::Projected;
use crate::athena::has_projection;
use crate::checked::Source;
use crate::emit::source_settings;
use crate::engine::{CatalogPartition, CatalogTable, Result, TableKind};
use crate::model::location::outermost;
use crate::model::{PartitionDatatype, template};
use crate::time::{FormatItem, Instant, Interval, Moment, Ranges, TimeField, TimeFormat};

/// The folder of the files whose place spells no time.
pub const UNDATED: Moment = Moment::MIN;

/// Parts of the names of table formats whose files are not simply those below the location.
const INDIRECT_FORMATS: [&str; 3] = ["symlink", "hoodie", "delta"];

/// Why a source cannot be watched.
#[derive(Debug, Clone, PartialEq)]
pub struct Unwatchable(pub String);

pub struct FileLayout<'a> {
    source: &'a Source,
    /// Its files lie below this, but for those of partitions that are registered elsewhere.
    pub root: String,
    /// The folders that Athena can see now.
    pub visible: Interval,
    folders: FolderPlaces,
}

enum FolderPlaces {
    Template(Template),
    /// The folder of each partition's URL.
    Registered(BTreeMap<String, Moment>),
}

struct Template {
    /// What follows the root.
    parts: Vec<Part>,
    pattern: Regex,
    /// If not, its folders are Hive's, whose names may be escaped or padded.
    is_projected: bool,
}

enum Part {
    Text(String),
    Column { name: String, values: Projected },
}

impl<'a> FileLayout<'a> {
    /// Of the table that pipec makes for the source.
    pub fn declared(source: &'a Source, now: Instant) -> std::result::Result<Self, Unwatchable> {
        let declared = &source.declared;
        let (files, settings) = (declared.files.as_ref().zip(source_settings(declared)))
            .ok_or_else(|| Unwatchable("the catalog does not describe its table".into()))?;
        refuse_indirect(files.input_format.iter())?;
        let keys = declared.partitions.iter().map(|it| it.name.value.clone()).collect_vec();
        Self::templated(source, &files.location, &keys, &settings.into_iter().collect(), now)
    }

    /// Of a table that pipec did not make. `partitions` asks the catalog for those that it has.
    pub fn of_table(
        source: &'a Source,
        table: &CatalogTable,
        partitions: impl FnOnce() -> Result<Vec<CatalogPartition>>,
        now: Instant,
    ) -> Result<std::result::Result<Self, Unwatchable>> {
        let CatalogTable { location, partition_keys, properties, .. } = table;
        let formats = ["inputformat", "table_type", "spark.sql.sources.provider"];
        if table.kind == TableKind::View {
            return Ok(Err(Unwatchable("it is a view, which has no files".into())));
        } else if table.kind == TableKind::Iceberg {
            return Ok(Err(Unwatchable(
                "it is an Iceberg table; give it `format: iceberg`".into(),
            )));
        } else if let Err(why) =
            refuse_indirect(formats.iter().filter_map(|it| properties.get(*it)))
        {
            return Ok(Err(why));
        } else if partition_keys.is_empty() || has_projection(properties) {
            return Ok(Self::templated(source, location, partition_keys, properties, now));
        }
        let registered = partitions()?.into_iter().map(|CatalogPartition { values, location }| {
            let value = |name: &str| {
                let position = partition_keys.iter().position(|it| it.eq_ignore_ascii_case(name));
                values.get(position?).map(String::as_str)
            };
            Ok((s3_folder(&location)?, folder_of(source, value).unwrap_or(UNDATED)))
        });
        let layout = |(root, registered)| FileLayout {
            source,
            root,
            visible: Interval::ALL,
            folders: FolderPlaces::Registered(registered),
        };
        Ok(s3_folder(location).and_then(|root| Ok((root, registered.try_collect()?))).map(layout))
    }

    fn templated(
        source: &'a Source,
        location: &str,
        keys: &[String],
        properties: &BTreeMap<String, String>,
        now: Instant,
    ) -> std::result::Result<Self, Unwatchable> {
        let is_projected = has_projection(properties) && !keys.is_empty();
        let text = match properties.get("storage.location.template").filter(|_| is_projected) {
            Some(template) => s3_folder(template)?,
            None => {
                s3_folder(location)? + &keys.iter().map(|it| format!("{it}=${{{it}}}/")).join("")
            }
        };
        let fixed = text.find("${").map_or(text.as_str(), |first| &text[..first]);
        let root = &text[..fixed.rfind('/').map_or(0, |slash| slash + 1)];
        let root = s3_folder(root)?;
        let (mut parts, mut done) = (Vec::new(), root.len());
        for (range, name) in template::placeholders(&text, "${") {
            let name = name.to_lowercase();
            let values = match is_projected {
                true => Projected::of(properties, &name, date_format(source, &name), now),
                false => Projected::Any,
            };
            parts.extend([
                Part::Text(text[done..range.start].into()),
                Part::Column { name, values },
            ]);
            done = range.end;
        }
        parts.push(Part::Text(text[done..].into()));
        let visible = parts.iter().fold(Interval::ALL, |visible, part| match part {
            Part::Column { values: Projected::Times(times), .. } => visible.intersect(*times),
            _ => visible,
        });
        let pattern = parts.iter().map(|part| part.pattern(source, is_projected)).join("");
        let pattern = Regex::new(&format!("^{pattern}"))
            .map_err(|_| Unwatchable("its partitions have too many values".into()))?;
        let folders = FolderPlaces::Template(Template { parts, pattern, is_projected });
        Ok(FileLayout { source, root, visible, folders })
    }

    /// The folder of the files that lie directly in `directory`, if Athena reads those.
    pub fn folder_at(&self, directory: &str) -> Option<Moment> {
        let (folder, below) = match &self.folders {
            FolderPlaces::Template(template) => {
                self.matched(template, directory.strip_prefix(&self.root)?)?
            }
            FolderPlaces::Registered(partitions) => {
                let mut above =
                    directory.rmatch_indices('/').map(|(at, _)| directory.split_at(at + 1));
                above.find_map(|(url, below)| Some((*partitions.get(url)?, below)))?
            }
        };
        (!below.split('/').any(is_hidden)).then_some(folder)
    }

    fn matched<'p>(&self, template: &Template, path: &'p str) -> Option<(Moment, &'p str)> {
        let captures = template.pattern.captures(path)?;
        let columns = template.parts.iter().filter_map(|part| match part {
            Part::Column { name, values } => Some((name, values)),
            Part::Text(_) => None,
        });
        let mut found = BTreeMap::new();
        for ((name, values), text) in columns.zip(captures.iter().skip(1).flatten()) {
            let text = Some(text.as_str()).filter(|text| values.allows(text))?;
            found.insert(name.as_str(), percent_decode_str(text).decode_utf8_lossy());
        }
        let folder = match folder_of(self.source, |name| found.get(name).map(AsRef::as_ref)) {
            Some(folder) => Some(folder).filter(|it| self.visible.contains(*it))?,
            None if template.is_projected && self.is_dated(template) => return None,
            None => UNDATED,
        };
        Some((folder, &path[captures.get(0)?.end()..]))
    }

    /// Whether the names of its folders spell the source's time.
    fn is_dated(&self, template: &Template) -> bool {
        let is_named = |wanted: &str| {
            template
                .parts
                .iter()
                .any(|it| matches!(it, Part::Column { name, .. } if name == wanted))
        };
        self.source.declared.folders.is_some()
            && self.source.date_partitions().all(|(name, ..)| is_named(name))
    }

    /// Prefixes that find every file of the source, each once.
    pub fn prefixes_of_all(&self) -> Vec<String> {
        let elsewhere = match &self.folders {
            FolderPlaces::Template(_) => Vec::new(),
            FolderPlaces::Registered(partitions) => partitions.keys().cloned().collect(),
        };
        outermost(elsewhere.into_iter().chain([self.root.clone()]))
    }

    /// Prefixes that find every file in `folders`, each once. `subfolders` lists a folder's own.
    pub fn prefixes_of(
        &self,
        folders: &Ranges,
        mut subfolders: impl FnMut(&str) -> Result<Vec<String>>,
    ) -> Result<Vec<String>> {
        let template = match &self.folders {
            FolderPlaces::Template(template) => template,
            FolderPlaces::Registered(partitions) => {
                let wanted = partitions.iter().filter(|(_, folder)| folders.contains(**folder));
                return Ok(outermost(wanted.map(|(url, _)| url.clone())));
            }
        };
        let (mut prefixes, mut listed) = (Vec::new(), BTreeMap::new());
        let unit = self.source.listing_grain();
        for start in folders.iter().filter(|it| it.is_bounded()).flat_map(|it| unit.periods(it)) {
            let (mut parents, spelled) = (vec![self.root.clone()], self.spelled(template, start));
            for segment in spelled.split_inclusive('/') {
                let Some((known, _)) = segment.split_once(ANY) else {
                    parents.iter_mut().for_each(|parent| *parent += segment);
                    continue;
                };
                for parent in std::mem::take(&mut parents) {
                    if !listed.contains_key(&parent) {
                        listed.insert(parent.clone(), subfolders(&parent)?);
                    }
                    let names = listed[&parent].iter().filter(|it| it.starts_with(known));
                    parents.extend(names.map(|name| format!("{parent}{name}/")));
                }
            }
            prefixes.append(&mut parents);
        }
        Ok(outermost(prefixes))
    }

    /// What the paths of one day's files begin with, where [`ANY`] stands for an unknown value.
    fn spelled(&self, template: &Template, start: Moment) -> String {
        let (mut text, mut useful) = (String::new(), 0);
        for part in &template.parts {
            let name = match part {
                Part::Text(fixed) => {
                    text += fixed;
                    continue;
                }
                Part::Column { name, .. } => name,
            };
            let Some((_, datatype, format)) = self.source.date_partitions().find(|it| it.0 == name)
            else {
                // A value that holds a `/` takes up an unknown number of levels.
                if matches!(part, Part::Column { values: Projected::Listed(all), .. } if all.iter().any(|it| it.contains('/')))
                {
                    break;
                }
                text.push(ANY);
                continue;
            };
            let is_certain = |item: &&FormatItem| match item {
                FormatItem::Field { field, .. } if *field > TimeField::Day => false,
                _ if template.is_projected => true,
                FormatItem::Literal(letter) => letter.is_alphanumeric() || "-_".contains(*letter),
                FormatItem::Field { field, .. } => {
                    datatype != PartitionDatatype::Int
                        || *field == TimeField::Year
                        || format.items.len() > 1
                }
            };
            let items = format.items.iter().take_while(is_certain).copied().collect_vec();
            let is_cut = items.len() < format.items.len();
            text += &TimeFormat { items }.format(start);
            useful = text.len();
            if is_cut {
                break;
            }
        }
        text.truncate(useful);
        text
    }
}

/// No key in S3 that Athena reads has this character.
const ANY: char = '\0';

impl Part {
    fn pattern(&self, source: &Source, is_projected: bool) -> String {
        let (name, values) = match self {
            Part::Text(text) => return regex_lite::escape(text),
            Part::Column { name, values } => (name, values),
        };
        let item = |item: &FormatItem| match item {
            FormatItem::Literal(letter) => regex_lite::escape(&letter.to_string()),
            FormatItem::Field { field: TimeField::Year, .. } => r"\d{4}".into(),
            FormatItem::Field { field: TimeField::Fraction, .. } => r"\d+".into(),
            FormatItem::Field { .. } => r"\d\d?".into(),
        };
        let value = match (date_format(source, name).filter(|_| is_projected), values) {
            (Some(format), _) => format.items.iter().map(item).join(""),
            (None, Projected::Listed(all)) => {
                all.iter().map(|it| format!(" *{} *", regex_lite::escape(it))).join("|")
            }
            (None, Projected::Integers(_)) => r"-?\d+".into(),
            // An injected value, or a date that the source does not declare, may hold a `/`.
            (None, _) if is_projected => ".+?".into(),
            (None, _) => "[^/]+".into(),
        };
        format!("({value})")
    }
}

/// Athena passes over such files and folders.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.'])
}

fn folder_of<'v>(source: &Source, value: impl Fn(&str) -> Option<&'v str>) -> Option<Moment> {
    let values: Option<Vec<_>> = source.date_partitions().map(|(name, ..)| value(name)).collect();
    Some(source.watch_grain().floor(source.folder_start(&values?)?))
}

fn date_format<'a>(source: &'a Source, column: &str) -> Option<&'a TimeFormat> {
    source.date_partitions().find(|(name, ..)| *name == column).map(|(.., format)| format)
}

fn refuse_indirect<'f>(
    mut formats: impl Iterator<Item = &'f String>,
) -> std::result::Result<(), Unwatchable> {
    match formats.find(|it| INDIRECT_FORMATS.iter().any(|part| it.to_lowercase().contains(part))) {
        Some(format) => Err(Unwatchable(format!("`{format}` keeps its own list of files"))),
        None => Ok(()),
    }
}

/// `s3://bucket/folder/`, however the catalog spells it.
fn s3_folder(url: &str) -> std::result::Result<String, Unwatchable> {
    match url.split_once("://").map(|(scheme, path)| (scheme, path.trim_end_matches('/'))) {
        Some(("s3" | "s3a" | "s3n", path)) if !path.is_empty() => Ok(format!("s3://{path}/")),
        _ => Err(Unwatchable("its files lie in no one bucket of S3".into())),
    }
}

#[cfg(test)]
mod tests;
