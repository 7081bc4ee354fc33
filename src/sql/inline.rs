//! A project's own functions: each is checked once, and its text takes the place of every call.
//!
//! Each argument is cast to its parameter's type, so the body means the same at every call. A comment
//! marks that cast, and the binder then allows only the conversions that Athena makes for its own
//! functions.

use itertools::Itertools;

use super::parse::is_reserved;
use super::tree::{Expr, ExprKind, RelKind};
use super::{Part, Query, Table, TableColumn, TableId, Type, functions, quote, special_forms};
use crate::diagnostic::catalog::model::INVALID_FUNCTION;
use crate::diagnostic::{Diagnostic, MappedText, Span, Spanned, TextRange};
use crate::syntax::sql_text::{self, Kind, bare_words, code_chars, segments};

const ARGUMENT_CAST: &str = "CAST(/* argument ";

/// Not reserved, but SQL has them before a `(`.
const KEYWORDS: &[&str] = &[
    "all",
    "any",
    "array",
    "bernoulli",
    "filter",
    "if",
    "lateral",
    "map",
    "over",
    "position",
    "row",
    "sets",
    "some",
    "substring",
    "system",
    "try_cast",
];

/// Each call gives another value.
const RANDOM: &[&str] = &["rand", "random", "shuffle", "uuid"];

#[derive(Debug)]
pub struct InlineFunction {
    name: Spanned<String>,
    parameters: Vec<TableColumn>,
    body: MappedText,
    /// Where the body names a parameter, with its index, or a lambda's variable. In order.
    names: Vec<(TextRange, Option<usize>)>,
}

/// A call, found from the text alone.
pub struct WrittenCall {
    /// In lower case.
    pub name: String,
    /// From the name to the closing bracket.
    pub range: TextRange,
    pub arguments: Vec<TextRange>,
}

/// Whether SQL already gives `name(…)` a meaning.
pub fn is_built_in(name: &str) -> bool {
    functions::find(name).is_some()
        || special_forms().contains(name)
        || is_reserved(name)
        || KEYWORDS.contains(&name)
        || Type::parse_trino(name).is_ok()
}

/// If `cast` is the text of a cast that stands for an argument: "`cents` of `dollars`".
pub(super) fn argument_of(cast: &str) -> Option<String> {
    let (names, _) = cast.strip_prefix(ARGUMENT_CAST)?.split_once(" */")?;
    names.split_once(" of ").map(|(parameter, function)| format!("`{parameter}` of `{function}`"))
}

impl InlineFunction {
    pub fn check(
        name: Spanned<String>,
        parameters: Vec<TableColumn>,
        body: MappedText,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        // With no name, it cannot qualify a parameter.
        let table = Table {
            id: TableId(0),
            name: String::new(),
            declared_at: name.span,
            columns: parameters,
        };
        let query = super::check_expression(&body, &table, problems)?;
        // Its tables could hide a column that an argument names.
        if let Some(subquery) = query.root.exprs().into_iter().find_map(Expr::first_subquery) {
            let message = format!("`{}` has a subquery", name.value);
            problems.push(
                Diagnostic::new(INVALID_FUNCTION, message)
                    .at(body.span_of(subquery.range.clone()), "a function cannot have one")
                    .help("write it in the view's query, or pass its value as an argument"),
            );
            return None;
        }
        super::lint(&body, &query, problems);
        let names = names_in(body.as_str(), &query)?;
        let is_used = |index| names.iter().any(|(_, parameter)| *parameter == Some(index));
        if let Some((_, unused)) =
            table.columns.iter().enumerate().find(|(index, _)| !is_used(*index))
        {
            let message = format!("`{}` never uses `{}`", name.value, unused.name);
            problems.push(
                Diagnostic::new(INVALID_FUNCTION, message).at(unused.declared_at, "remove this"),
            );
            return None;
        }
        // In GROUP BY and ORDER BY, a bare number would be taken for a column's position.
        if table.columns.is_empty()
            && let Some(output) = query.outputs.first().filter(|it| it.ty.is_integral())
        {
            let mut cast = MappedText::generated("CAST(", body.span());
            cast.push(&body);
            cast.push_generated(&format!(" AS {})", output.ty), body.span());
            let shift =
                |(at, it): (TextRange, _)| (at.start + "CAST(".len()..at.end + "CAST(".len(), it);
            return Some(Self {
                name,
                parameters: Vec::new(),
                body: cast,
                names: names.into_iter().map(shift).collect(),
            });
        }
        Some(Self { name, parameters: table.columns, body, names })
    }

