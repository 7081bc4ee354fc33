//! Rows, laid out for people.

use itertools::Itertools;
use textwrap::core::display_width;

use crate::engine::Row;
use crate::model::names::excerpt;

/// Each row may have a `mark` before it. `total` is how many rows there are, with those not shown.
pub fn draw(columns: &[String], rows: &[(String, Row)], total: usize) -> String {
    let header =
        [String::new()].into_iter().chain(columns.iter().map(|it| excerpt(it))).collect_vec();
    let cells = |(mark, row): &(String, Row)| {
        [mark.clone()].into_iter().chain(row.iter().map(cell)).collect_vec()
    };
    let lines = [header].into_iter().chain(rows.iter().map(cells)).collect_vec();
    let width = |column| {
        lines.iter().filter_map(|it| it.get(column)).map(|it: &String| display_width(it)).max()
    };
    let widths = (0..=columns.len()).filter_map(width).collect_vec();
    let line = |cells: &Vec<String>| {
        let padded = cells.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let mut padded =
            padded.map(|(it, width)| format!("  {it}{}", " ".repeat(width - display_width(it))));
        padded.join("").trim_end().to_owned()
    };
    let more = (total > rows.len()).then(|| format!("  and {} more", total - rows.len()));
    lines.iter().map(line).chain(more).join("\n")
}

/// A text is quoted if it could be taken for another, or for NULL.
fn cell(value: &Option<String>) -> String {
    match value.as_deref() {
        None => "NULL".into(),
        Some(text) if text.is_empty() || text.trim() != text || text == "NULL" => {
            format!("\"{}\"", excerpt(text))
        }
        Some(text) => excerpt(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_no_text_is_mistaken_for_another() {
        let row = |mark: &str, cells: [Option<&str>; 2]| {
            (mark.to_owned(), cells.map(|it| it.map(String::from)).to_vec())
        };
        let rows =
            [row("missing", [Some("日本"), None]), row("extra", [Some(" a\n"), Some("NULL")])];
        let expected = "           name    n\n  missing  日本    NULL\n  extra    \" a\\n\"  \"NULL\"\n  and 3 more";
        assert_eq!(draw(&["name".into(), "n".into()], &rows, 5), expected);
    }
}
