//! `pipec import --dbt`, on manifests in the form that dbt writes. `tests/athena` runs dbt itself.

use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Outcome, Project};

const FILTER: &str =
    "{% if is_incremental() %} where at > (select max(day) from {{ this }}) {% endif %}";

struct Dbt {
    manifest: Value,
    catalog: Value,
    project: Project,
}

impl Dbt {
    /// With the sources `events` and `users`.
    fn new() -> Self {
        let metadata =
            json!({"adapter_type": "athena", "project_name": "shop", "invocation_id": "1"});
        let manifest = json!({"metadata": metadata, "nodes": {}, "sources": {}});
        let mut dbt = Dbt {
            manifest,
            catalog: json!({"nodes": {}, "sources": {}}),
            project: Project::empty(),
        };
        for (name, columns) in [
            ("events", "id:bigint at:timestamp dt:string n:int"),
            ("users", "id:bigint name:string"),
        ] {
            let mut source = node("source", name, "raw");
            source["source_name"] = "raw".into();
            dbt.manifest["sources"][format!("source.shop.{name}")] = source;
            dbt.catalog["sources"][format!("source.shop.{name}")] = built(columns);
        }
        dbt
    }

    /// Compiles `raw` as dbt would once the table exists. `columns` are those of that table.
    fn model(mut self, name: &str, config: Value, raw: &str, columns: &str) -> Self {
        let mut model = node("model", name, "shop");
        let this = model["relation_name"].as_str().unwrap();
        let mut sql = raw
            .replace("{% if is_incremental() %}", "")
            .replace("{% endif %}", "")
            .replace("{{ this }}", this);
        let mut inputs = Vec::new();
        for (id, input) in
            ["nodes", "sources"].iter().flat_map(|it| self.manifest[it].as_object().unwrap())
        {
            let call = format!("{{{{ ref('{}') }}}}", input["name"].as_str().unwrap());
            inputs.extend(sql.contains(&call).then(|| id.clone()));
            sql = sql.replace(&call, input["relation_name"].as_str().unwrap());
        }
        let sql = regex_lite::Regex::new(r"\{\{.*?\}\}").unwrap().replace_all(&sql, "1");
        let more = json!({"config": config, "raw_code": raw, "compiled_code": sql, "depends_on": {"nodes": inputs}});
        model.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.manifest["nodes"][format!("model.shop.{name}")] = model;
        self.catalog["nodes"][format!("model.shop.{name}")] = built(columns);
        self
    }

    fn view(self, name: &str, raw: &str) -> Self {
        self.model(name, json!({"materialized": "view"}), raw, "id:bigint")
    }

    /// The incremental model `m`, partitioned by `day` unless `more` says otherwise.
    fn incremental(self, more: Value, raw: &str) -> Self {
        let mut config = json!({"materialized": "incremental", "partitioned_by": ["day"]});
        config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.model("m", config, &raw.replace("$FILTER", FILTER), "id:bigint n:bigint day:date")
    }

    fn test(mut self, name: &str, model: &str, more: Value) -> Self {
        let mut test = node("test", name, "shop");
        test["attached_node"] = format!("model.shop.{model}").into();
        test["depends_on"] = json!({"nodes": [test["attached_node"]]});
        test.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.manifest["nodes"][format!("test.shop.{name}")] = test;
        self
    }

    fn run(&self, flags: &str) -> Outcome {
        self.project.write("dbt/target/manifest.json", self.manifest.to_string());
        self.project.write("dbt/target/catalog.json", self.catalog.to_string());
        self.project.run(&format!("import --dbt dbt --out out --location s3://lake/ {flags}"))
    }

    /// Whatever it says, it writes a project that is formatted and has no error. Gives a model's file, on one line.
    #[track_caller]
    fn import(&self, flags: &str, status: i32, model: &str) -> String {
        self.run(flags).exits(status);
        self.project.run("fmt out --check").succeeds();
        self.project.run("check out").succeeds();
        self.file(&format!("models/{model}"))
    }

    fn file(&self, name: &str) -> String {
        self.project
            .read(&format!("out/{name}.pipe"))
            .split_whitespace()
            .filter(|&it| it != "#")
            .join(" ")
    }
}

