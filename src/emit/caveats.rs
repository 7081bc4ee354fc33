//! Warnings about statements that are right, but that Athena may be slow to run or may refuse.
//!
//! Some depend on the cut-off, and none is about a wrong row, so `check` does not give them.

use super::script::script_folder;
use crate::checked::{Checked, PeriodOf, View};
use crate::diagnostic::catalog::plan::{LOCATION_NOT_A_URI, LONG_SCRIPT, SLOW_PARTITIONS};
use crate::diagnostic::{Diagnostic, Span};
use crate::emit::quote::hive;
use crate::model::names::excerpt;
use crate::model::{DeclaredSource, PartitionDatatype, PartitionValues, Storage, StorageKind};
use crate::plan::ViewPlan;
use crate::time::{Instant, Interval};

/// The most partitions that Athena reads in one scan.
const MAX_SCANNED_PARTITIONS: u64 = 1_000_000;

/// Glue cannot filter by a key that is not a string. AWS gives no figure but "many thousands".
const MAX_UNFILTERED_PARTITIONS: u64 = 5_000;

/// At a second or more each, that is most of an hour.
const MAX_STATEMENTS: usize = 2_000;

const GLUE_LABEL: &str = "Glue filters only `string` keys, so each query fetches them all";

pub fn caveats(project: &Checked, cutoff: Instant) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for source in project.sources.iter().map(|source| &source.declared) {
        let found = [many_folders(source, cutoff), source_location(source)];
        warnings.extend(found.into_iter().flatten().filter(|it| !source.allows(it.code)));
    }
    for view in &project.views {
        let storage = view.stored().map(|stored| &stored.storage);
        let Some(storage) = storage.filter(|it| it.kind == StorageKind::Hive) else { continue };
        warnings.extend(many_partitions(view, storage, cutoff).filter(|it| !view.allows(it.code)));
        let root = project.settings.location.as_ref();
        warnings.extend(root.and_then(|root| not_a_uri(root, root.span)));
        warnings.extend(storage.partitions.iter().filter_map(|partition| {
            let mut values = partition.values.iter();
            values.find_map(|it| not_a_uri(&hive::folder(&partition.column, it), it.span))
        }));
    }
    warnings
}

/// `statements` is how many the plan's script has.
pub fn long_script(project: &Checked, plan: &ViewPlan, statements: usize) -> Option<Diagnostic> {
    let view = Some(&project[plan.view]).filter(|_| statements >= MAX_STATEMENTS)?;
    let script = script_folder(plan);
    let message =
        format!("the {script} script of `{}` has {statements} statements", view.name.value);
    let warning = Diagnostic::new(LONG_SCRIPT, message)
        .at(view.name.span, "they run one by one, and start again after a failure")
        .help("`pipec run` takes a few for each batch, and goes on from where it stopped");
    Some(warning).filter(|it| !view.allows(it.code))
}

fn many_folders(source: &DeclaredSource, cutoff: Instant) -> Option<Diagnostic> {
    let (files, folders) = (source.files.as_ref()?, source.folders.as_ref()?);
    let last = folders.end.unwrap_or_else(|| folders.clock.wall_clock_at(cutoff));
    let count = folders.grain.count(Interval::through(folders.start?.value, last));
    let mut dated =
        source.partitions.iter().filter(|it| matches!(it.values, PartitionValues::Date(_)));
    let (name, grain) = (&source.name.value, folders.grain);
    if files.projection {
        let finest = dated.next_back().filter(|_| count > MAX_SCANNED_PARTITIONS)?;
        let message = format!("`{name}` projects {count} folders, one for each {grain}");
        let label = format!("Athena scans at most {MAX_SCANNED_PARTITIONS} at once");
        let help = "if there are fewer, say so with `interval`, or with fixed text in the \
            format, as in \"yyyy-MM-dd-HH-00\"";
        return Some(
            Diagnostic::new(SLOW_PARTITIONS, message).at(finest.name.span, label).help(help),
        );
    }
    let unfiltered = dated.find(|it| it.datatype != PartitionDatatype::String)?;
    (count > MAX_UNFILTERED_PARTITIONS).then(|| {
        Diagnostic::new(SLOW_PARTITIONS, format!("`{name}` has up to {count} partitions"))
            .at(unfiltered.name.span, GLUE_LABEL)
            .help("project them, or write `datatype: string`")
    })
}

/// Only a key that is a `date` column is the partition itself. Any other is spelled as a string.
fn many_partitions(view: &View, storage: &Storage, cutoff: Instant) -> Option<Diagnostic> {
    let increment = view.increment().filter(|it| matches!(it.key.period, PeriodOf::Column(_)))?;
    let key = &increment.key;
    let periods =
        key.grain.count(Interval::through(increment.start, key.clock.wall_clock_at(cutoff)));
    let count =
        storage.partitions.iter().map(|it| it.count.into()).fold(periods, u64::saturating_mul);
    (count > MAX_UNFILTERED_PARTITIONS).then(|| {
        let message = format!("`{}` has {count} partitions, keyed by a `date`", view.name.value);
        Diagnostic::new(SLOW_PARTITIONS, message)
            .at(key.name.span, GLUE_LABEL)
            .help("use `storage: iceberg`, or fewer further partitions")
    })
}

/// The DDL of a source sets its location, unless a projection's template stands in for that.
fn source_location(source: &DeclaredSource) -> Option<Diagnostic> {
    let files =
        source.files.as_ref().filter(|it| !it.projection || source.partitions.is_empty())?;
    not_a_uri(&files.location, files.location.span)
}

/// Finds a character that `java.net.URI` refuses in a path.
fn not_a_uri(path: &str, place: Span) -> Option<Diagnostic> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let (_, mark) = path.char_indices().find(|&(at, mark)| match mark {
        '%' => !is_escape(&path[at + 1..]),
        _ => mark.is_whitespace() || r#""<>\^`{|}[]"#.contains(mark),
    })?;
    let message = format!("`SET LOCATION` probably refuses the folder `{}`", excerpt(path));
    let problem = Diagnostic::new(LOCATION_NOT_A_URI, message);
    Some(problem.at(place, format!("a URI cannot hold {mark:?}")).help("spell it without that"))
}
