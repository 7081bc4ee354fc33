//! Reads the tokens that nearly all SQL is made of, several times as fast as sqlparser does.
//!
//! A text with any other token, or with a mistake, is left to sqlparser as a whole. A debug build
//! checks that the two agree on each text that is read here.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sqlparser::keywords::{ALL_KEYWORDS, ALL_KEYWORDS_INDEX, Keyword};
use sqlparser::tokenizer::{Token, Word};

use crate::diagnostic::TextRange;

static KEYWORDS: LazyLock<FxHashMap<&str, Keyword>> = LazyLock::new(|| {
    ALL_KEYWORDS.iter().copied().zip(ALL_KEYWORDS_INDEX.iter().copied()).collect()
});

/// Where each token lies, if all are plain.
pub fn split(sql: &str) -> Option<Vec<TextRange>> {
    let (mut ranges, mut start) = (Vec::with_capacity(sql.len() / 4), 0);
    loop {
        start += match &sql.as_bytes()[start..] {
            [] => return Some(ranges),
            [b' ' | b'\t' | b'\n', ..] => 1,
            [b'-', b'-', rest @ ..] => 2 + count(rest, |it| !matches!(it, b'\n' | b'\r')),
            [b'/', b'*', ..] => sql[start + 2..].find("*/")? + 4,
            rest => {
                let length = length(rest)?;
                ranges.push(start..start + length);
                length
            }
        };
    }
}

/// `text` is one of those that [`split`] gave.
pub fn token(text: &str) -> Token {
    match text.as_bytes()[0] {
        b'0'..=b'9' => Token::Number(text.into(), false),
        b'\'' => Token::SingleQuotedString(unquote(text)),
        b'"' => Token::make_word(&unquote(text), Some('"')),
        _ => sign(text.as_bytes()).unwrap_or_else(|| word(text)),
    }
}

/// Without its quotes, and with one for each doubled quote inside.
pub fn unquote(text: &str) -> String {
    let (quote, inside) = (&text[..1], &text[1..text.len() - 1]);
    if inside.contains(quote) { inside.replace(&quote.repeat(2), quote) } else { inside.into() }
}

/// That of the token which starts `text`. What follows must not make it a token of another kind,
/// as in `1e5`, `X'00'` and `.5`.
fn length(text: &[u8]) -> Option<usize> {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let unless = |length: usize, goes_on: &dyn Fn(u8) -> bool| {
        text.get(length).is_none_or(|&next| !goes_on(next)).then_some(length)
    };
    match text[0] {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
            unless(count(text, in_word), &|it| matches!(it, b'\'' | b'"'))
        }
        b'0'..=b'9' => {
            let digits = |from: usize| from + count(&text[from..], |it| it.is_ascii_digit());
            let whole = digits(0);
            let length = if text.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
            unless(length, &|it| in_word(it) || it == b'.')
        }
        b'\'' | b'"' => quoted_length(text),
        b'.' => unless(1, &|it| it.is_ascii_digit() || it == b'_'),
        b'(' | b')' | b'[' | b']' | b',' => Some(1),
        _ => {
            let length = count(text, |it| b"+-*/%=<>!|".contains(&it));
            sign(&text[..length]).map(|_| length)
        }
    }
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let (quote, mut length) = (text[0], 0);
    while text.get(length) == Some(&quote) {
        length += 2 + text[length + 1..].iter().position(|&it| it == quote)?;
    }
    Some(length)
}

/// How many bytes at the start of `text` pass the test.
fn count(text: &[u8], passes: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&it| !passes(it)).unwrap_or(text.len())
}

fn sign(text: &[u8]) -> Option<Token> {
    Some(match text {
        b"(" => Token::LParen,
        b")" => Token::RParen,
        b"[" => Token::LBracket,
        b"]" => Token::RBracket,
        b"," => Token::Comma,
        b"." => Token::Period,
        b"+" => Token::Plus,
        b"-" => Token::Minus,
        b"*" => Token::Mul,
        b"/" => Token::Div,
        b"%" => Token::Mod,
        b"=" => Token::Eq,
        b"<" => Token::Lt,
        b">" => Token::Gt,
        b"<=" => Token::LtEq,
        b">=" => Token::GtEq,
        b"<>" | b"!=" => Token::Neq,
        b"||" => Token::StringConcat,
        b"->" => Token::Arrow,
        _ => return None,
    })
}

fn word(text: &str) -> Token {
    let keyword = KEYWORDS.get(text.to_ascii_uppercase().as_str());
    let keyword = keyword.copied().unwrap_or(Keyword::NoKeyword);
    Token::Word(Word { value: text.into(), quote_style: None, keyword })
}

#[cfg(test)]
mod tests {
    use super::super::Tokens;
    use crate::diagnostic::{FileId, MappedText, Span};

    /// [`Tokens::read`] makes the comparison.
    #[test]
    fn sqlparser_agrees_on_any_text_that_is_read_here() {
        let pieces = "a|e|E|x|N|u|q|r|b|L|_|Select|0|12|.|'|''|\"|`|\\| |\n|\r|\t|--|/*|*/|(|)|[|]|,\
                      |+|-|*|/|%|=|<|>|!|&|;|:|?|é";
        let pieces: Vec<_> = pieces.split('|').chain(["|"]).collect();
        let (mut random, mut plain) = (fastrand::Rng::with_seed(1), 0);
        for length in (1..=8).cycle().take(100_000) {
            let text: String = (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect();
            plain += usize::from(super::split(&text).is_some());
            drop(Tokens::read(&MappedText::generated(text, Span::new(FileId(0), 0..0))));
        }
        assert!(plain > 10_000, "{plain}");
    }
}
