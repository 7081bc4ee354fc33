//! At each limit a query is checked on a small stack, and beyond it the query is refused.

use itertools::Itertools;

use super::{Tables, check, table, text};
use crate::sql::parse::limits::{NESTING, OPERATORS, TERMS};
use crate::sql::table_names;
use crate::sql::tree::{Expr, ExprKind, Rel};

/// The codes of the query's problems. Its tree is walked and dropped on the same 2 MiB of stack.
fn codes(sql: &str) -> Vec<&'static str> {
    fn walk_rel(rel: &Rel) {
        rel.inputs().into_iter().for_each(walk_rel);
        rel.exprs().into_iter().for_each(walk_expr);
    }
    fn walk_expr(expr: &Expr) {
        if let ExprKind::Subquery { rel, .. } = &expr.kind {
            walk_rel(rel);
        }
        expr.operands().for_each(walk_expr);
    }
    let run = || {
        table_names(&text(sql));
        let problems = check(sql, &Tables::shop()).map(|query| walk_rel(&query.root)).err();
        problems.iter().flatten().map(|problem| problem.code.name).collect()
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(2 << 20)
            .spawn_scoped(scope, run)
            .unwrap()
            .join()
            .unwrap()
    })
}

/// Each form is `start¦repeated before¦middle¦repeated after`.
#[track_caller]
fn hold_up_to(limit: usize, forms: &[&str]) {
    for form in forms {
        let [start, before, middle, after] = form.splitn(4, '¦').collect_array().unwrap();
        let repeated =
            |count| format!("{start}{}{middle}{}", before.repeat(count), after.repeat(count));
        assert_eq!(codes(&repeated(limit - 2)), [""; 0], "{form}");
        assert_eq!(codes(&repeated(limit + 2)), ["limit-exceeded"], "{form}");
    }
}

#[test]
fn nesting() {
    hold_up_to(
        NESTING,
        &[
            "SELECT ¦(¦1¦)",
            "SELECT ¦abs(¦1¦)",
            "SELECT ¦ARRAY[¦1¦]",
            "SELECT ¦CASE WHEN true THEN ¦1¦ END",
            "SELECT ¦CASE WHEN ¦1¦ BETWEEN 0 AND 2 THEN 1 END",
            "SELECT ¦(SELECT DISTINCT max(id) FROM orders WHERE id = ¦1¦ GROUP BY id HAVING true ORDER BY 1 LIMIT 1)",
            "¦SELECT 1 FROM (¦SELECT 1¦)",
            "¦WITH a AS (¦SELECT 1¦) TABLE a",
            "¦(¦SELECT 1¦)",
            "SELECT 1 FROM ¦(¦orders¦ CROSS JOIN customers)",
            "SELECT ¦transform(ARRAY[1], x -> ¦x¦)[1]",
        ],
    );
}

#[test]
fn chains_of_operators_and_joins() {
    hold_up_to(
        OPERATORS,
        &[
            "SELECT ¦¦1¦ + 1",
            "SELECT ¦¦'a'¦ || 'a'",
            "SELECT ¦NOT ¦true¦",
            "SELECT ¦- ¦1¦",
            "SELECT ¦¦now()¦ AT TIME ZONE 'UTC'",
            "SELECT 1 FROM ¦¦customers¦, customers",
            "SELECT 1 FROM ¦¦customers¦ LEFT JOIN customers USING (id)",
            "SELECT 1 FROM ¦customers JOIN ¦customers¦ ON true",
        ],
    );
    hold_up_to(OPERATORS / 2, &["¦¦SELECT 1¦ EXCEPT SELECT 1 UNION SELECT 1"]);
}

#[test]
fn chains_of_terms() {
    hold_up_to(TERMS, &["SELECT ¦¦true¦ OR 1 = 2", "¦¦SELECT 1¦ UNION ALL SELECT 1"]);
}

#[test]
fn short_chains_inside_one_another_add_up() {
    let sql = format!("SELECT {}1{}", "(".repeat(50), format!("{})", " + 1".repeat(50)).repeat(50));
    assert_eq!(codes(&sql), ["limit-exceeded"]);
}

#[test]
fn chains_that_are_mistakes_too_are_refused_in_time() {
    for link in [
        " IS NULL",
        " BETWEEN 1 AND 1",
        " IS DISTINCT FROM 1",
        " IN (1)",
        "[1]",
        ".a",
        " -> x",
        " LIKE x ESCAPE x",
        " = ANY (x)",
    ] {
        assert_eq!(codes(&format!("SELECT x{}", link.repeat(2_000))), ["limit-exceeded"], "{link}");
        assert!(!codes(&format!("SELECT x{}", link.repeat(150))).is_empty(), "{link}");
    }
    assert_eq!(codes(&format!("SELECT {}", "INTERVAL -'1' ".repeat(2_000))), ["limit-exceeded"]);
}

#[test]
fn reserved_words_as_names_do_not_hide_the_depth() {
    for (before, after) in [("abs(a.end, ", ")"), ("a.when + ", ""), ("abs(CAST(1 AS a ]]), ", ")")]
    {
        let sql = format!("SELECT {}1{}", before.repeat(2_000), after.repeat(2_000));
        assert_eq!(codes(&sql), ["limit-exceeded"], "{before}");
    }
}

#[test]
fn columns_and_types_cannot_multiply_without_end() {
    for step in ["*, *", "ROW(x, x) AS x", "ARRAY[x] AS x"] {
        let ctes = (0..200).map(|n| format!(", t{} AS (SELECT {step} FROM t{n})", n + 1)).join("");
        assert_eq!(
            codes(&format!("WITH t0 AS (SELECT 1 AS x){ctes} TABLE t200")),
            ["limit-exceeded"],
            "{step}"
        );
    }
}

#[test]
fn long_lists_have_no_limit_of_their_own() {
    let names = (0..2_000).map(|n| format!("c{n}")).collect_vec();
    let wide = Tables(vec![table(
        0,
        "wide",
        &names.iter().map(|name| format!("{name} bigint")).join("; "),
    )]);
    let items = names
        .iter()
        .map(|name| format!("{name} + 1 AS {name}, sum({name} * 2) > 0 AND true"))
        .join(", ");
    let keys = names.iter().map(|name| format!("{name} + 1")).join(", ");
    let sql = format!("SELECT {items} FROM wide GROUP BY {keys} ORDER BY {}", names.join(", "));
    assert_eq!(check(&sql, &wide).unwrap().outputs.len(), 4_000);

    let arms = "WHEN id = 1 + 1 THEN -1 ".repeat(5_000);
    assert_eq!(
        codes(&format!(
            "SELECT CASE {arms} END FROM orders WHERE id IN ({}1)",
            "-1, ".repeat(10_000)
        )),
        [""; 0]
    );
}
