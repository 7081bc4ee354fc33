//! Functions, seeds and targets in the editor.

use itertools::Itertools;
use serde_json::json;

use super::client::Client;
use crate::support::Project;

const MAIN: &str = r#"project: shop {}
constant: rate { value: "1" }
target: dev { database: dev  set: [rate: "2"] }
function: dollars { parameter: cents { type: bigint }  sql: cents / 100e0 ;; }
seed: prices { file: "prices.csv"  column: price { type: bigint } }
view: v { derived_table: { sql: SELECT dollars(price) AS amount FROM prices ;; } }
"#;

fn client() -> Client {
    Client::new(Project::new(MAIN).file("prices.csv", "price\n5\n"))
}

#[test]
fn each_name_leads_to_its_declaration() {
    let mut client = client();
    for (marked, declaration) in [
        ("SELECT dol‸lars", "main.pipe:4 «dollars»"),
        ("sql: cen‸ts", "main.pipe:4 «cents»"),
        ("FROM pri‸ces", "main.pipe:5 «prices»"),
        ("(pri‸ce)", "main.pipe:5 «price»"),
        ("[ra‸te:", "main.pipe:2 «rate»"),
    ] {
        let found = client.ask_at("definition", "main.pipe", marked);
        assert_eq!(client.show(&found), declaration, "{marked}");
    }
}

#[test]
fn functions_and_their_parameters_are_offered() {
    let mut client = client();
    let mut offered = |from: &str, marked: &str| {
        let reply = client.ask("completion", "main.pipe", &MAIN.replace(from, marked));
        let items = reply.as_array().or(reply["items"].as_array()).unwrap();
        items.iter().map(|it| it["label"].as_str().unwrap().to_owned()).collect_vec()
    };
    assert!(offered("dollars(price)", "dol‸").contains(&"dollars".into()));
    assert_eq!(offered("cents / 100e0", "ce‸")[0], "cents");
}

#[test]
fn a_seeds_error_is_shown_in_its_file_once_that_is_saved() {
    let mut client = client();
    client.open("main.pipe");
    assert!(client.problems().is_empty());
    client.project.write("prices.csv", "price\nfive\n");
    let change = json!({"uri": client.document("prices.csv")["uri"], "type": 2});
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": [change]}));
    assert_eq!(client.problems(), ["prices.csv invalid-cell «five»"]);
}
