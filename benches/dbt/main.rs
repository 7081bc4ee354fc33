//! pipec beside dbt 2, on the same 1,000 models: `cargo bench --bench dbt`. The first run installs
//! dbt below `~/.cache`, for which it needs Python.

mod models;
#[path = "../process/mod.rs"]
mod process;
#[path = "../project/mod.rs"]
mod project;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use process::{Job, Result, measure, pipec};

const VERSION: &str = "2.0.0a4";
const MODELS: usize = 1_000;
const RUNS: usize = 15;

/// dbt would otherwise report its use, and look for a cloud's credentials.
const OFFLINE: [(&str, &str); 6] = [
    ("DO_NOT_TRACK", "1"),
    ("DBT_SEND_ANONYMOUS_USAGE_STATS", "false"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("AWS_ENDPOINT_URL", "http://127.0.0.1:9"),
    ("AWS_ACCESS_KEY_ID", "none"),
    ("AWS_SECRET_ACCESS_KEY", "none"),
];

fn main() -> Result {
    let program = install()?;
    let (ours, theirs) = (tempfile::tempdir()?, tempfile::tempdir()?);
    project::write(ours.path(), MODELS)?;
    models::write(theirs.path(), MODELS)?;
    println!("{MODELS} models, beside dbt {VERSION}");
    for (own, other) in [("check", &["parse"][..]), ("build", &["compile", "--no-introspect"])] {
        let jobs = [pipec(own, ours.path()), dbt(&program, other, theirs.path())];
        let [of_pipec, of_dbt] = measure(RUNS, jobs)?;
        let ratio = of_dbt.time.div_duration_f64(of_pipec.time);
        println!("pipec {own:<8}{of_pipec}");
        println!("dbt   {:<8}{of_dbt}   {ratio:.1}× the time", other[0]);
    }
    Ok(())
}

fn dbt<'a>(program: &'a Path, arguments: &'a [&str], project: &'a Path) -> Job<'a> {
    Box::new(move |out| {
        let mut dbt = Command::new(program);
        dbt.current_dir(project).envs(OFFLINE).args(arguments);
        dbt.args(["--no-version-check", "--no-manage-state", "--target-path"]).arg(out);
        dbt.arg("--threads").arg(rayon::current_num_threads().to_string());
        dbt
    })
}

/// Gives the path of dbt's program.
fn install() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache"))).ok_or("no home folder")?;
    let venv = cache.join(format!("pipec-bench/dbt-{VERSION}"));
    let program = venv.join("bin/dbt");
    if !program.exists() {
        let mut create = Command::new("python3");
        assert!(create.args(["-m", "venv"]).arg(&venv).status()?.success(), "{create:?}");
        let mut pip = Command::new(venv.join("bin/pip"));
        pip.args(["install", "--quiet", "--only-binary", ":all:", &format!("dbt-core=={VERSION}")]);
        assert!(pip.status()?.success(), "{pip:?}");
    }
    Ok(program)
}
