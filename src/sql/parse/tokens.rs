//! A query's tokens, each with its range in bytes and the brackets that enclose it.

use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Whitespace};

use super::dialect::Lexis;
use super::{ParseFailure, limits, plain, span};
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::diagnostic::catalog::sql::SQL_SYNTAX;
use crate::diagnostic::{Code, Diagnostic, MappedText, TextRange};

/// Without whitespace and comments. An index out of range reads as an empty token at the end.
pub struct Tokens<'a> {
    sql: &'a MappedText,
    lexemes: Vec<Lexeme>,
}

struct Lexeme {
    range: TextRange,
    /// The bracket that this token stands in. Brackets stand outside their own pair.
    opener: Option<usize>,
    /// For an opening bracket, the one that closes it.
    closer: Option<usize>,
}

impl<'a> Tokens<'a> {
    /// Also gives sqlparser's token for each.
    pub fn read(sql: &'a MappedText) -> Result<(Self, Vec<TokenWithSpan>), ParseFailure> {
        let Some(tokens) = Self::read_plain(sql) else { return Self::read_any(sql) };
        let token = |at| TokenWithSpan::new(plain::token(tokens.text(at)), span(tokens.range(at)));
        let stream: Vec<_> = (0..tokens.count()).map(token).collect();
        debug_assert_eq!(
            Self::read_any(sql).ok().map(|it| it.1).as_ref(),
            Some(&stream),
            "{sql:?}"
        );
        Ok((tokens, stream))
    }

    /// For a text that will not be parsed.
    pub fn skim(sql: &'a MappedText) -> Option<Self> {
        Self::read_plain(sql).or_else(|| Some(Self::read_any(sql).ok()?.0))
    }

    fn read_plain(sql: &'a MappedText) -> Option<Self> {
        let ranges = plain::split(Some(sql.as_str()).filter(|it| it.len() <= limits::BYTES)?)?;
        let mut tokens = Self { sql, lexemes: Vec::with_capacity(ranges.len()) };
        let mut open = Vec::new();
        ranges.into_iter().for_each(|range| tokens.push(range, &mut open));
        Some(tokens)
    }

    fn read_any(sql: &'a MappedText) -> Result<(Self, Vec<TokenWithSpan>), ParseFailure> {
        let mut tokens = Self { sql, lexemes: Vec::new() };
        if sql.as_str().len() > limits::BYTES {
            let message = format!("this SQL is longer than {} KiB", limits::BYTES >> 10);
            let start = 0..sql.as_str().ceil_char_boundary(1);
            let problem = tokens.problem(LIMIT_EXCEEDED, message, start, "it starts here");
            return Err(Box::new(problem.help("keep a long list in a table")));
        }
        let mut cursor = Cursor::new(sql.as_str());
        // Each space is a token, so few queries have more than this.
        let mut stream = Vec::with_capacity(sql.as_str().len() / 2);
        let mut tokenizer = Tokenizer::new(&Lexis, sql.as_str());
        if let Err(error) = tokenizer.tokenize_with_location_into_buf(&mut stream) {
            return Err(tokens.unreadable(&error.message, cursor.advance_to(error.location)));
        }
        tokens.lexemes.reserve(stream.len() / 2);
        stream.dedup_by(join_digits_and_letters);
        let mut open = Vec::new();
        for token in &mut stream {
            let range = cursor.offset..cursor.advance_to(token.span.end);
            token.span = span(range.clone());
            match &token.token {
                Token::Whitespace(space) => tokens.check_space(space, range)?,
                _ => tokens.push(range, &mut open),
            }
        }
        stream.retain(|token| !matches!(token.token, Token::Whitespace(_)));
        Ok((tokens, stream))
    }

    fn push(&mut self, range: TextRange, open: &mut Vec<usize>) {
        let (index, text) = (self.lexemes.len(), &self.sql.as_str()[range.clone()]);
        let opening = match text {
            ")" => Some("("),
            "]" => Some("["),
            _ => None,
        };
        if let Some(opener) =
            open.pop_if(|opener| opening.is_some_and(|opening| self.is(*opener, opening)))
        {
            self.lexemes[opener].closer = Some(index);
        }
        self.lexemes.push(Lexeme { range, opener: open.last().copied(), closer: None });
        if matches!(text, "(" | "[") {
            open.push(index);
        }
    }

    /// sqlparser and Athena disagree about which characters separate words and end comments.
    fn check_space(&self, space: &Whitespace, range: TextRange) -> Result<(), ParseFailure> {
        let text = &self.sql.as_str()[range.clone()];
        let (message, label) = match space {
            Whitespace::Space if text != " " => {
                let code = text.chars().next().map_or(0, u32::from);
                (format!("Athena does not read U+{code:04X} as a space"), "write a plain space")
            }
            Whitespace::SingleLineComment { .. } if text.trim_end().contains('\r') => {
                ("a lone carriage return ends this comment".to_owned(), "end lines with LF or CRLF")
            }
            _ => return Ok(()),
        };
        Err(Box::new(self.problem(SQL_SYNTAX, message, range, label)))
    }

