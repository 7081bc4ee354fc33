//! The nodes that each construct becomes, and the text that each node covers.

use std::fmt::Write;

use insta::assert_snapshot;
use itertools::Itertools;

use super::{table, text, tree};
use crate::sql::check_expression;
use crate::sql::tree::{Expr, ExprKind, Literal, Rel, RelKind};

/// One line for each node: its kind, its columns, its text, and its expressions.
fn outline(sql: &str) -> String {
    let (query, mut lines) = (tree(sql), String::new());
    for rel in query.ctes.iter().chain([&query.root]) {
        write_rel(&mut lines, sql, rel, 0);
    }
    lines
}

fn write_rel(lines: &mut String, sql: &str, rel: &Rel, depth: usize) {
    let columns = rel.columns.iter().map(|column| column.0).join(" ");
    let exprs = rel.exprs().into_iter().map(show).join(", ");
    let line = format!("{}[{columns}] «{}» {exprs}", kind(&rel.kind), &sql[rel.range.clone()]);
    writeln!(lines, "{}{}", "  ".repeat(depth), line.trim_end()).unwrap();
    rel.inputs().into_iter().for_each(|input| write_rel(lines, sql, input, depth + 1));
}

fn kind(kind: &impl std::fmt::Debug) -> String {
    format!("{kind:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

fn show(expr: &Expr) -> String {
    let operands = expr.operands().map(show).join(", ");
    match &expr.kind {
        ExprKind::Column(column) => format!("#{}", column.0),
        ExprKind::Literal(literal) => format!("{literal:?}"),
        ExprKind::Call { function: name, .. } | ExprKind::Other { name, .. } => {
            format!("{name}({operands})")
        }
        ExprKind::Subquery { rel, .. } => {
            format!("Subquery({operands}; {})", rel.exprs().into_iter().map(show).join(", "))
        }
        other => format!("{}({operands})", kind(other)),
    }
}

fn selected(expr: &str) -> Expr {
    let RelKind::Project { mut exprs, .. } = tree(&format!("SELECT {expr} FROM orders")).root.kind
    else {
        panic!()
    };
    exprs.remove(0)
}

#[test]
fn all_above_an_aggregate_refers_to_its_columns() {
    assert_snapshot!(outline(
        "SELECT id + 1, (id + 1) * 2, rank() OVER (ORDER BY count(*)), (SELECT name) FROM customers \
         WHERE id > 0 GROUP BY 1, name HAVING max(id) > 2 ORDER BY min(id) DESC NULLS FIRST LIMIT 5"
    ), @"
    Project[14 15 16 17] «SELECT id + 1, (id + 1) * 2, rank() OVER (ORDER BY count(*)), (SELECT name)» #6, #7, #8, #9
      Limit[6 7 8 9 13] «LIMIT 5»
        Sort[6 7 8 9 13] «ORDER BY min(id) DESC NULLS FIRST» #13
          Project[6 7 8 9 13] «SELECT id + 1, (id + 1) * 2, rank() OVER (ORDER BY count(*)), (SELECT name)» #11, Arithmetic(#11, Integer(2)), #3, Subquery(; #12), #10
            Window[11 12 2 5 10 3] «rank() OVER (ORDER BY count(*))» #2
              Filter[11 12 2 5 10] «HAVING max(id) > 2» Compare(#5, Integer(2))
                Aggregate[11 12 2 5 10] «GROUP BY 1, name» Arithmetic(#0, Integer(1)), #1, #0, #0
                  Filter[0 1] «WHERE id > 0» Compare(#0, Integer(0))
                    Scan[0 1] «customers»
    ");
}

#[test]
fn order_by_sees_the_select_list_and_then_its_input() {
    assert_snapshot!(outline("SELECT -id AS id FROM customers c ORDER BY id, c.id, rank() OVER (ORDER BY id)"), @"
    Project[5] «SELECT -id AS id» #2
      Sort[2 4 3] «ORDER BY id, c.id, rank() OVER (ORDER BY id)» #2, #4, #3
        Window[2 4 3] «rank() OVER (ORDER BY id)» #2
          Project[2 4] «SELECT -id AS id» Negate(#0), #0
            Scan[0 1] «customers»
    ");
    assert_snapshot!(outline("SELECT DISTINCT upper(name) FROM customers ORDER BY upper(name)"), @"
    Sort[2] «ORDER BY upper(name)» #2
      Distinct[2] «DISTINCT»
        Project[2] «SELECT DISTINCT upper(name)» upper(#1)
          Scan[0 1] «customers»
    ");
}

#[test]
fn using_is_a_condition_under_a_projection() {
    assert_snapshot!(outline("SELECT id FROM customers a FULL OUTER JOIN (VALUES 1) AS b (id) USING (id)"), @"
    Project[5] «SELECT id» #3
      Project[3 4] «FULL OUTER JOIN (VALUES 1) AS b (id) USING (id)» coalesce(#0, #2), #1
        Join[0 1 2] «FULL OUTER JOIN (VALUES 1) AS b (id) USING (id)» And(Compare(#0, #2))
          Scan[0 1] «customers»
          Values[2] «VALUES 1» Integer(1)
    ");
}

#[test]
fn a_chain_of_one_set_operator_is_one_node() {
    assert_snapshot!(outline("VALUES 1 UNION ALL (VALUES 2) UNION VALUES 3 INTERSECT VALUES 4 OFFSET 1 ROW"), @"
    Limit[5] «OFFSET 1 ROW»
      Set[5] «VALUES 1 UNION ALL (VALUES 2) UNION VALUES 3 INTERSECT VALUES 4»
        Values[0] «VALUES 1» Integer(1)
        Values[1] «VALUES 2» Integer(2)
        Set[4] «VALUES 3 INTERSECT VALUES 4»
          Values[2] «VALUES 3» Integer(3)
          Values[3] «VALUES 4» Integer(4)
    ");
}

#[test]
fn a_recursive_cte_is_opaque_and_has_no_cycle() {
    assert_snapshot!(outline("WITH RECURSIVE t (n) AS (VALUES 1 UNION SELECT n + 1 FROM t) TABLE t"), @"
    Values[0] «VALUES 1» Integer(1)
    Opaque[4] «t»
      Cte[3] «t»
      Project[2] «SELECT n + 1» Arithmetic(#1, Integer(1))
        Cte[1] «t»
    Project[6] «TABLE» #5
      Cte[5] «t»
    ");
}

#[test]
fn a_key_is_in_every_set_only_if_nothing_totals_across_it() {
    let in_every_set = |group_by: &str| {
        let query = tree(&format!("SELECT 1 FROM orders GROUP BY {group_by}"));
        let RelKind::Aggregate { keys, .. } = &query.root.inputs()[0].kind else { panic!() };
        keys.iter().map(|key| key.in_every_set).collect_vec()
    };
    assert_eq!(in_every_set("id, ROLLUP (status, id)"), [true, false]);
    assert_eq!(in_every_set("CUBE (id), (status)"), [false, true]);
    assert_eq!(in_every_set("GROUPING SETS ((id, status), (id))"), [true, false]);
    assert_eq!(in_every_set("DISTINCT GROUPING SETS (id, ())"), [false]);
}

#[test]
fn special_forms_are_calls() {
    let forms = [
        ("extract(DOW FROM placed_at)", "dow(#3)"),
        ("position('a' IN status)", "strpos(#2, Text(\"a\"))"),
        ("trim(LEADING 'a' FROM status)", "ltrim(#2, Text(\"a\"))"),
        ("placed_at AT TIME ZONE 'UTC'", "at_timezone(#3, Text(\"UTC\"))"),
        ("current_date", "current_date()"),
        ("if(true, id)", "Case(Boolean(true), #0, Null)"),
        ("id NOT BETWEEN 1 AND 2", "Not(And(Compare(#0, Integer(1)), Compare(#0, Integer(2))))"),
        ("(SELECT id) BETWEEN 1 AND 2", "between(Subquery(; #0), Integer(1), Integer(2))"),
        (
            "json_value(status, 'lax $' DEFAULT uuid() ON ERROR)",
            "json_value(#2, Text(\"lax $\"), uuid())",
        ),
    ];
    for (written, expected) in forms {
        assert_eq!(show(&selected(written)), expected);
    }
}

#[test]
fn intervals_have_their_lengths() {
    let lengths = [
        ("'2' YEAR", 24, 0),
        ("-'1-2' YEAR TO MONTH", -14, 0),
        ("'-3' HOUR", 0, -10_800_000_000),
        ("-'-1.5' SECOND", 0, 1_500_000),
        ("'1 2:03' DAY TO SECOND", 0, 93_780_000_000),
        ("'3:04' MINUTE TO SECOND", 0, 184_000_000),
    ];
    for (written, months, micros) in lengths {
        let literal = ExprKind::Literal(Literal::Interval { months, micros });
        assert_eq!(selected(&format!("INTERVAL {written}")).kind, literal, "{written}");
    }
}

#[test]
fn each_range_is_the_whole_expression_in_bytes() {
    let forms = [
        "(id + 1) * (2)",
        "-id",
        "- 1",
        "NOT (true)",
        "orders.address.city",
        "tags[1]",
        "(address).city",
        "ARRAY[]",
        "ROW(1)[1]",
        "(1, 2)",
        "CAST(id AS decimal(5, 2))",
        "DATE '2024-01-01'",
        "INTERVAL '1' DAY TO HOUR",
        "'あ''い'",
        "now( )",
        "current_date",
        "count(*) FILTER (WHERE true)",
        "lag(id) IGNORE NULLS OVER (ORDER BY id DESC)",
        "listagg(status) WITHIN GROUP (ORDER BY id)",
        "CASE WHEN true THEN 1 END",
        "id IS NOT NULL",
        "id IS NULL",
        "id NOT IN (1, (2))",
        "id IN ((SELECT 1) UNION (SELECT 2) LIMIT 1)",
        "id = ANY (VALUES 1)",
        "id < ALL (SELECT 1)",
        "NOT EXISTS (SELECT 1)",
        "(SELECT 1)",
        "status LIKE 'a' ESCAPE 'b'",
        "id BETWEEN 1 AND (2)",
        "placed_at AT TIME ZONE 'UTC'",
        "extract(day FROM placed_at)",
        "filter(tags, (x) -> x IS NULL)",
    ];
    for form in forms {
        let sql = format!("-- 売上\r\nSELECT\t/* 😀 */ {form} /* 後 */\r\nFROM orders");
        assert_eq!(&sql[tree(&sql).outputs[0].range.clone()], form);
    }
}

#[test]
fn an_expression_is_a_projection_of_its_table() {
    let (table, mut problems) = (table(0, "logs", "ms bigint; host varchar"), Vec::new());
    let query =
        check_expression(&text("from_unixtime(logs.ms / 1000)"), &table, &mut problems).unwrap();
    assert_eq!((&query.tables[0].range, &query.tables[0].used[..]), (&(0..0), &[true, false][..]));
    assert_eq!(show(query.root.exprs()[0]), "from_unixtime(Arithmetic(#0, Integer(1000)))");

    for wrong in ["max(ms)", "ms AS alias", "", "(SELECT 1 FROM logs)"] {
        assert_eq!(check_expression(&text(wrong), &table, &mut problems), None);
    }
    let codes = problems.iter().map(|problem| problem.code.name).collect_vec();
    assert_eq!(codes, ["misplaced-expression", "sql-syntax", "sql-syntax", "unknown-table"]);
}