    /// The most bytes that [`Self::apply`] gives for arguments of these lengths.
    pub fn applied_length(&self, arguments: &[MappedText]) -> usize {
        let of_name = |(_, parameter): &(TextRange, Option<usize>)| {
            let argument = parameter.and_then(|index| arguments.get(index));
            ARGUMENT_CAST.len() + self.name.len() + argument.map_or(0, |it| it.as_str().len())
        };
        self.body.as_str().len() + self.names.iter().map(of_name).sum::<usize>()
    }

    /// The body, with the `arguments` of the call at `place` for its parameters.
    pub fn apply(&self, arguments: &[MappedText], place: Span) -> Result<MappedText, Diagnostic> {
        self.check_arguments(arguments, place)?;
        let (mut sql, mut copied) = (MappedText::generated("(", place), 0);
        for (range, parameter) in &self.names {
            sql.push_slice(&self.body, copied..range.start);
            copied = range.end;
            match *parameter {
                Some(index) => {
                    self.push_argument(&self.parameters[index], &arguments[index], &mut sql)
                }
                // Under its own name, it would hide a column of that name in an argument.
                None => {
                    let own = self.body.as_str()[range.clone()].trim_matches('"').to_lowercase();
                    let renamed = quote::name(&format!("{}__{own}", self.name.value));
                    sql.push_generated(&renamed, self.body.span_of(range.clone()));
                }
            }
        }
        sql.push_slice(&self.body, copied..self.body.as_str().len());
        sql.push_generated(")", place);
        Ok(sql)
    }

    fn push_argument(&self, parameter: &TableColumn, argument: &MappedText, sql: &mut MappedText) {
        // A unit, a format or a zone must stay a literal, to be understood.
        let is_string = segments(argument.as_str()).all(|it| it.kind == Kind::Quoted('\''));
        if is_string && parameter.ty == Type::Varchar(None) {
            return sql.push(argument);
        }
        let opening = format!("{ARGUMENT_CAST}{} of {} */ ", parameter.name, self.name.value);
        sql.push_generated(&opening, argument.span());
        sql.push(argument);
        sql.push_generated(&format!(" AS {})", quote::type_name(&parameter.ty)), argument.span());
    }

    fn check_arguments(&self, arguments: &[MappedText], place: Span) -> Result<(), Diagnostic> {
        let invalid = |message, place, label: &str| {
            let mut parameters = self.parameters.iter().map(|it| format!("{} {}", it.name, it.ty));
            let signature = format!("{}({})", self.name.value, parameters.join(", "));
            Err(Diagnostic::new(INVALID_FUNCTION, message)
                .at(place, label)
                .also(self.name.span, signature))
        };
        let (name, count) = (&self.name.value, self.parameters.len());
        if arguments.len() != count {
            let noun = if count == 1 { "argument" } else { "arguments" };
            return invalid(
                format!("`{name}` takes {count} {noun}"),
                place,
                &format!("has {}", arguments.len()),
            );
        }
        for (index, argument) in arguments.iter().enumerate() {
            let uses = self.names.iter().filter(|(_, parameter)| *parameter == Some(index));
            if uses.count() > 1
                && !calls(argument.as_str(), |name| RANDOM.contains(&name)).is_empty()
            {
                let message =
                    format!("`{name}` uses `{}` more than once", self.parameters[index].name);
                return invalid(message, argument.span(), "would have another value each time");
            }
        }
        Ok(())
    }
}

