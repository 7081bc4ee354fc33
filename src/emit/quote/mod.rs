//! How text becomes part of a statement, a comment or a folder's name.
//!
//! Athena reads DDL in Hive's grammar and queries in Trino's, and the two quote differently.

pub mod hive;
pub mod trino;

use itertools::Itertools;

/// A line comment, in either grammar. It holds no `;`, which simple tools split scripts at.
pub fn comment(text: &str) -> String {
    if text.ends_with(|last| last != ' ') && all_bytes(text, |it| is_printable(it) && it != b';') {
        return ["-- ", text].concat();
    }
    let text = text.replace(breaks_line, " ").replace(';', ",");
    format!("-- {text}").trim_end().to_owned()
}

/// It never stops early, so it can test many bytes at once.
fn all_bytes(text: &str, passes: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |all, byte| all & passes(byte))
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
}

fn one_line(text: &str) -> String {
    text.split(|c| c == ' ' || breaks_line(c)).filter(|word| !word.is_empty()).join(" ")
}

fn breaks_line(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_grammar_quotes_only_the_names_that_it_must() {
        let cases = [
            ("day_2", "day_2", "day_2"),
            ("date", "`date`", "date"),
            ("first", "first", "\"first\""),
            ("order", "`order`", "\"order\""),
            ("_id", "`_id`", "\"_id\""),
            ("7d", "`7d`", "\"7d\""),
            ("売上", "`売上`", "\"売上\""),
            ("a`\"b", "`a``\"b`", "\"a`\"\"b\""),
        ];
        for (name, in_hive, in_trino) in cases {
            assert_eq!((hive::name(name), trino::name(name)), (in_hive.into(), in_trino.into()));
        }
    }

    #[test]
    fn each_grammar_escapes_strings_its_own_way() {
        assert_eq!(hive::string("it's \\\t\n\u{1}"), r"'it\'s \\\t\n\u0001'");
        assert_eq!(trino::string(r"it's \"), r"'it''s \'");
    }

    #[test]
    fn nothing_breaks_out_of_a_comment() {
        assert_eq!(comment("a\nDROP TABLE t;\rb\u{2028}c"), "-- a DROP TABLE t, b c");
    }

    #[test]
    fn a_description_becomes_one_short_line() {
        assert_eq!(hive::comment_clause(Some(" a\r\n   b ")), " COMMENT 'a b'");
        assert_eq!(hive::comment_clause(Some(" \n")), "");
        let full = "説".repeat(255);
        assert_eq!(hive::comment_clause(Some(&full)), format!(" COMMENT '{full}'"));
        let cut = format!(" COMMENT '{}…'", "説".repeat(254));
        assert_eq!(hive::comment_clause(Some(&"説".repeat(256))), cut);
    }

    #[test]
    fn folders_are_escaped_as_hive_escapes_them() {
        assert_eq!(hive::folder("r", "a/b c:100%='x'+"), "r=a%2Fb c%3A100%25%3D%27x%27+/");
    }
}
