//! `pipec status`.

use indicatif::HumanDuration;
use itertools::Itertools;
use serde_json::{Value, json};

use super::args;
use super::reporter::Reporter;
use super::shared::{self, label};
use crate::checked::Checked;
use crate::cli::options::RunArgs;
use crate::cli::plan::Format;
use crate::cli::select::Use;
use crate::cli::{Error, Result, console};
use crate::model::MisplacedRows;
use crate::run::health::{self, Fault};
use crate::run::status::{self, SourceStatus, Status, ViewStatus};
use crate::time::{Duration, Grain, Instant, Moment, Ranges};

/// For the questions of `--check`.
const JOBS: u8 = 4;

pub fn run(args: &args::Status) -> Result {
    let which = RunArgs { at: args.at.clone(), select: args.select.clone(), ..RunArgs::default() };
    let (loaded, options) = shared::load(&args.common.project, &which, Use::Inspect, JOBS)?;
    let (project, reporter) = (&loaded.checked, Reporter::new(&loaded, true));
    let (status, faults) = shared::on_aws(&loaded, |engine| {
        let status = status::status(engine, project, &options)?;
        let faults =
            args.check.then(|| health::faults(engine, project, &options, &status, &reporter));
        Ok((status, faults.transpose()?))
    })?;
    let fault_json = |it: &Fault| json!({"name": project.name_of(it.subject), "kind": it.kind, "detail": it.detail});
    match args.common.format {
        Format::Text => print_text(project, &status, options.request.cutoff)?,
        Format::Json => shared::print_json(&json!({
            "lock": status.lock.map(|it| json!({"holder": it.holder, "since": it.since, "expires": it.expires})),
            "views": status.views.iter().map(|view| view_json(project, view)).collect_vec(),
            "sources": status.sources.iter().map(|it| source_json(project, it)).collect_vec(),
            "faults": faults.as_ref().map(|it| it.iter().map(fault_json).collect_vec()),
        }))?,
    }
    let line =
        |it: &Fault| format!("\n  {}: {}: {}", project.name_of(it.subject), it.kind, it.detail);
    match faults.iter().flatten().map(line).join("") {
        lines if lines.is_empty() => Ok(()),
        lines => Err(Error::Failed(format!("the check failed:{lines}"))),
    }
}

fn print_text(project: &Checked, status: &Status, now: Instant) -> Result {
    let time = |instant: Instant| to_the_second(project.settings.clock.wall_clock_at(instant));
    let age = |instant: Instant| {
        let micros = u64::try_from(now.since(instant).micros).unwrap_or(0);
        HumanDuration(std::time::Duration::from_micros(micros)).to_string()
    };
    let mut rows =
        vec![["view", "state", "last run", "age", "next due", "periods"].map(String::from)];
    let mut remarks = Vec::new();
    for it in &status.views {
        let (view, (state, _, detail)) = (&project[it.view], it.freshness.words());
        let name = &view.name.value;
        rows.push([
            name.clone(),
            state.into(),
            it.last_run.map(time).unwrap_or_default(),
            it.last_run.map(age).unwrap_or_default(),
            it.next_run.map(time).unwrap_or_default(),
            it.periods.map(|periods| label(view, &periods.into())).unwrap_or_default(),
        ]);
        remarks.extend(detail.map(|detail| format!("{name}: {detail}")));
        if !it.gaps.is_empty() {
            remarks.push(format!("{name}: gap of {}", label(view, &it.gaps)));
        }
        if !it.skipped.is_empty() {
            let periods = label(view, &it.skipped);
            remarks.push(format!("{name}: skipped {periods}, whose source files had expired"));
        }
        if !it.protected.is_empty() {
            let periods = label(view, &it.protected);
            remarks.push(format!("{name}: files-gone: {periods} keep rows whose files have gone"));
        }
        remarks.extend(it.stale_lookups.iter().map(|(lookup, periods)| {
            let periods = label(view, periods);
            format!(
                "{name}: lookup-changed: {periods} show an earlier `{lookup}`; \
                 name it in `follow` or in `lookup`"
            )
        }));
        if let Some(error) = &it.last_error {
            let query =
                error.query_id.as_ref().map(|id| format!(" (query {id})")).unwrap_or_default();
            remarks.push(format!(
                "{name}: {} at {}: {}{query}",
                error.code,
                time(error.at),
                error.message
            ));
        }
    }
    for it in &status.sources {
        let (source, name) = (&project[it.source], &project[it.source].declared.name.value);
        remarks.push(format!("{name}: every folder was seen at {} or later", time(it.all_seen)));
        let is_read = source.declared.misplaced_rows == MisplacedRows::Include;
        remarks.extend(it.misplaced.iter().filter(|_| !is_read).map(|(folder, found)| {
            let (rows, folder) =
                (console::count(found.rows as usize, "row"), source.folder_name(*folder));
            let needed =
                found.needed().map(|(promise, it)| format!("`{promise}: \"{it}\"`")).join(" and ");
            format!("{name}: misplaced-rows: {rows} in {folder} would need {needed}")
        }));
    }
    remarks.extend(
        status
            .lock
            .iter()
            .map(|it| format!("the lock is held by {}, since {:.0}", it.holder, it.since)),
    );
    shared::print_table(&rows, &[])?;
    if remarks.is_empty() {
        Ok(())
    } else {
        console::print(format_args!("\n{}\n", remarks.join("\n")))
    }
}

fn to_the_second(wall_clock: Moment) -> String {
    Grain::Fixed(Duration::SECOND.micros).floor(wall_clock).with_time()
}

fn view_json(project: &Checked, status: &ViewStatus) -> Value {
    let (view, (_, state, detail)) = (&project[status.view], status.freshness.words());
    let last_error = status.last_error.as_ref().map(|it| {
        json!({"at": it.at.rfc3339(), "code": it.code, "message": it.message, "query_id": it.query_id})
    });
    let lookups = status.stale_lookups.iter();
    let lookups =
        lookups.map(|(name, it)| json!({"name": name, "periods": shared::ranges_json(view, it)}));
    json!({
        "name": view.name.value,
        "state": state,
        "reason": detail,
        "last_run": status.last_run.map(Instant::rfc3339),
        "next_due": status.next_run.map(Instant::rfc3339),
        "periods": shared::ranges_json(view, &status.periods.into_iter().collect::<Ranges>()),
        "gaps": shared::ranges_json(view, &status.gaps),
        "skipped": shared::ranges_json(view, &status.skipped),
        "files_gone": shared::ranges_json(view, &status.protected),
        "changed_lookups": lookups.collect_vec(),
        "last_error": last_error,
    })
}

fn source_json(project: &Checked, status: &SourceStatus) -> Value {
    let source = &project[status.source];
    let misplaced = status.misplaced.iter().map(|(folder, found)| {
        let needs = found.needed().map(|(promise, it)| (promise.to_owned(), it.to_string().into()));
        json!({"folder": source.folder_name(*folder), "rows": found.rows, "needs": Value::Object(needs.collect())})
    });
    json!({
        "name": source.declared.name.value,
        "all_seen": status.all_seen.rfc3339(),
        "misplaced": misplaced.collect_vec(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_shows_no_fraction_of_a_second() {
        assert_eq!(to_the_second(Moment::from_micros(61_999_999)), "1970-01-01 00:01:01");
    }
}