fn names_in(text: &str, query: &Query) -> Option<Vec<(TextRange, Option<usize>)>> {
    let RelKind::Project { input, .. } = &query.root.kind else { return None };
    let words = |range: TextRange| {
        let shifted = move |word: TextRange| range.start + word.start..range.start + word.end;
        // The binder drops an argument's cast that changes nothing, but keeps it in the range.
        let is_name = |word: &TextRange| !text[word.start..].starts_with(ARGUMENT_CAST);
        sql_text::names(&text[range.clone()]).map(shifted).filter(is_name)
    };
    let mut names = Vec::new();
    query.walk(&mut |part| {
        let Part::Expr(expr) = part else { return };
        match &expr.kind {
            ExprKind::Column(id) => {
                let parameter = input.columns.iter().position(|column| column == id);
                names.extend(words(expr.range.clone()).take(1).map(|word| (word, parameter)));
            }
            ExprKind::Lambda { parameters, .. } => {
                names.extend(
                    words(expr.range.clone()).take(parameters.len()).map(|word| (word, None)),
                );
            }
            _ => {}
        }
    });
    // BETWEEN has its subject twice.
    Some(names.into_iter().sorted_by_key(|(range, _)| range.start).dedup().collect())
}

/// The calls of functions that are `wanted`, but for those inside the arguments of another.
pub fn calls(sql: &str, wanted: impl Fn(&str) -> bool) -> Vec<WrittenCall> {
    let mut found: Vec<WrittenCall> = Vec::new();
    let mut previous = None;
    for word in bare_words(sql) {
        let word_before = previous.replace(word.clone());
        let name = sql[word.clone()].to_lowercase();
        if found.last().is_some_and(|last| word.start < last.range.end) || !wanted(&name) {
            continue;
        }
        let mut after = code_chars(&sql[word.end..]).map(|(at, it)| (word.end + at, it));
        let Some((open, '(')) = after.find(|(_, it)| !it.is_whitespace()) else { continue };
        // Brackets that are never closed are the parser's to report.
        let Some(ends) = argument_ends(after) else { break };
        let range = word.start..ends[ends.len() - 1] + 1;
        let starts = [open].into_iter().chain(ends.iter().copied());
        let mut arguments =
            starts.zip(&ends).map(|(start, &end)| trimmed(sql, start + 1..end)).collect_vec();
        if matches!(&arguments[..], [only] if only.is_empty()) {
            arguments.clear();
        }
        if !names_a_relation(sql, word_before, &range) {
            found.push(WrittenCall { name, range, arguments });
        }
    }
    found
}

/// Where each `,` of a call lies, and then its `)`.
fn argument_ends(inside: impl Iterator<Item = (usize, char)>) -> Option<Vec<usize>> {
    let (mut ends, mut depth) = (Vec::new(), 0);
    for (at, character) in inside {
        match (character, depth) {
            (',', 0) => ends.push(at),
            (')', 0) => return Some([ends, vec![at]].concat()),
            ('(' | '[', _) => depth += 1,
            (')' | ']', _) => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A line comment keeps the break that ends it.
fn trimmed(sql: &str, range: TextRange) -> TextRange {
    let text = sql[range.clone()].trim_start();
    let start = range.end - text.len();
    let is_open = sql_text::open_segment(text.trim_end()).is_some();
    start..if is_open { range.end } else { start + text.trim_end().len() }
}

/// An alias and a CTE also have brackets after their names, for their columns.
fn names_a_relation(sql: &str, word_before: Option<TextRange>, call: &TextRange) -> bool {
    let is_blank =
        |gap: &str| segments(gap).all(|it| it.is_comment() || gap[it.range].trim().is_empty());
    let after = sql[call.end..].trim_start().split_at_checked("AS".len());
    word_before.is_some_and(|it| {
        sql[it.clone()].eq_ignore_ascii_case("as") && is_blank(&sql[it.end..call.start])
    }) || after.is_some_and(|(word, rest)| {
        word.eq_ignore_ascii_case("as") && rest.trim_start().starts_with('(')
    })
}
