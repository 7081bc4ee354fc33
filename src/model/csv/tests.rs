use proptest::prelude::*;

use super::*;
use crate::diagnostic::FileId;
use crate::sql::Type;

fn read(text: &str) -> Result<Sheet, Diagnostic> {
    let text = MappedText::copied(text, Span::new(FileId(0), 0..text.len()));
    Sheet::read(&text, b',', &["code", "name"])
}

fn rows(text: &str) -> Vec<[String; 2]> {
    let sheet = read(text).unwrap();
    let cell = |row: &[Spanned<String>], name| row[sheet.position(name).unwrap()].value.clone();
    sheet.rows.iter().map(|row| ["code", "name"].map(|name| cell(row, name))).collect()
}

#[test]
fn a_file_as_a_spreadsheet_saves_it_has_the_same_rows() {
    let clean = rows("code,name\nkr,\"Korea, \"\"South\"\"\"\njp,\"日本\nJapan\"\n");
    assert_eq!(clean, [["kr", "Korea, \"South\""], ["jp", "日本\nJapan"]]);
    for saved in [
        "\u{feff}code,name\r\nkr,\"Korea, \"\"South\"\"\"\r\njp,\"日本\r\nJapan\"\r\n",
        "\u{feff}\"Name\", CODE \n\"Korea, \"\"South\"\"\",kr\n\"日本\nJapan\",\"jp\"",
        ",,\n\ncode,name,\nkr,\"Korea, \"\"South\"\"\",\n,,\n \n\njp,\"日本\nJapan\",,\n\n",
        "code,name\rkr,\"Korea, \"\"South\"\"\"\rjp,\"日本\nJapan\"\r",
    ] {
        assert_eq!(rows(saved), clean, "{saved:?}");
    }
}

#[test]
fn spaces_are_part_of_a_text_unless_the_header_has_them_too() {
    assert_eq!(rows("code,name\njp , Japan"), [["jp ", " Japan"]]);
    assert_eq!(
        rows("code, name\njp  , Japan\nkr  ,\" Korea\""),
        [["jp", "Japan"], ["kr", " Korea"]]
    );
}

#[test]
fn a_file_that_cannot_be_read_in_one_way_names_the_cause() {
    for (text, cause) in [
        ("", "there is no header"),
        ("code;name\njp;Japan", "the cells are separated by `;`"),
        ("code\tname\njp\tJapan", "the cells are separated by `\\t`"),
        ("Countries,\n\ncode,name\njp,Japan", "there is text above the header"),
        ("code,name,Code\n", "the header has `code` twice"),
        ("code,,name\n", "a column has no name in the header"),
        ("jp,Japan\n", "the header has the unknown column `jp`"),
        ("code,name\nkr,Korea, South", "the header has 2 cells, and this row has 3"),
        ("code, name\nkr, \"Korea\"", "there is a space before a cell's opening quote"),
        ("code,name\nkr", "the header has 2 cells, and this row has 1"),
        ("code,name\nkr,\"Korea\njp,Japan\n", "a cell does not end at its closing quote"),
        ("code,name\nkr,\"South\" Korea\n", "a cell does not end at its closing quote"),
    ] {
        assert_eq!(read(text).unwrap_err().message, cause, "{text:?}");
    }
}

#[test]
fn a_cell_is_a_value_of_its_type_or_is_refused() {
    let literal = |ty: &str, cell: &str| cell::literal(cell, &Type::parse(ty).unwrap());
    for (ty, cell, expected) in [
        ("string", "", "NULL"),
        ("string", " 007 ", "' 007 '"),
        ("string", "NULL", "'NULL'"),
        ("string", "it's @{x} ${y}'); --", "'it''s @{x} ${y}''); --'"),
        ("bigint", " ", "NULL"),
        ("tinyint", "-128", "'-128'"),
        ("boolean", "TRUE", "'true'"),
        ("decimal(5,2)", "-.50", "'-0.5'"),
        ("date", "2026/3/1", "'2026-03-01'"),
        ("date", "2026-03-01 00:00:00", "'2026-03-01'"),
        ("timestamp", "2026-03-01T9:30", "'2026-03-01 09:30:00'"),
        ("timestamp with time zone", "2026-03-01 09:30:00.5Z", "'2026-03-01 09:30:00.5 UTC'"),
    ] {
        assert_eq!(literal(ty, cell).as_deref(), Ok(expected), "{ty} {cell}");
    }
    for (ty, cell, cause) in [
        ("varchar(2)", "abc", "longer than 2"),
        ("tinyint", "128", "beyond"),
        ("bigint", "1,234", "thousands or a fraction"),
        ("double", "1,5", "thousands or a fraction"),
        ("bigint", "1.23457E+11", "shortened"),
        ("double", "NaN", "finite"),
        ("decimal(5,2)", "1.005", "rounded"),
        ("decimal(5,2)", "1000", "before the point"),
        ("date", "03/04/2026", "the day or the month"),
        ("date", "2026-02-30", "no such day"),
        ("date", "2026-03-01 09:30", "no time of day"),
        ("timestamp", "2026-03-01 09:30 PM", "nothing after it"),
        ("timestamp", "2026-03-01 09:30:00.0001", "rounded"),
        ("array<int>", "[1,", "JSON"),
    ] {
        assert!(literal(ty, cell).unwrap_err().contains(cause), "{ty} {cell}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(512))]

    #[test]
    fn each_cell_lies_where_the_file_has_it(body in "[aé,\"\r\n \u{feff}]{0,24}") {
        let text = format!("code,name\n{body}");
        for cell in read(&text).into_iter().flat_map(|sheet| sheet.rows).flatten() {
            let written = text[cell.span.range()].replace("\r\n", "\n");
            let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
            prop_assert!(written == cell.value || written == quoted);
        }
    }
}

#[test]
fn json_in_a_cell_is_held_to_its_type() {
    for (ty, written, is_sound) in [
        ("array<int>", "[1, null]", true),
        ("array<int>", "[1.5]", false),
        ("array<int>", "1", false),
        ("map<int,string>", r#"{"1": "a"}"#, true),
        ("map<int,string>", r#"{"x": "a"}"#, false),
        ("struct<lo:int,hi:int>", r#"{"LO": 1}"#, true),
        ("struct<lo:int,hi:int>", r#"{"lo": 1, "hgh": 2}"#, false),
        ("struct<lo:int,hi:int>", "[1]", false),
    ] {
        assert_eq!(
            cell::literal(written, &Type::parse(ty).unwrap()).is_ok(),
            is_sound,
            "{written}"
        );
    }
}
