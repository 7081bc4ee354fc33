//! `history_from`: the earlier periods come from an old table.

use super::{DAILY, Site, view};

const OLD: &str = r#"
source: old {
  location: "$S3/old/"  format: csv
  column: n { type: int }  column: day { type: date }  column: kind { type: string }  column: extra { type: string }
}"#;
const ROWS: &str = "7,2023-11-01,a,\n8,2023-12-31,b,\n9,2024-01-01,a,\n10,2024-01-02,a,\n";

fn site(views: &[(&str, &str, &str)]) -> Site {
    let views = views.iter().map(|(name, sql, more)| {
        view(name, sql, more).replace(r#"start: "2024-01-01""#, r#"start: "2023-11-01""#)
    });
    let site = Site::new(&(OLD.to_owned() + &views.collect::<String>()));
    site.lake.put("old/rows.csv", ROWS);
    site
}

#[test]
#[ignore = "needs the rig"]
fn earlier_periods_are_copied_in_a_first_build_and_in_a_refresh() {
    let copied = r#"history_from: old { before: "2024-01-02" }"#;
    let site =
        site(&[("hive", DAILY, copied), ("ice", DAILY, &format!("{copied}  storage: iceberg"))]);
    let assert_right = || {
        let expected = format!(
            "SELECT day, kind, n FROM old WHERE day < DATE '2024-01-02' \
             UNION ALL SELECT * FROM ({DAILY}) WHERE day >= DATE '2024-01-02'"
        );
        ["hive", "ice"].iter().for_each(|table| site.lake.assert_holds(table, &expected));
    };
    site.run(3, "").succeeds();
    assert_right();
    site.put_day(1, 100);
    site.put_day(2, 200);
    site.run(3, "").succeeds();
    assert_right();
    site.pipec("verify --from 2023-11-01 --to 2024-01-04").succeeds();

    site.lake.put("old/rows.csv", ROWS.replace("7,", "70,"));
    site.pipec("verify --select hive").exits(1).says("2023-11-01");
    site.run(3, "--full-refresh").succeeds();
    assert_right();

    site.lake.put("old/rows.csv", ROWS.replace("7,2023-11-01,a,\n", ""));
    site.run(3, "--full-refresh --select hive").exits(1).says("only 2 of the 3 left");
    site.lake.delete("old/rows.csv");
    site.run(3, "--select hive --accept-gone").exits(1).says("the history of hive has no rows");

    // The line is tidied away after the move.
    site.edit(copied, "");
    site.run(3, "--full-refresh --select hive")
        .exits(1)
        .says("`history_from` no longer gives them");
    site.run(3, "--keep-history --select hive").succeeds();
    site.put_day(1, 5);
    site.run(3, "--select hive").succeeds();
    site.pipec("run --select hive --from 2023-12-31 --to 2024-01-01")
        .exits(1)
        .says("would-lose-rows");
    assert_eq!(
        site.lake.rows("SELECT n FROM hive WHERE day < DATE '2024-01-02'"),
        ["70", "8", "9"]
    );
    site.run(3, "--full-refresh --select hive --accept-gone").succeeds();
    site.lake.assert_holds("hive", DAILY);
}

#[test]
#[ignore = "needs the rig"]
fn an_old_row_that_belongs_to_no_period_stops_the_copy() {
    let monthly = "SELECT date_trunc('month', date(at)) AS day, sum(n) AS n FROM events GROUP BY 1";
    let site = site(&[("monthly", monthly, r#"history_from: old { before: "2024-01-01" }"#)]);
    site.run(3, "").exits(1).says("a key that starts no period: 2023-12-31");
    site.lake.put("old/rows.csv", ROWS.replace("12-31", "12-01"));
    site.run(3, "").succeeds();
    assert_eq!(
        site.lake.rows("SELECT day, n FROM monthly"),
        ["2023-11-01,7", "2023-12-01,8", "2024-01-01,66"]
    );
}
