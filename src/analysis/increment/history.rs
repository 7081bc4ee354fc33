//! Checks that a view's earlier periods can be copied from the source in its `history_from`.

use itertools::Itertools;

use crate::analysis::draft::ViewDraft;
use crate::analysis::tables::{KnownTable, Nature};
use crate::analysis::template;
use crate::checked::{Column, History, Input, Key};
use crate::diagnostic::catalog::analysis::{INVALID_HISTORY, MISSING_START};
use crate::diagnostic::catalog::sql::UNKNOWN_TABLE;
use crate::diagnostic::{Diagnostic, MappedText, Span};
use crate::model::{DeclaredHistory, DeclaredIncrement};
use crate::sql::{self, Catalog, Lookup, Table, quote};
use crate::time::Moment;

/// Also gives the table's first period.
pub fn check(
    draft: &ViewDraft,
    declared: &DeclaredIncrement,
    from: &DeclaredHistory,
    key: &Key,
    problems: &mut Vec<Diagnostic>,
) -> Option<(History, Moment)> {
    let (scope, name) = (draft.sql.scope, &from.source);
    let id = match scope.table(std::slice::from_ref(&name.value)) {
        Lookup::Found(table) => Some(table.id),
        Lookup::Broken if scope.tables.view_named(std::slice::from_ref(&name.value)).is_none() => {
            return None;
        }
        Lookup::Broken | Lookup::Unknown => None,
    };
    let Some((Input::Source(source), known)) = id.and_then(|id| scope.tables.get(id)) else {
        let problem =
            Diagnostic::new(UNKNOWN_TABLE, format!("no source is called `{}`", name.value));
        problems.push(
            problem
                .at(name.span, "expected a source")
                .help("declare the old table with a `source` block"),
        );
        return None;
    };
    let source = &scope.tables.checked[source].declared;
    let earlier = problems.len();
    problems.extend(
        draft.columns.iter().filter_map(|column| mismatch(column, &known.table, name.span)),
    );
    problems.extend(source.promises.retention.map(|retention| {
        invalid(
            format!("the files of `{}` expire", name.value),
            name.span,
            "a full refresh copies them again",
        )
        .also(retention.span, format!("they are kept for {}", retention.value))
    }));
    let (before, start) =
        periods(declared, from, key, known).map_err(|it| problems.push(*it)).ok()?;
    if problems.len() > earlier {
        return None;
    }
    let items = draft.columns.iter().map(|column| {
        format!(
            "CAST({0} AS {1}) AS {0}",
            quote::name(&column.name),
            quote::type_name(&column.stored_ty)
        )
    });
    let text = format!("SELECT\n  {}\nFROM {}", items.format(",\n  "), quote::name(name));
    let text = MappedText::generated(text, name.span);
    let query = template::of(&text, &sql::check_query(&text, &scope, problems)?, scope);
    Some((History { before, query }, start))
}

fn mismatch(column: &Column, source: &Table, named_at: Span) -> Option<Diagnostic> {
    let Some(old) = source.columns.iter().find(|old| old.name == column.name) else {
        let problem = invalid(
            format!("`{}` has no column `{}`", source.name, column.name),
            named_at,
            "lacks it",
        );
        return Some(problem.also(column.span, "the view has it").help(format!(
            "if the old rows have no value for it, add `column: {} {{ sql: CAST(NULL AS {}) ;; }}` to the source",
            column.name,
            quote::type_name(&column.stored_ty)
        )));
    };
    let (old_ty, ty) = (&old.ty, &column.stored_ty);
    (!old_ty.coerces_to(ty) || !old_ty.keeps_fields_in(ty) || old_ty.is_rounded_in(ty)).then(|| {
        let message = format!("`{}.{}` does not fit the view's column", source.name, old.name);
        invalid(message, old.declared_at, &format!("this is `{}`", old.ty))
            .also(column.span, format!("this is stored as `{}`", column.stored_ty))
    })
}

/// The first period that is computed, and the first that is copied.
fn periods(
    declared: &DeclaredIncrement,
    from: &DeclaredHistory,
    key: &Key,
    source: &KnownTable,
) -> Result<(Moment, Moment), Box<Diagnostic>> {
    let parse = |text: &str| Moment::parse(text, &key.clock).ok();
    let Some(before) = parse(&from.before).filter(|&it| key.grain.floor(it) == it) else {
        let label = format!("expected the start of a {}", key.grain);
        return Err(
            invalid("`before` lies inside a period".into(), from.before.span, &label).into()
        );
    };
    let earliest = match &source.nature {
        Nature::Timed(timeline) => timeline.earliest,
        _ => None,
    };
    let Some(start) = declared.start.as_ref().map_or(earliest, |start| parse(start)) else {
        let problem = Diagnostic::new(
            MISSING_START,
            format!("pipec cannot tell where `{}` begins", from.source.value),
        );
        return Err(problem
            .at(from.source.span, "needs a first period")
            .help("add `start: \"2024-01-01\"` beside it")
            .into());
    };
    if start >= before {
        let problem = invalid(
            "no period would be copied".into(),
            from.before.span,
            "not later than the view's start",
        );
        return Err(problem.help("set `start` to the first period of the old table").into());
    }
    Ok((before, key.grain.floor(start)))
}

fn invalid(message: String, place: Span, label: &str) -> Diagnostic {
    Diagnostic::new(INVALID_HISTORY, message).at(place, label)
}
