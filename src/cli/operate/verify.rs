//! `pipec verify`.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value, json};

use super::args::Verify;
use super::reporter::Reporter;
use super::shared::{self, bytes, label};
use crate::checked::{Checked, SourceId, View};
use crate::cli::console::{self, count};
use crate::cli::options::RunArgs;
use crate::cli::plan::Format;
use crate::cli::project::Loaded;
use crate::cli::select::Use;
use crate::cli::{Error, Result};
use crate::engine;
use crate::run::verify::{
    self, Breach, BrokenPromises, Difference, Findings, Outlived, StrayKey, Verdict,
};
use crate::state::RunOptions;
use crate::time::{InstantRange, Interval, Ranges};

/// The most lines for each view's periods and each source's folders. JSON has them all.
const LINES_SHOWN: usize = 20;

pub fn run(args: &Verify) -> Result {
    let (from, to) = (args.from.clone(), args.to.clone());
    let which = RunArgs { at: None, from, to, select: args.select.clone() };
    let (loaded, options) =
        shared::load(&args.common.project, &which, Use::Inspect, args.jobs.count)?;
    let (project, reporter) = (&loaded.checked, Reporter::new(&loaded, true));
    let findings = shared::on_aws(&loaded, |engine| {
        verify::verify(engine, project, &options, args.pruned, &reporter)
    })?;
    let page = Page { project, options: &options };
    match args.common.format {
        Format::Text => console::print_with(|out| page.write(out, &findings))?,
        Format::Json => shared::print_json(&page.json(&loaded, &findings))?,
    }
    let of_views = findings.views.iter().filter_map(|(_, found)| found.as_ref().err());
    shared::report(
        &loaded,
        of_views.chain(findings.sources.iter().filter_map(|(_, found)| found.as_ref().err())),
    )?;

    let differing = findings.views.iter().filter(|(_, found)| {
        differences(found).iter().any(|it| !it.is_open) || !strays(found).is_empty()
    });
    let broken =
        findings.sources.iter().filter(|(_, found)| found.as_ref().is_ok_and(|it| !it.is_empty()));
    match (differing.count(), broken.count()) {
        (0, 0) => Ok(()),
        (views, sources) => Err(Error::Failed(format!(
            "found differences in {} and broken promises in {}",
            count(views, "view"),
            count(sources, "source")
        ))),
    }
}

struct Page<'a> {
    project: &'a Checked,
    options: &'a RunOptions,
}

