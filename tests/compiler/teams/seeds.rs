use itertools::Itertools;

use super::{daily, only_message, shop};
use crate::support::Project;

const SEED: &str = r#"seed: rates { file: "data/rates.csv"  column: code { type: string }  column: rate { type: double } }"#;

fn with_rows(csv: impl AsRef<[u8]>) -> Project {
    let view = daily(
        "v",
        "SELECT date(at) AS day, code, sum(cents * rate) AS n FROM orders CROSS JOIN rates GROUP BY 1, 2",
        "",
    );
    shop(&view).file("seeds/rates.pipe", SEED).file("seeds/data/rates.csv", csv)
}

#[test]
fn its_rows_are_in_the_sql_of_its_readers_however_the_file_is_saved() {
    let built = |csv: &str| {
        let project = with_rows(csv);
        project.run("build --at 2024-01-05 --run-id r").succeeds();
        project.files("build")
    };
    let clean = built("code,rate\n\"a,b\",1.5\nc,\n");
    assert!(
        clean["incremental/v.sql"].contains("('a,b', '1.5'),")
            && clean["ddl/rates.sql"].contains("('c', NULL)")
    );
    assert_eq!(built("\u{feff}Rate,CODE\r\n1.5,\"a,b\"\r\n,\r\n\r\n,c"), clean);
}

#[test]
fn an_error_lies_at_its_cell() {
    let problem = with_rows("code,rate\r\n\"日本\r\n\",1\r\n円,x\r\n").problems().remove(0);
    let place = ["file", "line", "column"].map(|field| problem[field].to_string());
    assert_eq!(place, ["\"seeds/data/rates.csv\"", "4", "3"]);
}

#[test]
fn a_file_that_is_not_all_of_the_seed_is_refused() {
    assert_eq!(only_message(&with_rows("code\na\n")), "the header lacks `rate`");
    assert!(only_message(&with_rows(b"code,rate\n\xe9,1\n")).contains("not UTF-8"));
}

#[test]
fn the_largest_file_builds_and_a_larger_one_is_refused() {
    let rows = |count: usize| {
        format!("code,rate\n{}", (0..count).map(|n| format!("code number {n:05},1.5")).join("\n"))
    };
    with_rows(rows(4_650)).run("build --at 2024-01-05").succeeds();
    assert_eq!(only_message(&with_rows(rows(4_700))), "`data/rates.csv` is larger than 100 KiB");
    let dense = format!("code,rate\n{}", "a,\n".repeat(30_000));
    assert!(only_message(&with_rows(dense)).contains("more than 192 KiB"));
}