    fn unreadable(&self, reason: &str, start: usize) -> ParseFailure {
        let text = self.sql.as_str();
        let (message, start) = match text[start..].chars().next() {
            Some('\'') => ("this string is never closed".to_owned(), start),
            Some('"' | '`') => ("this quoted name is never closed".to_owned(), start),
            None if reason.contains("comment") => {
                ("this comment is never closed".to_owned(), text.rfind("/*").unwrap_or(start))
            }
            _ => (format!("cannot read this SQL: {}", reason.to_lowercase()), start),
        };
        let end = start + text[start..].chars().next().map_or(0, char::len_utf8);
        Box::new(self.problem(SQL_SYNTAX, message, start..end, "it starts here"))
    }

    pub fn problem(
        &self,
        code: &'static Code,
        message: impl Into<String>,
        range: TextRange,
        label: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(code, message).at(self.sql.span_of(range), label)
    }

    pub fn sql(&self) -> &'a MappedText {
        self.sql
    }

    pub fn count(&self) -> usize {
        self.lexemes.len()
    }

    pub fn range(&self, index: usize) -> TextRange {
        let end = || self.lexemes.last().map_or(0, |last| last.range.end);
        self.lexemes.get(index).map_or_else(|| end()..end(), |lexeme| lexeme.range.clone())
    }

    /// From the start of token `first` through the end of token `last`.
    pub fn through(&self, first: usize, last: usize) -> TextRange {
        self.range(first).start..self.range(last).end
    }

    pub fn text(&self, index: usize) -> &'a str {
        &self.sql.as_str()[self.range(index)]
    }

    /// Whether the token is this word or sign, in any letter case.
    pub fn is(&self, index: usize, spelling: &str) -> bool {
        self.is_any(index, &[spelling])
    }

    pub fn is_any(&self, index: usize, spellings: &[&str]) -> bool {
        let text = &self.sql.as_str().as_bytes()[self.range(index)];
        spellings.iter().any(|spelling| text.eq_ignore_ascii_case(spelling.as_bytes()))
    }

    /// Whether the token before this one is one of these.
    pub fn follows(&self, index: usize, spellings: &[&str]) -> bool {
        index > 0 && self.is_any(index - 1, spellings)
    }

    pub fn opener(&self, index: usize) -> Option<usize> {
        self.lexemes.get(index)?.opener
    }

    pub fn closer(&self, index: usize) -> Option<usize> {
        self.lexemes.get(index)?.closer
    }

    /// The token after this one, or after its closing bracket if it opens one.
    pub fn skip(&self, index: usize) -> usize {
        self.closer(index).unwrap_or(index) + 1
    }

    /// The first token that starts at or after a byte.
    pub fn at(&self, offset: usize) -> usize {
        self.lexemes.partition_point(|lexeme| lexeme.range.start < offset)
    }

    /// `range` with more tokens on either side.
    pub fn widen(&self, range: TextRange, before: usize, after: usize) -> TextRange {
        let first = self.at(range.start).saturating_sub(before);
        self.through(first, (self.at(range.end) + after).saturating_sub(1))
    }

    /// All that stands in the same brackets as the token at a byte.
    pub fn enclosing(&self, offset: usize) -> TextRange {
        let opener = self.opener(self.at(offset));
        let end = opener.and_then(|opener| self.closer(opener)).unwrap_or(self.count());
        self.through(opener.map_or(0, |opener| opener + 1), end.saturating_sub(1))
    }
}

/// To Athena, `0b11` and `1st` are each one token, and not a number with an alias.
fn join_digits_and_letters(next: &mut TokenWithSpan, number: &mut TokenWithSpan) -> bool {
    match (&mut number.token, &next.token) {
        (Token::Number(digits, _), Token::Word(word))
            if word.quote_style.is_none() && !digits.contains(['.', 'e', 'E']) =>
        {
            digits.push_str(&word.value);
            number.span.end = next.span.end;
            true
        }
        _ => false,
    }
}

/// Turns the tokenizer's lines and characters into bytes, in one pass over the text.
struct Cursor<'a> {
    rest: std::str::Chars<'a>,
    location: Location,
    offset: usize,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Self {
        Self { rest: text.chars(), location: Location::new(1, 1), offset: 0 }
    }

    fn advance_to(&mut self, target: Location) -> usize {
        while self.location < target
            && let Some(character) = self.rest.next()
        {
            self.offset += character.len_utf8();
            self.location = match character {
                '\n' => Location::new(self.location.line + 1, 1),
                _ => Location::new(self.location.line, self.location.column + 1),
            };
        }
        self.offset
    }
}
