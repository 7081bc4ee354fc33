//! S3 locations: that Athena can read them, and that views keep clear of sources.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::reader::{Context, Reader};
use super::{DeclaredSource, DeclaredView, Name, Settings, TableName, ViewBody, names, template};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Diagnostic, Spanned, closest};

const SCHEME: &str = "s3://";

/// S3 takes keys of 1,024 bytes, of which the folders below a location need the rest.
const MAX_PATH_BYTES: usize = 700;
/// The oldest buckets may have names this long.
const MAX_BUCKET_BYTES: usize = 255;

/// A folder, ending in `/`.
pub fn plain(written: &Spanned<String>, cx: &Context) -> Option<Spanned<String>> {
    let folder = folder(written, cx)?;
    if folder.contains("${") {
        let problem = invalid(written, "only a source's location has `${…}`");
        return cx.refuse(problem.help("a constant is written `@{name}`"));
    }
    Some(Spanned::new(folder, written.span))
}

/// A source's folder, and the whole of its location if that names its `partitions`.
pub fn templated(
    written: &Spanned<String>,
    partitions: &[Name],
    cx: &Context,
) -> Option<(Spanned<String>, Option<String>)> {
    let location = folder(written, cx)?;
    let Some(first) = location.find("${") else {
        return Some((Spanned::new(location, written.span), None));
    };
    let (mut template, mut copied, mut named) = (String::new(), 0, FxHashSet::default());
    for (range, name) in template::placeholders(&location, "${") {
        let name = name.to_lowercase();
        if !partitions.iter().any(|partition| partition.value == name) {
            let mut problem =
                invalid(written, format!("`{name}` is not a partition of this source"));
            let meant = closest(&name, partitions.iter().map(|partition| partition.as_str()));
            problem.help = meant.map(|meant| format!("did you mean `${{{meant}}}`?"));
            return cx.refuse(problem);
        }
        template += &format!("{}${{{name}}}", &location[copied..range.start]);
        copied = range.end;
        named.insert(name);
    }
    if template::placeholders(&location, "${").count() < location.matches("${").count() {
        return cx.refuse(invalid(written, "a `${` is never closed"));
    }
    if let Some(lacking) = partitions.iter().find(|partition| !named.contains(partition.as_str())) {
        let problem = invalid(written, format!("it lacks `${{{}}}`", lacking.value));
        return cx.refuse(problem.also(lacking.span, "this partition needs a place in it"));
    }
    let root = &location[..=location[..first].rfind('/')?];
    Some((Spanned::new(root.to_owned(), written.span), Some(template + &location[copied..])))
}

fn folder(written: &Spanned<String>, cx: &Context) -> Option<String> {
    let path = match written.split_at_checked(SCHEME.len()) {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case(SCHEME) => path,
        _ => return cx.refuse(invalid(written, "expected `s3://bucket/folder/`")),
    };
    let path = path.strip_suffix('/').unwrap_or(path);
    match fault(path) {
        Some(fault) => cx.refuse(invalid(written, fault)),
        None => Some(format!("{SCHEME}{path}/")),
    }
}

fn fault(path: &str) -> Option<String> {
    let (bucket, below_bucket) = path.split_once('/').unwrap_or((path, ""));
    let in_bucket = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    Some(if bucket.is_empty() || !bucket.bytes().all(in_bucket) {
        "a bucket's name has only ASCII letters, digits, `.` and `-`".into()
    } else if path.split('/').any(str::is_empty) {
        "Athena finds no files below a `//`".into()
    } else if path.split('/').any(|folder| matches!(folder, "." | "..")) {
        "S3 has no `.` or `..`".into()
    } else if path.contains(['*', '?']) {
        "a location has no wildcard: Athena reads every file below it".into()
    } else if path.contains(char::is_control) || path.ends_with(char::is_whitespace) {
        "it has a control character, or a space at its end".into()
    } else if bucket.len() > MAX_BUCKET_BYTES {
        format!("a bucket's name has at most {MAX_BUCKET_BYTES} characters")
    } else if below_bucket.len() > MAX_PATH_BYTES {
        format!("its path below the bucket is longer than {MAX_PATH_BYTES} bytes")
    } else {
        return None;
    })
}

