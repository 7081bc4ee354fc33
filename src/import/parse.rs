//! Turns the matches of `grammar/hive.pest` into statements.

use itertools::Itertools;
use pest::Parser;
use pest::error::{Error, ErrorVariant, InputLocation};
use pest::iterators::Pair;
use rustc_hash::FxHashMap;

use super::statement::{
    DataType, HiveColumn, HiveStatement, HiveTable, Property, StoredAs, Text, Transform, TypeMember,
};
use crate::diagnostic::catalog::import::{DDL_SYNTAX, NOT_IMPORTABLE};
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, FileId, Span, Spanned};
use crate::model::names::excerpt;

/// How many types may lie inside one another, which bounds the parser's stack too.
const MAX_DEPTH: usize = 64;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/hive.pest"]
struct HiveGrammar;

type Match<'a> = Pair<'a, Rule>;

pub fn script(file: FileId, text: &str) -> impl Iterator<Item = Spanned<HiveStatement>> {
    let script = HiveGrammar::parse(Rule::script, text).into_iter().flatten();
    script.flat_map(|script| parts(script, Rule::statement)).map(move |tokens| {
        let (offset, text) = (tokens.as_span().start(), tokens.as_str().trim_end());
        let statement = StatementReader { file, offset, text }.statement(tokens);
        Spanned::new(
            statement.unwrap_or_else(|problem| HiveStatement::Faulty(Box::new(problem))),
            Span::new(file, offset..offset + text.len()),
        )
    })
}

/// Reads one statement.
struct StatementReader<'a> {
    file: FileId,
    /// Where the statement starts in its file.
    offset: usize,
    text: &'a str,
}

