//! The rendering of each case in `tests/diagnostics/`, as a snapshot.
//!
//! A case is `<code>.pipe` or `<code>.<variant>.pipe`, and is a whole project. It goes through
//! `pipec check`, unless its first line gives other arguments: `# pipec build --at 2025-01-01`.
//! A case that ends in `.sql` goes through `pipec import`. A `.csv` of the same name is its `main.csv`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use pipec::diagnostic::catalog;

use crate::support::{Project, repository};

/// Codes that no file can cause by itself, since they arise on Athena.
fn needs_no_case(code: &str) -> bool {
    catalog::arises_on_athena(code)
}

fn code_of(case: &Path) -> &str {
    case.file_name().unwrap().to_str().unwrap().split('.').next().unwrap()
}

#[test]
fn each_case_reports_its_code() {
    insta::glob!("../diagnostics", "*.{pipe,sql}", |case| {
        let code = catalog::find(code_of(case)).expect("a case is named for a code");
        let bytes = fs::read(case).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let arguments = text.lines().next().and_then(|line| line.strip_prefix("# pipec "));
        let outcome = if case.extension().unwrap() == "sql" {
            Project::empty().file("main.sql", &bytes).run("import main.sql")
        } else {
            let data = fs::read(case.with_extension("csv")).unwrap_or_default();
            Project::new(&bytes).file("main.csv", data).run(arguments.unwrap_or("check"))
        };
        let outcome = outcome.says(&format!("[{}]", code.name));
        let name = case.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({
            snapshot_path => "../diagnostics/snapshots",
            snapshot_suffix => "",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(name, outcome.stdout.clone() + &outcome.stderr);
        });
        outcome.exits(i32::from(code.severity == catalog::Severity::Error));
    });
}

#[test]
fn each_code_has_a_case() {
    let cases = fs::read_dir(repository().join("tests/diagnostics")).unwrap();
    let covered: BTreeSet<_> =
        cases.map(|case| code_of(&case.unwrap().path()).to_owned()).collect();
    let names = catalog::all().map(|code| code.name);
    let missing: Vec<_> =
        names.filter(|&name| !covered.contains(name) && !needs_no_case(name)).collect();
    assert!(missing.is_empty(), "no case in tests/diagnostics/ for {missing:?}");
}

#[test]
fn each_code_is_unique_kebab_case_and_explained() {
    let mut seen = BTreeSet::new();
    for code in catalog::all() {
        let name = code.name;
        assert!(seen.insert(name), "`{name}` is declared twice");
        assert!(name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')), "`{name}`");
        assert!(code.summary().ends_with('.'), "`{name}` needs a sentence that sums it up");
        assert!(code.explanation().contains("\n\n"), "`{name}` needs a cause and a remedy");
    }
}
