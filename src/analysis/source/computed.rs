//! Checks a source's computed columns, and ties each to the column that it is computed from.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{SourceDraft, parse_type};
use crate::analysis::increment::unrepeatable;
use crate::checked::SourceColumnKind;
use crate::diagnostic::catalog::analysis::{CYCLIC_COLUMN, INVALID_COLUMN_TYPE};
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, MappedText, TextRange};
use crate::reach::facts::{
    ComputedColumn, Lineage, Link, TimeColumn, TimeEncoding, TimeOrigin, TracedTime, is_text,
    iso_8601, presumed_type,
};
use crate::sql::tree::{ColumnId, Expr, ExprKind, RelKind};
use crate::sql::{self, Part, Query, Type, quote};
use crate::syntax::sql_text::{Kind, segments, words};

const MAX_EXPANDED_BYTES: usize = 64 * 1024;
/// Each is checked against the whole table.
const MAX_COMPUTED: usize = 1000;

impl SourceDraft<'_> {
    /// Checks each computed column, after those that it uses.
    pub(super) fn compute_columns(&mut self, problems: &mut Vec<Diagnostic>) {
        let declared = self.declared;
        let is_tracked = |index: usize| {
            declared
                .promises
                .tracks
                .as_ref()
                .is_some_and(|it| it.value == *declared.columns[index].name)
        };
        let computed = declared.columns.iter().positions(|column| column.sql.is_some());
        if let Some(index) = computed.clone().nth(MAX_COMPUTED) {
            let message = format!("a source may have at most {MAX_COMPUTED} computed columns");
            let problem = Diagnostic::new(LIMIT_EXCEEDED, message).help("compute some in a view");
            return problems.push(problem.at(declared.columns[index].name.span, "one too many"));
        }
        // The tracked one first: it says how the raw column is best read.
        let mut roots =
            computed.sorted_by_key(|&index| !is_tracked(index)).collect_vec().into_iter();
        let mut state = vec![Visit::Waiting; declared.columns.len()];
        let mut stack = Vec::new();
        while let Some(index) = stack.pop().or_else(|| roots.next()) {
            let Some(text) =
                declared.columns[index].sql.as_ref().filter(|_| state[index] != Visit::Done)
            else {
                continue;
            };
            state[index] = Visit::Begun;
            let is_computed =
                |used: usize| declared.columns.get(used).is_some_and(|it| it.sql.is_some());
            let waiting = self
                .mentions(text)
                .find(|&used| is_computed(used) && state[used] == Visit::Waiting);
            if let Some(waiting) = waiting {
                stack.extend([index, waiting]);
                continue;
            }
            state[index] = Visit::Done;
            let Err(Some(other)) = self.compute(index, text, problems) else { continue };
            if other == index || state.get(other) == Some(&Visit::Begun) {
                let (name, other) = (&declared.columns[index].name, &declared.columns[other].name);
                let problem = Diagnostic::new(
                    CYCLIC_COLUMN,
                    format!("`{}` is computed from itself", name.value),
                );
                problems.push(
                    problem
                        .at(text.span(), format!("uses `{}`", other.value))
                        .also(other.span, "which leads back"),
                );
            }
        }
    }

    /// The columns whose names occur in `text`, as columns or not.
    fn mentions(&self, text: &MappedText) -> impl Iterator<Item = usize> {
        words(text.as_str()).filter_map(|word| self.position(&word))
    }

    /// If it fails because a column that it uses has no type yet, the error is that column.
    fn compute(
        &mut self,
        index: usize,
        text: &MappedText,
        problems: &mut Vec<Diagnostic>,
    ) -> Result<(), Option<usize>> {
        let mut found = Vec::new();
        let Some(query) = sql::check_expression(text, &self.table, &mut found) else {
            let untyped = self.mentions(text).find(|&used| used != index && self.is_untyped(used));
            problems.extend(found.into_iter().filter(|_| untyped.is_none()));
            return Err(untyped);
        };
        let mut used =
            query.tables.iter().flat_map(|table| table.used.iter().positions(|&used| used));
        match used.find(|&used| self.is_untyped(used)) {
            Some(untyped) => Err(Some(untyped)),
            None => {
                sql::lint(text, &query, problems);
                self.define_column(index, text, &query, problems).ok_or(None)
            }
        }
    }

    fn define_column(
        &mut self,
        index: usize,
        text: &MappedText,
        query: &Query,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<()> {
        let RelKind::Project { input, exprs } = &query.root.kind else { return None };
        let expr = exprs.first()?;
        let position = |id: ColumnId| input.columns.iter().position(|&column| column == id);
        problems.extend(
            unrepeatable(text, query)
                .map(|problem| problem.help("compute it in a view, where it can be allowed")),
        );
        self.check_declared_type(index, expr, text, problems);
        let expanded = self.expanded(text, query, expr, position);
        if expanded.as_str().len() > MAX_EXPANDED_BYTES {
            let message = format!(
                "this computed column expands to more than {} KiB",
                MAX_EXPANDED_BYTES / 1024
            );
            problems.push(
                Diagnostic::new(LIMIT_EXCEEDED, message)
                    .at(text.span(), "with the computed columns that it uses"),
            );
            return None;
        }

        let (lineage, root) = Lineage::new(query, vec![&self.time]);
        crate::analysis::clocks::check(text, &lineage, problems);
        let mut time = lineage.time_of(expr);
        let origin = |(reading, _): &(TimeEncoding, _)| {
            let origin = lineage.trace(expr, reading).sole_origin()?.clone();
            let term = root.inputs.first()?.term_in_table(&origin.term)?;
            Some((reading.clone(), TimeOrigin { term, ..origin }))
        };
        let origins: Vec<_> = time.readings.iter().filter_map(origin).collect();
        let moved_by_hand =
            origins.iter().any(|(_, origin)| origin.adds_offset_of(&self.declared.clock));
        for (_, ty) in &mut time.readings {
            // `+ INTERVAL '9' HOUR` on a source in Tokyo is a change of clock.
            if ty.clock.is_none() || moved_by_hand {
                ty.clock = Some(self.declared.clock.clone());
            }
        }
        drop((root, lineage));
        let arguments = query.tables.iter().flat_map(|table| table.used.iter().positions(|&it| it));
        self.computed.push(ComputedColumn {
            position: ColumnId(index as u32),
            expr: expr.clone(),
            arguments: arguments.map(|at| (input.columns[at], ColumnId(at as u32))).collect(),
            is_recognised: origins.is_empty(),
        });

        self.table.columns[index].ty = expr.ty.clone();
        self.kinds[index] = SourceColumnKind::Computed(expanded);
        self.time.columns[index] = time;
        for (reading, origin) in origins {
            self.discover(&origin.term);
            self.time.facts.links.extend(Link::defining(
                &TimeColumn { column: ColumnId(index as u32), reading },
                &origin,
            ));
        }
        Some(())
    }

    /// Lets a query repeat the expression of a computed column in its place, where pipec cannot
    /// trace that expression but knows how the column lies to `time`, the source's own.
    pub(super) fn recognise_computed_columns(&mut self, time: ColumnId) {
        if !self.computed.iter().any(|column| column.is_recognised) {
            return;
        }
        let links = self.time.facts.links.iter();
        let neighbours = links.map(|link| (link.from.column, link.to.column)).into_group_map();
        let (mut linked, mut pending) = (FxHashSet::default(), vec![time]);
        while let Some(column) = pending.pop() {
            if linked.insert(column) {
                pending.extend(neighbours.get(&column).into_iter().flatten());
            }
        }
        for column in &mut self.computed {
            column.is_recognised &= linked.contains(&column.position) && column.keeps_nulls();
        }
        if self.computed.iter().any(|column| column.is_recognised) {
            self.time.computed = std::mem::take(&mut self.computed);
        }
    }

    /// Once a computed column has read a raw one as a time, as `from_unixtime(ms / 1000)` does, the
    /// raw column is known to hold that time in every query.
    fn discover(&mut self, term: &TimeColumn) {
        let index = term.column.0 as usize;
        let column = &mut self.time.columns[index];
        let Some(raw) =
            self.table.columns.get(index).filter(|_| column.time_type(&term.reading).is_none())
        else {
            return;
        };
        let iso = [TimeEncoding::Text(iso_8601()), TimeEncoding::Instant];
        let is_iso = is_text(&raw.ty) && iso.contains(&term.reading);
        for reading in if is_iso { iso.to_vec() } else { vec![term.reading.clone()] } {
            let ty = presumed_type(&raw.ty, &reading, column.text_clock.as_ref());
            column.readings.push((reading, ty));
        }
        if is_iso {
            let [wall_clock, instant] =
                iso.map(|reading| TimeColumn { column: term.column, reading });
            self.define(
                &instant,
                &TracedTime::of_term(wall_clock, Default::default()).instant_of_any_zone(),
            );
        }
    }

    pub(super) fn define(&mut self, term: &TimeColumn, time: &TracedTime) {
        self.time
            .facts
            .links
            .extend(time.origins.iter().flat_map(|origin| Link::defining(term, origin)));
    }

    fn check_declared_type(
        &self,
        index: usize,
        expr: &Expr,
        text: &MappedText,
        problems: &mut Vec<Diagnostic>,
    ) {
        let Some(written) = &self.declared.columns[index].ty else { return };
        let declared = parse_type(written, problems);
        let alike = matches!(
            (&declared, &expr.ty),
            (Type::Timestamp { .. }, Type::Timestamp { .. }) | (Type::Unknown, _)
        );
        if !alike && !expr.ty.coerces_to(&declared) {
            let problem = Diagnostic::new(
                INVALID_COLUMN_TYPE,
                format!("this column is `{}`, not `{declared}`", expr.ty),
            )
            .at(written.span, "declared here")
            .also(text.span(), format!("this is `{}`", expr.ty));
            problems.push(problem.help("remove `type`, or cast the expression"));
        }
    }

    /// The expression over bare stored columns, without comments, and safe beside any operator.
    fn expanded(
        &self,
        text: &MappedText,
        query: &Query,
        expr: &Expr,
        position: impl Fn(ColumnId) -> Option<usize>,
    ) -> MappedText {
        let comments = segments(text.as_str()).filter(|segment| segment.is_comment());
        let mut edits: Vec<(TextRange, Option<usize>)> =
            comments.map(|comment| (comment.range, None)).collect();
        query.walk(&mut |part| {
            if let Part::Expr(Expr { kind: ExprKind::Column(id), range, .. }) = part {
                edits.extend(position(*id).map(|column| (range.clone(), Some(column))));
            }
        });
        let is_atom = matches!(expr.kind, ExprKind::Column(_) | ExprKind::Cast { .. })
            || is_one_call(text.as_str().trim());
        let mut expanded = MappedText::generated(if is_atom { "" } else { "(" }, text.span());
        let mut copied = 0;
        for (range, column) in edits.into_iter().sorted_by_key(|(range, _)| range.start) {
            if range.start < copied || expanded.as_str().len() > MAX_EXPANDED_BYTES {
                continue;
            }
            expanded.push_slice(text, copied..range.start);
            copied = range.end;
            match column.map(|column| (column, &self.kinds[column])) {
                Some((_, SourceColumnKind::Computed(inner))) => expanded.push(inner),
                Some((column, _)) => expanded.push_generated(
                    &quote::name(&self.table.columns[column].name),
                    text.span_of(range),
                ),
                None => expanded.push_generated(" ", text.span_of(range)),
            }
        }
        expanded.push_slice(text, copied..text.as_str().len());
        let mut trimmed = expanded.slice(0..expanded.as_str().trim_end().len());
        trimmed.push_generated(if is_atom { "" } else { ")" }, text.span());
        trimmed
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    Begun,
    Done,
}

/// Whether `sql` is `name(…)`, with nothing after the parenthesis that closes it.
fn is_one_call(sql: &str) -> bool {
    let code = segments(sql).filter(|segment| segment.kind == Kind::Code);
    let marks = code
        .flat_map(|segment| sql[segment.range].chars())
        .skip_while(|c| c.is_ascii_alphanumeric() || *c == '_');
    let depths = marks.scan(0_i64, |depth, mark| {
        *depth += i64::from(mark == '(') - i64::from(mark == ')');
        Some(*depth)
    });
    sql.ends_with(')')
        && !sql.to_ascii_lowercase().starts_with("not")
        && depths.filter(|&depth| depth == 0).count() == 1
}