impl StatementReader<'_> {
    fn statement(&self, tokens: Match) -> Result<HiveStatement, Diagnostic> {
        let (mut is_table, mut depth) = (false, 0_usize);
        let mut plain_head = None;
        for token in tokens.into_inner() {
            let place = token.as_span();
            let start = Span::new(self.file, place.start()..place.start() + 1);
            match token.as_rule() {
                Rule::create_table => {
                    is_table = true;
                    let head = Span::new(self.file, place.start()..place.end());
                    plain_head = part(&token, Rule::kw_external).is_none().then_some(head);
                }
                Rule::open_angle if is_table && depth == MAX_DEPTH => {
                    let message = format!("types nest more than {MAX_DEPTH} deep");
                    return Err(Diagnostic::new(LIMIT_EXCEEDED, message).at(start, "too deep"));
                }
                Rule::open_angle => depth += 1,
                Rule::close_angle => depth = depth.saturating_sub(1),
                Rule::unclosed => {
                    let problem =
                        Diagnostic::new(DDL_SYNTAX, "a quote or a comment is never closed");
                    return Err(problem.at(start, "this runs to the end of the file"));
                }
                _ => {}
            }
        }
        if !is_table {
            return Ok(HiveStatement::Other);
        }
        let root = HiveGrammar::parse(Rule::table, self.text).map_err(|error| {
            // With no such clause it cannot be Iceberg's, whatever else is wrong with it.
            let has_properties = self.text.to_lowercase().contains("tblproperties");
            let plain_head = plain_head.filter(|_| !has_properties);
            plain_head.map_or_else(|| self.syntax_error(error), not_external)
        })?;
        let table = self.table(root.flat_map(Pair::into_inner))?;
        match (plain_head, table.transforms.first()) {
            _ if table.is_iceberg() => {}
            (Some(head), _) => return Err(not_external(head)),
            (None, Some(transform)) => return Err(untyped_partition(transform.span)),
            (None, None) => {}
        }
        Ok(HiveStatement::Table(Box::new(table)))
    }

    fn table<'a>(&self, clauses: impl Iterator<Item = Match<'a>>) -> Result<HiveTable, Diagnostic> {
        let mut seen = FxHashMap::default();
        for clause in clauses {
            let again = self.head(&clause);
            if let Some(first) = seen.insert(clause.as_rule(), clause) {
                let problem = Diagnostic::new(DDL_SYNTAX, "a clause is given twice");
                return Err(problem.at(again, "again here").also(self.head(&first), "first here"));
            }
        }
        let clause = |rule| seen.get(&rule);
        let inside =
            |outer, inner| clause(outer).into_iter().flat_map(move |it| parts(it.clone(), inner));
        let properties = |rule| inside(rule, Rule::property).filter_map(|it| self.property(it));
        let columns =
            |list: Match| parts(list, Rule::column).filter_map(|it| self.column(it)).collect();
        let delimiters =
            inside(Rule::row_format, Rule::delimiter).filter_map(|it| self.delimiter(it));
        Ok(HiveTable {
            name: Spanned::new(
                // SHOW CREATE TABLE puts one pair of backticks around both parts.
                (inside(Rule::table_name, Rule::name))
                    .flat_map(|name| self.name(&name).split('.').map(str::to_owned).collect_vec())
                    .collect(),
                clause(Rule::table_name).map_or(self.place(0, 0), |name| self.span(name)),
            ),
            columns: clause(Rule::columns).cloned().map(columns).unwrap_or_default(),
            comment: clause(Rule::comment).and_then(|it| self.string_in(it)),
            partitions: inside(Rule::partitioned_by, Rule::columns).flat_map(columns).collect(),
            transforms: inside(Rule::partitioned_by, Rule::transform)
                .filter_map(|it| self.transform(it))
                .collect(),
            clustered_by: clause(Rule::clustered_by).map(|it| self.span(it)),
            serde: inside(Rule::row_format, Rule::serde).find_map(|it| self.string_in(&it)),
            serde_properties: delimiters.chain(properties(Rule::serde_properties)).collect(),
            stored_as: clause(Rule::stored_as).and_then(|it| self.stored_as(it)),
            location: clause(Rule::location).and_then(|it| self.string_in(it)),
            table_properties: properties(Rule::table_properties).collect(),
            observed: None,
        })
    }

    fn column(&self, column: Match) -> Option<HiveColumn> {
        let ty = part(&column, Rule::data_type)?;
        Some(HiveColumn {
            name: self.name(&part(&column, Rule::name)?),
            ty: Spanned::new(self.data_type(&ty), self.span(&ty)),
            comment: part(&column, Rule::comment).and_then(|it| self.string_in(&it)),
        })
    }

    fn transform(&self, transform: Match) -> Option<Spanned<Transform>> {
        let span = self.span(&transform);
        let mut names = parts(transform, Rule::name).map(|it| self.name(&it).value).collect_vec();
        Some(Spanned::new(Transform { column: names.pop()?, function: names.pop() }, span))
    }

    fn data_type(&self, ty: &Match) -> DataType {
        let member = |member: Match| {
            Some(TypeMember {
                name: part(&member, Rule::field_name).map(|name| name.as_str().to_lowercase()),
                ty: self.data_type(&part(&member, Rule::data_type)?),
                comment: part(&member, Rule::comment).and_then(|it| self.string_in(&it)),
            })
        };
        DataType {
            name: part(ty, Rule::type_name).map_or("double", |name| name.as_str()).to_lowercase(),
            sizes: parts(ty.clone(), Rule::number).map(|size| size.as_str().to_owned()).collect(),
            members: parts(ty.clone(), Rule::member).filter_map(member).collect(),
        }
    }

    /// Reads a clause of `ROW FORMAT DELIMITED` as the SerDe property that Hive stores for it.
    fn delimiter(&self, delimiter: Match) -> Option<Property> {
        let key = match delimiter.clone().into_inner().next()?.as_rule() {
            Rule::kw_fields => "field.delim",
            Rule::kw_escaped => "escape.delim",
            Rule::kw_collection => "collection.delim",
            Rule::kw_map => "mapkey.delim",
            Rule::kw_lines => "line.delim",
            _ => "serialization.null.format",
        };
        let key = Spanned::new(key.to_owned(), self.head(&delimiter));
        Some(Property { key, value: self.string_in(&delimiter)? })
    }

    fn stored_as(&self, clause: &Match) -> Option<StoredAs> {
        if let Some(keyword) = part(clause, Rule::file_format) {
            return Some(StoredAs::Keyword(self.name(&keyword)));
        }
        let (input, output) = self.two_strings(part(clause, Rule::classes)?)?;
        Some(StoredAs::Classes { input, output })
    }

    fn property(&self, property: Match) -> Option<Property> {
        self.two_strings(property).map(|(key, value)| Property { key, value })
    }

    fn two_strings(&self, parent: Match) -> Option<(Text, Text)> {
        parts(parent, Rule::string).map(|it| self.string(it)).collect_tuple()
    }

    fn string_in(&self, parent: &Match) -> Option<Text> {
        part(parent, Rule::string).map(|it| self.string(it))
    }

    fn string(&self, string: Match) -> Text {
        let span = self.span(&string);
        let pieces = string.into_inner().map(|it| unescape(between_quotes(it.as_str())));
        Spanned::new(pieces.collect(), span)
    }

    fn name(&self, name: &Match) -> Text {
        let text = name.as_str().to_lowercase();
        let text =
            if text.starts_with('`') { between_quotes(&text).replace("``", "`") } else { text };
        Spanned::new(text, self.span(name))
    }

    /// A rule that ends in something optional takes in the space after it, so this goes by its
    /// last token.
    fn span(&self, part: &Match) -> Span {
        let last =
            std::iter::successors(Some(part.clone()), |it| it.clone().into_inner().next_back());
        self.place(part.as_span().start(), last.last().map_or(0, |it| it.as_span().end()))
    }

    /// The keyword that a clause starts with.
    fn head(&self, clause: &Match) -> Span {
        self.span(&clause.clone().into_inner().next().unwrap_or(clause.clone()))
    }

    fn place(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, self.offset + start..self.offset + end)
    }

    fn syntax_error(&self, error: Error<Rule>) -> Diagnostic {
        let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
        let rest = &self.text[start..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let found = &rest[..word.max(rest.chars().next().map_or(0, char::len_utf8))];
        if let (Some(before), ")" | ">" | ",") =
            (self.text[..start].trim_end().strip_suffix(','), found)
        {
            return Diagnostic::new(DDL_SYNTAX, format!("a `,` cannot stand before `{found}`"))
                .at(self.place(before.len(), before.len() + 1), "remove this comma");
        }
        let message = match found {
            "" => "the statement ends too soon".to_owned(),
            _ => format!("unexpected `{}`", excerpt(found)),
        };
        let expected = match &error.variant {
            ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
            ErrorVariant::CustomError { .. } => &[],
        };
        let expected = expected.iter().filter_map(|&rule| describe(rule)).unique().collect_vec();
        let label = match expected.as_slice() {
            [] => String::new(),
            [only] => format!("expected {only}"),
            [others @ .., last] => format!("expected {} or {last}", others.join(", ")),
        };
        Diagnostic::new(DDL_SYNTAX, message).at(self.place(start, start + found.len()), label)
    }
}

