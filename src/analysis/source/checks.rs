//! Checks of a source's declaration that need its types, or the views that read it.

use itertools::Itertools;

use crate::checked::{Checked, Dependence, Increment, Input, View};
use crate::diagnostic::catalog::analysis::{
    BEFORE_FIRST_FOLDER, INVALID_COLUMN_TYPE, UNPRUNED_PARTITION,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::names::{continues_date, excerpt};
use crate::model::{DeclaredSource, DerivedTable, PartitionValues};
use crate::sql::{RowField, Type};
use crate::time::{Grain, TimeField};

/// A name that two of the fields have. Hive ignores letter case in them.
pub fn repeated_field(fields: &[RowField]) -> Option<String> {
    fields.iter().filter_map(|field| Some(field.name.as_ref()?.to_lowercase())).duplicates().next()
}

/// Refuses a type in which a struct, at any depth, has two fields of one name.
pub(super) fn ambiguous_struct(ty: &Type, written: Span) -> Option<Diagnostic> {
    if let Type::Row(fields) = ty
        && let Some(name) = repeated_field(fields)
    {
        let message = format!("a struct has two fields called `{}`", excerpt(&name));
        let help = "keep one of them, or declare the column as a `string` of JSON";
        let problem = Diagnostic::new(INVALID_COLUMN_TYPE, message);
        return Some(problem.at(written, "letter case does not tell fields apart").help(help));
    }
    ty.parts().find_map(|part| ambiguous_struct(part, written))
}

/// Where the periods of an incremental view do not suit the folders of its sources.
pub fn folder_warnings(project: &Checked, view: &View, declared: &DerivedTable) -> Vec<Diagnostic> {
    let (Some(increment), Some(declared)) = (view.increment(), &declared.increment) else {
        return Vec::new();
    };
    let source_of = |input| match input {
        Input::Source(id) => Some(&project[id].declared),
        Input::View(_) => None,
    };
    // A lookup is read whole, whatever its folders.
    let timed = view.dependences().filter(|(_, dependence)| dependence.follows_by_time());
    let timed = timed.map(|(input, dependence)| (source_of(input), dependence)).collect_vec();
    let too_early = declared.start.as_ref().and_then(|it| too_early(increment, it.span, &timed));
    let unpruned = timed.iter().filter_map(|&(source, _)| unpruned(increment, source?));
    unpruned.chain(too_early).collect()
}

/// The first period must find a folder in at least one input. One that is a view, or a table that
/// pipec does not project, may hold rows of any age.
fn too_early(
    increment: &Increment,
    start: Span,
    inputs: &[(Option<&DeclaredSource>, &Dependence)],
) -> Option<Diagnostic> {
    let first_period = increment.key.grain.period(increment.start);
    let starts_later = |&(source, dependence): &(Option<&DeclaredSource>, &Dependence)| {
        let source = source.filter(|it| it.is_projected())?;
        let first_folder = source.folders.as_ref()?.start?;
        let read = dependence.folders.as_ref()?.backward(first_period).hull()?;
        (read.end <= first_folder.value).then(|| (first_folder, source.name.value.clone()))
    };
    let starts: Vec<_> = inputs.iter().map(starts_later).collect::<Option<_>>()?;
    let (first_folder, source) = starts.into_iter().min_by_key(|(first, _)| first.value)?;
    let message = format!("`{source}` has no folders before {}", first_folder.value);
    Some(
        Diagnostic::new(BEFORE_FIRST_FOLDER, message)
            .at(start, "the first periods read nothing")
            .also(first_folder.span, "Athena sees no folder before this")
            .help("give the source an earlier `start` if it has older folders, or remove this one"),
    )
}

/// Finds a partition that looks like the month or the day of a source's time, but is no `date`.
fn unpruned(increment: &Increment, source: &DeclaredSource) -> Option<Diagnostic> {
    let (key, folder) = (&increment.key, source.folders.as_ref()?.grain);
    let (field, format) = match folder {
        _ if key.grain.length().longest() >= folder.length().shortest() => return None,
        Grain::YEAR => (TimeField::Month, "MM"),
        Grain::MONTH => (TimeField::Day, "dd"),
        _ => return None,
    };
    let (dated, others): (Vec<_>, Vec<_>) =
        source.partitions.iter().partition(|it| matches!(it.values, PartitionValues::Date(_)));
    let date = &dated.first()?.name;
    let finer = &others.iter().find(|it| continues_date(date, &it.name, field))?.name;
    let message = format!("each run reads a whole {folder} of `{}`", source.name.value);
    Some(
        Diagnostic::new(UNPRUNED_PARTITION, message)
            .at(key.name.span, format!("rebuilt by the {}", key.grain))
            .also(finer.span, "not a `date` partition, so it is not filtered")
            .help(format!(
                "give `{}` `type: date  format: \"{format}\"`, and any finer partition its own letters",
                finer.value
            )),
    )
}