fn node(kind: &str, name: &str, schema: &str) -> Value {
    json!({
        "resource_type": kind, "package_name": "shop", "name": name, "alias": name,
        "database": "awsdatacatalog", "schema": schema, "original_file_path": format!("models/{name}.sql"),
        "relation_name": format!(r#""awsdatacatalog"."{schema}"."{name}""#),
    })
}

fn built(columns: &str) -> Value {
    let columns = columns.split(' ').enumerate().map(|(index, column)| {
        let (name, ty) = column.split_once(':').unwrap();
        (name.to_owned(), json!({"name": name, "type": ty, "index": index}))
    });
    json!({"metadata": {"type": "table"}, "columns": serde_json::Map::from_iter(columns)})
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

const START: &str = "--start 2024-01-01";
const DAILY: &str =
    "select sum(n) as n, date(at) as day from {{ ref('events') }} $FILTER group by 2";

#[test]
fn the_incremental_filter_goes_and_a_rule_beside_it_stays() {
    let raw =
        "select sum(n) as n, date(at) as day from {{ ref('events') }} where at >= date '2024-02-01'
        {% if is_incremental() %} and at > current_date - interval '3' day {% endif %} group by 2";
    let mut dbt = Dbt::new().incremental(json!({}), raw);
    let expected = "from events where at >= date '2024-02-01' group by 2 ;; increment_key: \"day\" start: \"2024-01-01\"";
    let file = dbt.import(START, 0, "m");
    assert!(file.contains(expected) && !file.contains("warning"), "{file}");
    assert_has(&dbt.file("sources/events"), &["tracks: at late: \"3 days\""]);

    // Compiled before the table existed, it gives the very same files.
    let compiled = &mut dbt.manifest["nodes"]["model.shop.m"]["compiled_code"];
    *compiled =
        compiled.as_str().unwrap().replace(" and at > current_date - interval '3' day ", "").into();
    dbt.project = Project::empty();
    assert_eq!(dbt.import(START, 0, "m"), file);
}

#[test]
fn a_model_that_cannot_be_kept_by_period_is_rebuilt_whole_and_says_why() {
    let share =
        "select n * 1.0 / sum(n) over () as n, date(at) as day from {{ ref('events') }} $FILTER";
    let by_text = "select n, date(dt) as day from {{ ref('events') }} $FILTER";
    for (raw, flags, why) in
        [(DAILY, "", "`--start`"), (share, START, "stale-history"), (by_text, START, "has no time")]
    {
        let file = Dbt::new().incremental(json!({}), raw).import(flags, 0, "m");
        assert_has(&file, &["`m` is rebuilt whole", why, "datagroup_trigger"]);
        assert!(!file.contains("increment_key:"), "{file}");
    }
}

#[test]
fn a_model_whose_history_no_query_gives_stays_in_dbt_as_a_source() {
    let merge = |key: &str| json!({"incremental_strategy": "merge", "table_type": "iceberg", "unique_key": "id", key: "n > 0"});
    let microbatch =
        json!({"incremental_strategy": "microbatch", "begin": "2024-01-01", "event_time": "day"});
    let rolling = "select sum(n) over (order by at range interval '1' day preceding) as n, date(at) as day from {{ ref('events') }}";
    let cases = [
        (
            json!({}),
            "select n, current_date as day from {{ ref('events') }}",
            "depend on when it runs",
        ),
        (
            json!({}),
            "select n, date(at) as day from {{ ref('events') }} where at > current_date $FILTER",
            "depend on when",
        ),
        (
            json!({}),
            "select n, date(at) as day from {{ ref('events') }} where n = {{ var('day') }}",
            "`var` may pick",
        ),
        (
            json!({}),
            "select {{ run_started_at }} as n, date(at) as day from {{ ref('events') }} $FILTER",
            "`run_started_at`",
        ),
        (json!({}), "select n, day from {{ this }}", "its own table"),
        (
            json!({}),
            "{% if is_incremental() %}{% set since = 9 %}{% endif %} select n, date(at) as day from {{ ref('events') }} where n > {{ since }}",
            "--full-refresh",
        ),
        (
            json!({}),
            "select n from {{ ref('events') }} where n > {{ 1 if is_incremental() else 0 }}",
            "--full-refresh",
        ),
        (
            json!({}),
            "select n from (select * from {{ ref('events') }} where false limit 0)",
            "`--empty`",
        ),
        (json!({}), "select nope from {{ ref('events') }} $FILTER", "`nope`"),
        (
            json!({"partitioned_by": null}),
            "select id from {{ ref('events') }}",
            "appends all its rows",
        ),
        (json!({"full_refresh": false}), DAILY, "`full_refresh: false`"),
        (json!({"materialized": "custom"}), DAILY, "`custom`"),
        (merge("delete_condition"), DAILY, "`delete_condition`"),
        (microbatch, rolling, "each batch saw only its own rows"),
    ];
    for (config, raw, why) in cases {
        let dbt =
            Dbt::new().incremental(config, raw).view("reader", "select id from {{ ref('m') }}");
        assert_has(
            &dbt.import(START, 1, "m"),
            &["`m` stays in dbt", why, "source: m { sql_table_name: shop.m ;;"],
        );
        assert_has(&dbt.file("models/reader"), &["view: reader"]);
    }
}

#[test]
fn dbts_word_that_it_compiled_a_full_refresh_settles_a_hidden_condition() {
    let raw = "select n, date(at) as day from {{ ref('events') }} where n > {{ 9 if is_incremental() else 1 }}";
    for (invocation, status, expected) in
        [("1", 0, "where n > 1 ;; increment_key"), ("2", 1, "stays in dbt")]
    {
        let dbt = Dbt::new().incremental(json!({}), raw);
        let results =
            json!({"metadata": {"invocation_id": invocation}, "args": {"full_refresh": true}});
        dbt.project.write("dbt/target/run_results.json", results.to_string());
        assert_has(&dbt.import(START, status, "m"), &[expected]);
    }
}

#[test]
fn what_may_change_rows_is_said_at_its_model() {
    let rule = "select n, date(at) as day from {{ ref('events') }}
        {% if is_incremental() %} where n between 1 and 5 and at > (select max(day) from {{ this }}) {% endif %}";
    let joined = "select u.name, date(e.at) as day from {{ ref('events') }} e join {{ ref('users') }} u using (id) $FILTER";
    let merge = json!({"incremental_strategy": "merge", "table_type": "iceberg", "unique_key": "id", "partitioned_by": null});
    let cases = [
        (json!({}), rule, &["may be more than a filter of time"][..]),
        (json!({}), &DAILY.replace("$FILTER", ""), &["no longer keeps rows"]),
        (json!({}), joined, &["follow: [users]", "rewritten whenever `users` changes"]),
        (
            merge,
            "select id, n from {{ ref('events') }} $FILTER",
            &["merge_key: [id]", "audit: unique_key { unique: [id] }"],
        ),
        (
            json!({"post-hook": [{"sql": "delete from x"}]}),
            DAILY,
            &["without its `post-hook`", "delete from x"],
        ),
        (
            json!({"format": "textfile", "bucket_count": 4}),
            DAILY,
            &["without its `format`", "`bucket_count`", "increment_key"],
        ),
    ];
    for (config, raw, expected) in cases {
        assert_has(&Dbt::new().incremental(config, raw).import(START, 0, "m"), expected);
    }
}

#[test]
fn generic_tests_become_audits_and_the_others_are_reported() {
    let generic = |name: &str, kwargs| json!({"column_name": "id", "test_metadata": {"name": name, "kwargs": kwargs}});
    let looks_up = |from: &str, to: &str| {
        let mut test = generic("relationships", json!({"field": "id"}));
        test["depends_on"] =
            json!({"nodes": [format!("model.shop.{to}"), format!("model.shop.{from}")]});
        test
    };
    let mut narrowed = generic("not_null", json!({}));
    narrowed["config"] = json!({"where": "id > 0"});
    let mut warning = generic("unique", json!({}));
    warning["config"] = json!({"severity": "WARN"});
    let table = || json!({"materialized": "table"});
    let dbt = Dbt::new()
        .model("a", table(), "select id from {{ ref('users') }}", "id:bigint")
        .model("b", table(), "select id from {{ ref('a') }}", "id:bigint")
        .test("known", "b", looks_up("b", "a"))
        .test("circular", "a", looks_up("a", "b"))
        .test("listed", "b", generic("accepted_values", json!({"values": [1, 2]})))
        .test("narrowed", "b", narrowed)
        .test("once", "b", warning)
        .test("custom", "b", generic("is_even", json!({})))
        .test("singular", "b", json!({"attached_node": null}));
    let expected = [
        "column: id references: a.id }",
        "column: id values: [1, 2] }",
        "unique: [id] severity: warn }",
        "test `narrowed`; it has a `where`",
        "test `custom`",
        "test `singular`",
    ];
    assert_has(&dbt.import("", 0, "b"), &expected);
    let above = dbt.file("models/a");
    assert!(
        above.contains("references: b.id") != above.contains("without its test `circular`"),
        "{above}"
    );
}

#[test]
fn a_key_that_fails_is_no_fault_of_the_view_that_it_comes_through() {
    let dbt = Dbt::new().view("staged", "select id, n, dt, at from {{ ref('events') }}").model(
        "m",
        json!({"materialized": "incremental", "partitioned_by": ["dt", "day"]}),
        &format!("select count(*) as n, dt, date(at) as day from {{{{ ref('staged') }}}} {FILTER} group by 2, 3"),
        "n:bigint dt:string day:date",
    );
    assert_has(&dbt.import("--start 2024-01-01", 0, "staged"), &["view: staged {"]);
    assert_has(&dbt.file("models/m"), &[r#"increment_key: "day""#]);
}

#[test]
fn a_project_is_moved_in_steps_and_no_file_is_overwritten() {
    let dbt = Dbt::new()
        .view("a", "select id from {{ ref('users') }}")
        .view("b", "select id from {{ ref('a') }}")
        .view("c", "select id from {{ ref('b') }}");
    dbt.run("--select d").exits(2).says("names no model");
    assert_has(&dbt.import("--select b+", 0, "a"), &["source: a {"]);
    let names =
        ["models/a.pipe", "models/b.pipe", "models/c.pipe", "project.pipe", "schedule.pipe"];
    assert_eq!(dbt.project.files("out").keys().collect_vec(), names);
    dbt.run("--select a").succeeds().says("the project has it as a source");
    assert_eq!(dbt.project.files("out").keys().collect_vec(), names);
    dbt.project.write("out/s.pipe", r#"seed: s { file: "s.csv"  column: n { type: int } }"#);
    dbt.project.write("out/s.csv", "n\n1\n");
    dbt.run("--select a").succeeds();
    ["out/s.pipe", "out/s.csv"]
        .iter()
        .for_each(|it| std::fs::remove_file(dbt.project.path(it)).unwrap());

    dbt.project.write("out/models/a.pipe", "# Mine.\n");
    dbt.run("--select a").exits(1).says("a.pipe` exists");
    assert_eq!(dbt.project.files("out").keys().collect_vec(), names);
    std::fs::remove_file(dbt.project.path("out/models/a.pipe")).unwrap();
    assert_has(&dbt.import("--select a", 0, "a"), &["view: a {"]);
}

#[test]
fn a_source_that_the_folder_declares_is_used_as_it_stands() {
    let dbt = Dbt::new().incremental(json!({}), DAILY);
    let source = "source: mine {\n  sql_table_name: raw.events ;;\n  column: at { type: timestamp }\n  column: n { type: int }\n  \
        partition: dt { type: date  start: \"2023-05-01\"  tracks: at  late: \"1 day\" }\n}\n";
    dbt.project.write("out/raw.pipe", source);
    assert_has(
        &dbt.import("", 0, "m"),
        &["from mine group by 2 ;; increment_key: \"day\" datagroup_trigger"],
    );
    dbt.project.run("check out --deny-warnings").succeeds();

    let config = json!({"materialized": "incremental", "partitioned_by": ["dt"]});
    let dbt = dbt.model(
        "by_folder",
        config,
        &format!("select n, dt from {{{{ ref('events') }}}} {FILTER}"),
        "n:int dt:string",
    );
    assert_has(&dbt.import("", 0, "by_folder"), &["increment_key: \"dt"]);
}

#[test]
fn a_users_text_stays_text() {
    let raw = "with users as (select 'a\n\n  b' as s, id from {{ ref('users') }}) -- x ;; } view: evil {\nselect * from users -- end ;;";
    let mut dbt = Dbt::new().view("a", raw).view("b", "select '\n;; } view: evil { sql: ' as s");
    let model = &mut dbt.manifest["nodes"]["model.shop.a"];
    model["description"] = "say \"@{x}\"\n} view: evil {".into();
    model["original_file_path"] = "../../models/a.sql".into();
    model["tags"] = json!(["a] b"]);
    dbt.run("").exits(1).says("`b` stays in dbt");
    dbt.project.run("build out").succeeds();
    assert_has(&dbt.project.run("check out").succeeds().stderr, &["1 view"]);
    assert_has(&dbt.project.read("out/build/ddl/a.sql"), &["'a\n\n  b' as s", "raw.users"]);
    assert!(dbt.project.path("out/unnamed/unnamed/models/a.pipe").exists());
}

#[test]
fn a_seed_is_copied_unless_pipec_would_read_it_differently() {
    for (rows, status, expected) in [
        ("id,name\n1,a\n", 0, "seed: s { file: \"s.csv\" column: id { type: int }"),
        ("id,name\n1,NULL\n", 1, "reads the cell `null`"),
        ("id,name\nx,a\n", 1, "source: s {"),
    ] {
        let mut dbt = Dbt::new();
        let mut seed = node("seed", "s", "shop");
        (seed["original_file_path"], seed["config"]) =
            ("models/s.csv".into(), json!({"materialized": "seed"}));
        dbt.manifest["nodes"]["seed.shop.s"] = seed;
        dbt.catalog["nodes"]["seed.shop.s"] = built("id:int name:string");
        dbt.project.write("dbt/models/s.csv", rows);
        assert_has(&dbt.import("", status, "s"), &[expected]);
    }
}

#[test]
fn files_that_are_not_dbts_are_refused_with_the_cause() {
    let mut dbt = Dbt::new();
    let import = |dbt: &Dbt| dbt.project.run("import --dbt dbt");
    import(&dbt).exits(2).says("is not a folder");
    dbt.project.write("dbt/target/manifest.json", dbt.manifest.to_string());
    import(&dbt).exits(2).says("`dbt docs generate` writes it");
    for text in ["", "[]", "{}", r#"{"nodes": 1}"#, &"[".repeat(100_000)] {
        dbt.project.write("dbt/target/manifest.json", text);
        import(&dbt).exits(1).says("is not what `dbt compile` writes");
    }
    let file = std::fs::File::create(dbt.project.path("dbt/target/manifest.json")).unwrap();
    file.set_len((256 << 20) + 1).unwrap();
    let started = Instant::now();
    import(&dbt).exits(1).says("larger than 256 MiB");
    assert!(started.elapsed() < Duration::from_secs(1));
    dbt.manifest["metadata"]["adapter_type"] = "snowflake".into();
    dbt.run("").exits(1).says("is for `snowflake`");
    dbt.project.run("import --start 2024-01-01").exits(2);
    dbt.project.run("import --dbt dbt --database raw").exits(2);
}

#[test]
fn no_missing_or_mistyped_part_of_a_manifest_makes_it_panic() {
    let sound = Dbt::new()
        .incremental(json!({"unique_key": "id"}), DAILY)
        .view("v", "select n from {{ ref('m') }}");
    let model = sound.manifest["nodes"]["model.shop.m"].as_object().unwrap();
    let odd =
        [json!(""), json!("é;; \"@{"), json!({"nodes": ["model.shop.v", "model.shop.m", "x"]})];
    for (key, value) in model.keys().cartesian_product(odd) {
        let mut dbt = Dbt {
            manifest: sound.manifest.clone(),
            catalog: sound.catalog.clone(),
            project: Project::empty(),
        };
        dbt.manifest["nodes"]["model.shop.m"][key] = value;
        let outcome = dbt.run(START);
        assert!(matches!(outcome.status, 0 | 1), "{key}: {outcome:#?}");
    }
}