impl Page<'_> {
    fn write(&self, out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
        for (view, found) in &findings.views {
            let view = &self.project[*view];
            match found {
                Ok(Verdict::Compared { periods, differences, strays }) => {
                    self.write_view(out, view, *periods, differences, strays)?
                }
                Ok(Verdict::NotBuilt) => writeln!(out, "{}: not built", view.name.value)?,
                Err(_) => writeln!(out, "{}: not verified", view.name.value)?,
            }
        }
        for (source, found) in &findings.sources {
            found.iter().try_for_each(|broken| self.write_source(out, *source, broken))?;
        }
        writeln!(out, "{} scanned", bytes(findings.scanned_bytes))
    }

    fn write_view(
        &self,
        out: &mut dyn Write,
        view: &View,
        periods: Option<Interval>,
        differences: &[Difference],
        strays: &[StrayKey],
    ) -> io::Result<()> {
        let differing: Ranges =
            differences.iter().filter(|it| !it.is_open).map(|it| period_of(view, it)).collect();
        let (name, compared) = (&view.name.value, label(view, &periods.into_iter().collect()));
        if !differing.is_empty() {
            writeln!(out, "{name}: differs from its query in {}", label(view, &differing))?;
        } else if !strays.is_empty() {
            writeln!(out, "{name}: differs from its query, in rows that belong to no period")?;
        } else if periods.is_some_and(Interval::is_empty) {
            writeln!(out, "{name}: has no period to compare")?;
        } else {
            writeln!(out, "{name}: equals its query in {compared}")?;
        }
        write_some(
            out,
            strays.iter().map(|it| {
                format!("{}: {} that no run would replace", it.name, count(it.rows as usize, "row"))
            }),
        )?;
        let lines = differences.iter().map(|it| {
            let open = if it.is_open { "; still open, so the next run rewrites it" } else { "" };
            let (period, missing) =
                (label(view, &period_of(view, it).into()), count(it.missing as usize, "row"));
            format!("{period}: {missing} missing, {} extra{open}", it.extra)
        });
        write_some(out, lines)?;
        self.repairs(view, differences, strays)
            .iter()
            .try_for_each(|command| writeln!(out, "  repair: {command}"))
    }

    fn write_source(
        &self,
        out: &mut dyn Write,
        source: SourceId,
        BrokenPromises { breaches, outlived }: &BrokenPromises,
    ) -> io::Result<()> {
        let name = &self.project[source].declared.name.value;
        for promise in ["late", "early"] {
            let breaches = breaches.iter().filter(|breach| breach.promise == promise).collect_vec();
            let Some(needed) = breaches.iter().map(|it| it.needed).max_by_key(|it| it.micros)
            else {
                continue;
            };
            writeln!(out, "{name}: rows in {} break `{promise}`", count(breaches.len(), "folder"))?;
            write_some(
                out,
                breaches
                    .iter()
                    .map(|it| format!("{} holds a row of {}", it.folder, it.time.rfc3339())),
            )?;
            writeln!(
                out,
                "  repair: set `{promise}: \"{needed}\"`, then repair the views that read it"
            )?;
        }
        for values in outlived.chunk_by(|a, b| a.column == b.column) {
            let Some(Outlived { column, needed, .. }) =
                values.iter().max_by_key(|it| it.needed.micros)
            else {
                continue;
            };
            writeln!(out, "{name}: values of `{column}` break its `lifetime`")?;
            let line = |it: &Outlived| {
                format!(
                    "{:?} has rows of {} and {}",
                    it.value,
                    it.first.rfc3339(),
                    it.last.rfc3339()
                )
            };
            write_some(out, values.iter().map(line))?;
            writeln!(
                out,
                "  repair: set `lifetime: \"{needed}\"`, then repair the views that read it"
            )?;
        }
        Ok(())
    }

    fn json(&self, loaded: &Loaded, findings: &Findings) -> Value {
        let views = findings.views.iter().map(|(view, found)| {
            let (view, differences) = (&self.project[*view], differences(found));
            let difference = |it: &Difference| {
                let mut json = shared::ranges_json(view, &period_of(view, it).into())[0].take();
                (json["missing"], json["extra"], json["open"]) = (it.missing.into(), it.extra.into(), it.is_open.into());
                json
            };
            json!({
                "name": view.name.value,
                "compared": match found {
                    Ok(Verdict::Compared { periods, .. }) => shared::ranges_json(view, &periods.unwrap_or(Interval::ALL).into()),
                    _ => json!([]),
                },
                "differences": differences.iter().map(difference).collect_vec(),
                "repair": self.repairs(view, differences, strays(found)),
                "stray_keys": strays(found).iter().map(|it| json!({"key": it.name, "rows": it.rows})).collect_vec(),
                "error": found.as_ref().err().map(|error| shared::error_json(loaded, error)),
            })
        });
        let sources = findings.sources.iter().map(|(source, found)| {
            let outlived = |it: &Outlived| {
                json!({"column": it.column, "value": it.value, "first": it.first.rfc3339(), "last": it.last.rfc3339(), "needed": it.needed.to_string()})
            };
            let breach = |it: &Breach| {
                json!({"folder": it.folder, "promise": it.promise, "time": it.time.rfc3339(), "needed": it.needed.to_string()})
            };
            json!({
                "name": self.project[*source].declared.name.value,
                "breaches": found.iter().flat_map(|it| &it.breaches).map(breach).collect_vec(),
                "outlived": found.iter().flat_map(|it| &it.outlived).map(outlived).collect_vec(),
                "error": found.as_ref().err().map(|error| shared::error_json(loaded, error)),
            })
        });
        json!({"views": views.collect_vec(), "sources": sources.collect_vec(), "bytes_scanned": findings.scanned_bytes})
    }

    /// One command for each stretch of periods that differ.
    fn repairs(&self, view: &View, differences: &[Difference], strays: &[StrayKey]) -> Vec<String> {
        if !strays.is_empty() {
            return vec![format!("{} --full-refresh", self.options.command_for(&view.name))];
        }
        let settled = differences.iter().filter(|it| !it.is_open);
        let periods: Ranges = settled.map(|it| period_of(view, it)).collect();
        let repair = |range: Interval| match view.increment() {
            Some(increment) => {
                let InstantRange { start, end } = increment.key.clock.instants_showing(range);
                format!(
                    "{}+ --from {} --to {}",
                    self.options.command_for(&view.name),
                    start.rfc3339(),
                    end.rfc3339()
                )
            }
            None if view.merge().is_some() => {
                format!("{} --full-refresh", self.options.command_for(&view.name))
            }
            None => format!("{} --force", self.options.command_for(&view.name)),
        };
        periods.iter().map(repair).collect()
    }
}

fn differences(found: &engine::Result<Verdict>) -> &[Difference] {
    if let Ok(Verdict::Compared { differences, .. }) = found { differences } else { &[] }
}

fn strays(found: &engine::Result<Verdict>) -> &[StrayKey] {
    if let Ok(Verdict::Compared { strays, .. }) = found { strays } else { &[] }
}

fn period_of(view: &View, difference: &Difference) -> Interval {
    let period = view.increment().zip(difference.period);
    period.map_or(Interval::ALL, |(increment, start)| increment.key.grain.period(start))
}

fn write_some(out: &mut dyn Write, lines: impl ExactSizeIterator<Item = String>) -> io::Result<()> {
    let more = lines.len().checked_sub(LINES_SHOWN).filter(|&more| more > 0);
    let more = more.map(|more| format!("and {more} more"));
    lines.take(LINES_SHOWN).chain(more).try_for_each(|line| writeln!(out, "  {line}"))
}
