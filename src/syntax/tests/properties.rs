//! What holds for any file, well-formed or not.

use proptest::prelude::*;
use proptest::sample::select;

use super::{format, parse};

fn space() -> impl Strategy<Value = String> {
    let piece =
        select(&[" ", " ", "   ", "\t", "\n", "\r\n", "\n\n\n", " # it's {\n", "\n#\"注\n"][..]);
    prop_oneof![3 => Just(" ".into()), 1 => prop::collection::vec(piece, 1..3).prop_map(|it| it.concat())]
}

fn scalar() -> impl Strategy<Value = String> {
    let long = "\"a string that is long enough for a few of them to fill a line\"";
    select(vec!["a", "-b.c*", "@{d}", "\"\"", "\"# \\\" ;;\"", "\"two\n  lines\"", long])
        .prop_map(String::from)
}

fn sql() -> impl Strategy<Value = String> {
    let pieces = [
        "a",
        " ",
        "\n",
        "\n    ",
        "\r\n\t",
        "'x;;'",
        "'a\n   b'",
        "-- it's\n",
        "/* ;;\n */",
        "#",
        "}",
    ];
    prop::collection::vec(select(pieces.to_vec()), 0..8).prop_map(|pieces| pieces.concat())
}

fn entries() -> impl Strategy<Value = String> {
    let item = (space(), prop::option::of((scalar(), space())), scalar(), space()).prop_map(
        |(a, key, value, b)| {
            format!(
                "{a}{}{value}{b}",
                key.map_or(String::new(), |(key, space)| format!("{key}:{space}"))
            )
        },
    );
    let leaf = prop_oneof![
        (space(), space(), scalar()).prop_map(|(a, b, value)| format!("key{a}:{b}{value}")),
        prop::collection::vec(item, 0..5).prop_map(|items| format!("list: [{}]", items.join(","))),
        sql().prop_map(|sql| format!("sql:{sql};;")),
    ];
    let sequence = |entry: BoxedStrategy<String>| {
        let spaced = (entry, space()).prop_map(|(entry, space)| entry + &space);
        (space(), prop::collection::vec(spaced, 0..4))
            .prop_map(|(space, entries)| space + &entries.concat())
    };
    sequence(
        leaf.prop_recursive(3, 24, 4, move |entry| {
            (select(&["", "name", "+name"][..]), space(), sequence(entry))
                .prop_map(|(name, space, entries)| format!("view: {name}{space}{{{entries}}}"))
        })
        .boxed(),
    )
}

fn debris() -> impl Strategy<Value = String> {
    let pieces = "view: a {|\nview: b {|}|{|[|]|,|:|k|k: |sql:|html:|;;|;|\"|'|\\|--|/*|*/|#|\n|\r| |\u{3000}|“|注|\u{FEFF}|@{";
    prop::collection::vec(select(pieces.split('|').collect::<Vec<_>>()), 0..16)
        .prop_map(|it| it.concat())
}

fn comments(text: &str) -> Vec<&str> {
    parse(text).0.comments.iter().map(|span| text[span.range()].trim_end()).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn formatting_settles_at_once_and_keeps_the_meaning_and_the_comments(text in entries()) {
        let (before, problems) = parse(&text);
        prop_assert_eq!(problems, []);
        let formatted = format(&text).unwrap();
        prop_assert_eq!(format(&formatted).unwrap(), formatted.as_str());
        prop_assert_eq!(comments(&formatted), comments(&text));
        let after = parse(&formatted).0;
        prop_assert_eq!(after.entries.len(), before.entries.len());
        prop_assert!(after.entries.iter().zip(&before.entries).all(|(a, b)| a.means(b)));
    }

    #[test]
    fn any_text_is_formatted_or_has_a_problem_at_a_real_place(
        sound in entries(),
        debris in debris(),
        cut in any::<prop::sample::Index>(),
    ) {
        let cut = sound.floor_char_boundary(cut.index(sound.len()));
        for text in [format!("{}{debris}{}", &sound[..cut], &sound[cut..]), debris] {
            for problem in parse(&text).1 {
                prop_assert!(text.get(problem.span().unwrap().range()).is_some());
            }
            if let Some(formatted) = format(&text) {
                prop_assert_eq!(comments(&formatted), comments(&text));
                prop_assert_eq!(format(&formatted), Some(formatted));
            }
        }
    }
}
