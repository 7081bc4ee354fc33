use itertools::Itertools;

use super::{daily, only_message, shop};
use crate::support::Project;

const DOLLARS: &str =
    "function: dollars { parameter: cents { type: bigint }  sql: cents / 100e0 ;; }\n";

fn selecting(functions: &str, items: &str) -> Project {
    shop(&format!(
        "{functions}\nview: v {{ derived_table: {{ sql: SELECT {items} FROM orders ;; }} }}"
    ))
}

#[test]
fn a_time_is_followed_through_functions_as_if_written_out() {
    let functions = "
        function: local { parameter: t { type: timestamp }  parameter: zone { type: string }  sql: at_timezone(with_timezone(t, 'UTC'), zone) ;; }
        function: day_of { parameter: day { type: timestamp }  sql: date_trunc('day', day) + INTERVAL '0' day ;; }
        function: later { parameter: t { type: timestamp }  parameter: days { type: bigint }  sql: date_add('day', days, t) ;; }
        function: week_later { parameter: t { type: timestamp }  sql: later(day_of(t), 7) ;; }
        function: parsed { parameter: date { type: string }  sql: CAST(date AS date) ;; }\n";
    let plan = |key: &str| {
        let view = daily(
            "v",
            &format!("SELECT {key} AS day, count(*) AS n FROM orders GROUP BY {key}"),
            "",
        );
        shop(&format!("{functions}{view}"))
            .run("plan --at 2024-03-10 --format json")
            .succeeds()
            .json()["views"][0]["reads"]
            .take()
    };
    for (called, written) in [
        ("date(later(at, 3))", "date(date_add('day', 3, at))"),
        ("date(day_of(at))", "date(at)"),
        ("date(week_later(at))", "date(date_add('day', 7, at))"),
        ("parsed(dt)", "CAST(dt AS date)"),
    ] {
        assert!(!plan(written).is_null());
        assert_eq!(plan(called), plan(written), "{called}");
    }
}

#[test]
fn only_calls_are_inlined() {
    let sql =
        "WITH dollars (dollars) AS (SELECT DOLLARS ( 1 -- (one,\n) FROM (VALUES 1) AS dollars (n))
        SELECT dollars, 'dollars(2)' AS text /* dollars(3) */ FROM dollars";
    let project = shop(&format!("{DOLLARS}view: v {{ derived_table: {{ sql: {sql} ;; }} }}"));
    project.run("build").succeeds();
    assert_eq!(project.read("build/ddl/v.sql").matches("/ 100e0").count(), 1);
}

#[test]
fn a_call_is_never_an_alias_or_a_position() {
    let sql = "SELECT cents, -- known as\n one() AS n FROM orders ORDER BY one() LIMIT 1";
    let project = shop(&format!(
        "function: one {{ sql: 1 ;; }}  view: v {{ derived_table: {{ sql: {sql} ;; }} }}"
    ));
    project.run("build").succeeds();
    assert_eq!(project.read("build/ddl/v.sql").matches("(CAST(1 AS integer))").count(), 2);
}

#[test]
fn an_error_in_a_function_is_reported_once_at_its_declaration() {
    let project =
        selecting(&DOLLARS.replace("cents /", "cent /"), "dollars(1) AS a, dollars(cents) AS b");
    assert!(only_message(&project).contains("`cent`"));
    assert_eq!(project.problems()[0]["line"], 9);
}

#[test]
fn what_cannot_be_inlined_is_refused() {
    let of_x = |name: &str, sql: &str| {
        format!("function: {name} {{ parameter: x {{ type: double }}  sql: {sql} ;; }}")
    };
    for (functions, call, cause) in [
        (of_x("abs", "x"), "1", "`abs` cannot be a name"),
        (of_x("coalesce", "x"), "1", "`coalesce` cannot be a name"),
        (of_x("over", "x"), "1", "`over` cannot be a name"),
        (of_x("f", "f(x)"), "1", "`f` calls itself"),
        (of_x("f", "1"), "1", "`f` never uses `x`"),
        (of_x("f", "x + cents"), "f(1)", "`cents`"),
        (of_x("f", "sum(x)"), "1", "aggregate"),
        (of_x("f", "sum(x) OVER ()"), "1", "window"),
        (of_x("f", "(SELECT x FROM (VALUES 1) AS t (cents))"), "f(cents)", "`f` has a subquery"),
        (of_x("f", "x IN (SELECT 1)"), "1", "`f` has a subquery"),
        (of_x("f", "x"), "f(1, 2)", "`f` takes 1 argument"),
        (of_x("f", "x"), "f('1')", "the parameter `x` of `f` is `double`"),
        (
            of_x("f", "x.lo").replace("double", "\"row(lo int, hi int)\""),
            "f(CAST(NULL AS row(hi int, lo int)))",
            "the parameter `x`",
        ),
        (of_x("f", "x - x"), "f(random())", "`f` uses `x` more than once"),
    ] {
        let message = only_message(&selecting(&functions, &format!("{call} AS a")));
        assert!(message.contains(cause), "{functions}: {message}");
    }
}

#[test]
fn calls_that_double_their_text_are_refused_beyond_a_limit() {
    let twice = "function: f { parameter: x { type: bigint }  sql: x + x ;; }";
    let nested = |depth: usize| format!("{}1{} AS a", "f(".repeat(depth), ")".repeat(depth));
    assert!(only_message(&selecting(twice, &nested(30))).contains("longer than the 256 KiB"));
    assert!(only_message(&selecting(twice, &nested(5_000))).contains("more than 32 deep"));
    let doubling = |n| {
        format!(
            "function: f{n} {{ parameter: x {{ type: bigint }}  sql: {0}({0}(x)) ;; }}",
            if n == 0 { "f".into() } else { format!("f{}", n - 1) }
        )
    };
    let doubled = format!("{twice}{}", (0..20).map(doubling).join("\n"));
    assert!(only_message(&selecting(&doubled, "f19(1) AS a")).contains("longer than the 256 KiB"));
    let chain = (0..40).map(|n| format!("function: f{n} {{ sql: f{}() ;; }}", n + 1)).join("\n");
    assert!(selecting(&chain, "1 AS a").codes().contains(&"limit-exceeded".into()));
}
