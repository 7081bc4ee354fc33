//! From text to sqlparser's tree, read as Athena reads it.
//!
//! sqlparser's own spans are partial and count characters. Here every token is given its range in
//! bytes before parsing, and the dialect wraps each operand in the range of the tokens that it
//! consumed. An operator's range follows from those of its operands.

mod dialect;
mod errors;
mod foreign;
mod forms;
mod keywords;
pub mod limits;
mod operand;
mod plain;
mod stream;
mod table_names;
mod tokens;

use sqlparser::ast;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan};

pub use keywords::is_reserved;
pub use table_names::{cte_names, table_names};
pub use tokens::Tokens;

use crate::diagnostic::{Diagnostic, MappedText, TextRange};
use dialect::AthenaDialect;

/// Why a text has no tree.
pub type ParseFailure = Box<Diagnostic>;

/// Gives the tree to `then`, on a stack that is deep enough to walk it.
pub fn query<R>(
    sql: &MappedText,
    then: impl FnOnce(&ast::Query, &Tokens) -> R,
) -> Result<R, ParseFailure> {
    let (tokens, stream) = Tokens::read(sql)?;
    errors::require_query(&tokens)?;
    parse(&tokens, stream, |parser| parser.parse_query(), |query| then(&query, &tokens))
}

/// As [`query`], for one expression.
pub fn expression<R>(
    sql: &MappedText,
    then: impl FnOnce(&ast::Expr, &Tokens) -> R,
) -> Result<R, ParseFailure> {
    let (tokens, stream) = Tokens::read(sql)?;
    parse(&tokens, stream, |parser| parser.parse_expr(), |expr| then(&expr, &tokens))
}

fn parse<T, R>(
    tokens: &Tokens,
    stream: Vec<TokenWithSpan>,
    rule: fn(&mut Parser) -> Result<T, ParserError>,
    then: impl FnOnce(T) -> R,
) -> Result<R, ParseFailure> {
    errors::refuse_semicolon(tokens)?;
    let stack = limits::stack_for(tokens)?;
    stacker::maybe_grow(stack, stack, || {
        let dialect = AthenaDialect::with_fuel(limits::fuel(tokens));
        let mut parser = Parser::new(&dialect)
            .with_recursion_limit(limits::PARSER_RECURSION)
            .with_tokens_with_locations(stream::adapt(tokens, stream));
        let tree = rule(&mut parser).and_then(|tree| match parser.peek_token_ref() {
            next if next.token == Token::EOF => Ok(tree),
            next => parser.expected_ref(errors::NOTHING_MORE, next),
        });
        tree.map(then).map_err(|error| errors::explain(error, &mut parser, tokens))
    })
}

/// An operand and its range, or `None` for an infix or postfix operator.
pub fn operand(expr: &ast::Expr) -> Option<(&ast::Expr, TextRange)> {
    match expr {
        ast::Expr::Prefixed { prefix, value } => Some((value, bytes(prefix.span))),
        _ => None,
    }
}

/// Wraps an operand in its range, using a node that Athena's SQL has no other use for.
fn located(expr: ast::Expr, range: TextRange) -> ast::Expr {
    ast::Expr::Prefixed { prefix: ast::Ident::with_span(span(range), ""), value: Box::new(expr) }
}

/// The range of a name or a token in the tree.
pub fn bytes(span: Span) -> TextRange {
    span.start.column as usize..span.end.column as usize
}

/// To the parser the text is one line, whose columns are bytes.
fn span(range: TextRange) -> Span {
    Span::new(Location::new(1, range.start as u64), Location::new(1, range.end as u64))
}