fn parts(parent: Match<'_>, rule: Rule) -> impl Iterator<Item = Match<'_>> {
    parent.into_inner().filter(move |part| part.as_rule() == rule)
}

fn part<'a>(parent: &Match<'a>, rule: Rule) -> Option<Match<'a>> {
    parts(parent.clone(), rule).next()
}

fn describe(rule: Rule) -> Option<String> {
    let description = match rule {
        Rule::name | Rule::table_name | Rule::column | Rule::transform => "a name",
        Rule::data_type | Rule::member | Rule::type_name => "a type",
        Rule::string | Rule::property => "a string in quotes",
        Rule::number => "a number",
        Rule::file_format | Rule::stored_as => "a file format",
        Rule::delimiter => "a delimiter",
        Rule::comma => "`,`",
        Rule::equals => "`=`",
        Rule::open_paren => "`(`",
        Rule::close_paren => "`)`",
        Rule::close_angle => "`>`",
        Rule::EOI => "`;`",
        _ => return Some(format!("`{}`", format!("{rule:?}").strip_prefix("kw_")?.to_uppercase())),
    };
    Some(description.to_owned())
}

fn not_external(span: Span) -> Diagnostic {
    Diagnostic::new(NOT_IMPORTABLE, "this table is not `EXTERNAL`")
        .at(span, "Athena takes this only with `'table_type'='ICEBERG'`, or with `AS SELECT`")
        .help("import what `SHOW CREATE TABLE` prints for it")
}

fn untyped_partition(span: Span) -> Diagnostic {
    Diagnostic::new(DDL_SYNTAX, "a partition has no type")
        .at(span, "expected a name and a type")
        .help("only a table with `'table_type'='ICEBERG'` is partitioned by its own columns")
}

fn between_quotes(text: &str) -> &str {
    &text[1..text.len() - 1]
}

/// Hive drops a backslash that starts no escape, so a pattern's `\d` has to be written `\\d`.
fn unescape(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let (mut units, mut rest) = (Vec::new(), text.as_str());
    while let Some((before, after)) = rest.split_once('\\') {
        let number = |digits: Option<&str>, radix| {
            let digits = digits.filter(|digits| !digits.starts_with('+'))?;
            u16::from_str_radix(digits, radix).ok()
        };
        let (unit, length) = match after.bytes().next() {
            Some(b'u') if let Some(unit) = number(after.get(1..5), 16) => (Some(unit), 5),
            Some(b'0' | b'1') if let Some(unit) = number(after.get(..3), 8) => (Some(unit), 3),
            Some(b'0') => (Some(0), 1),
            Some(b'b') => (Some(0x08), 1),
            Some(b't') => (Some(b'\t'.into()), 1),
            Some(b'n') => (Some(b'\n'.into()), 1),
            Some(b'r') => (Some(b'\r'.into()), 1),
            Some(b'Z') => (Some(0x1A), 1),
            Some(b'\\') => (Some(b'\\'.into()), 1),
            Some(b'%' | b'_') => (Some(b'\\'.into()), 0),
            _ => (None, 0),
        };
        units.extend(before.encode_utf16().chain(unit));
        rest = &after[length..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units)
}