fn invalid(written: &Spanned<String>, reason: impl Into<String>) -> Diagnostic {
    // The line may show only the constants that the location is made of.
    let is_as_written = written.span.range().len() == written.len() + "\"\"".len();
    let label = if is_as_written {
        String::new()
    } else {
        format!("this is `{}`", names::excerpt(written))
    };
    let message = format!("invalid location: {}", reason.into());
    Diagnostic::new(INVALID_LOCATION, message).at(written.span, label)
}

/// The folder below which each stored view of `database` has one of its own.
pub fn database_folder(settings: &Settings, database: &str) -> String {
    let location = settings.location.as_ref().map_or("", |location| location.as_str());
    format!("{location}{database}/")
}

pub fn table_folder(settings: &Settings, table: &TableName) -> String {
    format!("{}{}/", database_folder(settings, &table.database), table.name)
}

/// One of `folders` that holds `folder`, or else one that lies in it.
pub fn overlapping<'a, T>(
    folders: &'a BTreeMap<String, T>,
    folder: &str,
) -> Option<(&'a String, &'a T)> {
    let mut above = folder.match_indices('/').map(|(slash, _)| &folder[..=slash]);
    let below =
        || folders.range(folder.to_owned()..).next().filter(|(it, _)| it.starts_with(folder));
    above.find_map(|above| folders.get_key_value(above)).or_else(below)
}

/// Stored views need the project to have a location, and none of a source's. Their own folders
/// cannot overlap, since their names differ.
pub(super) fn check_views(
    settings: &Settings,
    project: Option<Reader>,
    sources: &[DeclaredSource],
    views: &[DeclaredView],
    cx: &Context,
) {
    let stored = views.iter().filter_map(|view| match &view.body {
        ViewBody::Derived(derived) => Some((&derived.storage.as_ref()?.location, &view.name)),
        ViewBody::Alias(_) => None,
    });
    let Some((_, first)) = stored.clone().next() else { return };
    let Some(location) = &settings.location else {
        if project.is_none_or(|project| project.is_whole() && !project.has("location")) {
            cx.report(no_location(first, project));
        }
        return;
    };
    let stored: BTreeMap<_, _> = stored.map(|(folder, name)| (folder.clone(), name)).collect();
    for (source, files) in sources.iter().filter_map(|it| Some((it, it.files.as_ref()?))) {
        let Some((folder, name)) = overlapping(&stored, &files.location) else { continue };
        let message = format!(
            "the files of `{}` would mix with those of `{}`",
            source.name.value, name.value
        );
        cx.report(
            Diagnostic::new(OVERLAPPING_LOCATIONS, message)
                .at(files.location.span, "every file below this folder belongs to the source")
                .also(location.span, format!("the view is written to `{folder}`")),
        );
    }
}

fn no_location(view: &Name, project: Option<Reader>) -> Diagnostic {
    let problem =
        Diagnostic::new(MISSING_KEY, "a stored view needs the project to have a `location`");
    match project {
        Some(project) => problem
            .at(project.span(), "lacks `location`")
            .also(view.span, "this view is stored")
            .help("add `location: \"s3://bucket/folder/\"`"),
        None => problem
            .at(view.span, "this view is stored")
            .help("add `project: name { location: \"s3://bucket/folder/\" }`"),
    }
}

/// Those of `folders` that lie in no other, in order.
pub fn outermost<T: AsRef<str> + Ord>(folders: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut folders = Vec::from_iter(folders);
    folders.sort();
    folders.dedup_by(|inner, outer| inner.as_ref().starts_with(outer.as_ref()));
    folders
}
