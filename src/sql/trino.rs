//! Respells Athena's SQL, so that Trino gives the same answer where the two are known to differ.

use super::parse::Tokens;
use crate::diagnostic::MappedText;

/// Text that cannot be read is left for Trino to refuse.
pub fn for_trino(sql: &MappedText) -> MappedText {
    let Ok((tokens, _)) = Tokens::read(sql) else { return sql.clone() };
    let mut insertions = Vec::new();
    for index in 0..tokens.count() {
        let text = tokens.text(index);
        // Athena reads `1.5` as a double, and Trino as a decimal.
        if text.contains('.')
            && text != "."
            && text.chars().all(|it| it.is_ascii_digit() || "._".contains(it))
        {
            insertions.push((tokens.range(index).end, "E0"));
        } else if tokens.is(index, "unnest") {
            // Trino spreads a struct over a column for each field, and Athena keeps it whole under
            // one name. Inside a row of one field, it stays whole on Trino too.
            for (first, last) in arrays_with_one_name(&tokens, index + 1) {
                insertions.push((tokens.range(first).start, "transform("));
                insertions.push((tokens.range(last).end, ", element -> ROW(element))"));
            }
        }
    }
    insertions.sort_by_key(|(offset, _)| *offset);
    let (mut respelled, mut copied) = (sql.slice(0..0), 0);
    for (offset, text) in insertions {
        respelled.push_slice(sql, copied..offset);
        respelled.push_generated(text, sql.span_of(offset..offset));
        copied = offset;
    }
    respelled.push_slice(sql, copied..sql.as_str().len());
    respelled
}

/// The arguments that open at this token, if the alias has one name for each. A map takes two.
fn arrays_with_one_name(tokens: &Tokens, opener: usize) -> Vec<(usize, usize)> {
    let (arguments, mut next) = (items(tokens, opener), tokens.skip(opener));
    let ordinality = usize::from(tokens.is(next, "with") && tokens.is(next + 1, "ordinality"));
    next += 2 * ordinality;
    next += usize::from(tokens.is(next, "as"));
    let names = if tokens.is_any(next, &[",", "on", "join", "where"]) {
        0
    } else {
        items(tokens, next + 1).len()
    };
    if names == arguments.len() + ordinality { arguments } else { Vec::new() }
}

/// The first and the last token of each item between the parentheses that open at this token.
fn items(tokens: &Tokens, opener: usize) -> Vec<(usize, usize)> {
    let Some(closer) = tokens.closer(opener).filter(|_| tokens.is(opener, "(")) else {
        return Vec::new();
    };
    let (mut items, mut first, mut next) = (Vec::new(), opener + 1, opener + 1);
    while next <= closer {
        if next == closer || tokens.is(next, ",") {
            items.push((first, next - 1));
            first = next + 1;
        }
        next = tokens.skip(next);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::{FileId, Span};

    fn respelled(sql: &str) -> String {
        for_trino(&MappedText::copied(sql, Span::new(FileId(0), 0..sql.len()))).as_str().into()
    }

    #[test]
    fn only_a_number_with_a_point_becomes_a_double() {
        assert_eq!(
            respelled("SELECT 1.5, .5, 2., 3, 1.5e3, '1.5', DECIMAL '1.5', t.a1 -- 1.5"),
            "SELECT 1.5E0, .5E0, 2.E0, 3, 1.5e3, '1.5', DECIMAL '1.5', t.a1 -- 1.5"
        );
    }

    #[test]
    fn an_array_under_one_name_stays_whole() {
        assert_eq!(
            respelled("UNNEST(a, ARRAY[1.5, 2]) WITH ORDINALITY AS t (x, y, n)"),
            "UNNEST(transform(a, element -> ROW(element)), \
             transform(ARRAY[1.5E0, 2], element -> ROW(element))) WITH ORDINALITY AS t (x, y, n)"
        );
        for spread in ["UNNEST(a) t (x, y)", "UNNEST(a) AS t", "UNNEST(a) WHERE (x)"] {
            assert_eq!(respelled(spread), spread);
        }
    }
}
