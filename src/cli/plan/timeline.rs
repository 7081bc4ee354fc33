//! A plan as a timeline: a bar for what each view rewrites and reads, all on one scale.

use std::fmt::Display;
use std::io::{self, Write};

use bytesize::ByteSize;
use clap::builder::styling::{AnsiColor, Style};

use super::{PlanEntry, trust};
use crate::checked::Checked;
use crate::cli::console::count;
use crate::plan::{self, InputRead, RunKind};
use crate::time::{Clock, Duration, Grain, Instant, InstantRange, Interval, Moment, Ranges};

/// The width of a bar, and of the labels before it.
const CELLS: usize = 36;
const MARGIN: usize = 12;

const REWRITE: Ink = Ink { mark: '█', style: AnsiColor::Yellow.on_default() };
const REASON: Ink = Ink { mark: '─', style: AnsiColor::Yellow.on_default() };
const READ: Ink = Ink { mark: '▒', style: AnsiColor::Cyan.on_default() };

struct Ink {
    mark: char,
    style: Style,
}

pub(super) fn write(
    out: &mut dyn Write,
    project: &Checked,
    entries: &[PlanEntry],
    color: bool,
) -> io::Result<()> {
    let Some(first) = entries.first() else { return writeln!(out, "No table is to be written.") };
    let clock = &project.settings.clock;
    let scale = Scale::around(entries, first.plan.cutoff, clock);
    let mut page = TimelinePage { out, project, scale, color };
    page.heading(first.plan.cutoff)?;
    entries.iter().try_for_each(|entry| page.view(entry))?;
    let statements = entries.iter().map(|entry| entry.statements).sum();
    let folders = entries.iter().map(PlanEntry::folders).sum::<u64>() as usize;
    let totals = [
        count(entries.len(), "table"),
        count(statements, "statement"),
        count(folders, "source folder"),
    ];
    writeln!(page.out, "\n{}", totals.join(", "))
}

/// The time that the bars span, on UTC's clock.
struct Scale(Interval);

impl Scale {
    /// From the first end of any range to the last, in whole days or hours of `clock`.
    fn around(entries: &[PlanEntry], cutoff: Instant, clock: &Clock) -> Scale {
        let reads = entries.iter().flat_map(|entry| &entry.inputs);
        let reads = reads.map(|read| read.clock.on_utc(&read.time));
        let hulls = entries.iter().map(PlanEntry::rewrites).chain(reads).filter_map(|it| it.hull());
        let ticks = hulls.flat_map(|hull| [hull.start, hull.last()]).filter_map(Moment::finite);
        let span =
            ticks.map(Interval::at).reduce(Interval::hull).unwrap_or(Interval::at(cutoff.on_utc()));
        let is_long = span.end.since(span.start).micros > 2 * Duration::DAY.micros;
        let grain = if is_long { Grain::Day } else { Grain::HOUR };
        Scale(
            clock
                .instants_showing(grain.cover(clock.wall_clock(InstantRange::from_utc(span))))
                .on_utc(),
        )
    }

    /// Every range marks at least one cell, and an open side ends in an arrow.
    fn bar(&self, ranges: &Ranges, mark: char, blank: char) -> String {
        let mut cells = [blank; CELLS];
        for range in ranges.iter() {
            let first = self.edge(range.start).min(CELLS - 1);
            cells[first..self.edge(range.end).max(first + 1)].fill(mark);
            if !range.start.is_finite() {
                cells[0] = '◀';
            }
            if !range.end.is_finite() {
                cells[CELLS - 1] = '▶';
            }
        }
        cells.iter().collect()
    }

    /// The edge between cells that is nearest to `instant`.
    fn edge(&self, instant: Moment) -> usize {
        let Interval { start, end } = self.0;
        let share = instant.since(start).micros as f64 / end.since(start).micros as f64;
        (share.clamp(0.0, 1.0) * CELLS as f64).round() as usize
    }
}

struct TimelinePage<'a> {
    out: &'a mut dyn Write,
    project: &'a Checked,
    scale: Scale,
    color: bool,
}

impl TimelinePage<'_> {
    fn heading(&mut self, cutoff: Instant) -> io::Result<()> {
        let clock = &self.project.settings.clock;
        let [start, end] = [self.scale.0.start, self.scale.0.end]
            .map(|it| clock.wall_clock_at(Instant::from_utc(it)));
        writeln!(self.out, "Cut-off {} {clock}\n", clock.wall_clock_at(cutoff).with_time())?;
        let half = CELLS / 2;
        writeln!(self.out, "{:MARGIN$}{start:<half$}{end:>half$}", "")?;
        writeln!(self.out, "{:MARGIN$}├{}┤", "", "─".repeat(CELLS - 2))
    }

    fn view(&mut self, entry: &PlanEntry) -> io::Result<()> {
        let name = self.paint(Style::new().bold(), &entry.view.name.value);
        let about = self.paint(Style::new().dimmed(), self.about(entry));
        writeln!(self.out, "\n{name}  {about}")?;
        if entry.plan.batches.is_empty() {
            let first = entry.view.increment().map(|it| it.key.grain.label(it.start));
            let why = first.map(|first| format!(": its periods run from {first} to the cut-off"));
            return writeln!(self.out, "  nothing to rewrite{}", why.unwrap_or_default());
        }
        self.rewrites(entry)?;
        for (index, read) in entry.inputs.iter().enumerate() {
            let bar = self.scale.bar(&read.clock.on_utc(&read.time), READ.mark, '·');
            let label = if index == 0 { "reads" } else { "" };
            self.row(label, &READ, &bar, &self.describe_read(entry, read))?;
        }
        for (index, trusted) in trust::entries(self.project, entry.view).iter().enumerate() {
            let label = if index == 0 { "trusts" } else { "" };
            writeln!(self.out, "  {label:<10}{}", trusted.description)?;
        }
        if !entry.steps.is_empty() {
            let steps: Vec<_> = entry
                .steps
                .iter()
                .map(|(kind, count)| format!("{count} {}", kind.word()))
                .collect();
            writeln!(self.out, "  {:<10}{}", "steps", steps.join(", "))?;
        }
        if let Some(bytes) = entry.plan.most_bytes {
            writeln!(self.out, "  {:<10}at most {}", "scans", ByteSize(bytes).display().si())?;
        }
        let batches = entry.plan.batches.len();
        let batches = format!("{batches} {}", if batches == 1 { "batch" } else { "batches" });
        writeln!(self.out, "  {:<10}{} in {batches}", "runs", count(entry.statements, "statement"))
    }

    fn about(&self, entry: &PlanEntry) -> String {
        let Some(increment) = entry.view.increment() else {
            return if entry.view.merge().is_some() { "merged by key" } else { "rebuilt whole" }
                .into();
        };
        let clock = &self.project.settings.clock;
        let kind = match entry.plan.kind {
            RunKind::FirstBuild => "first build".into(),
            RunKind::FullRefresh => "full refresh".into(),
            RunKind::Backfill => "backfill".into(),
            RunKind::Increment { last_run } => {
                format!("last run {}", clock.wall_clock_at(last_run).with_time())
            }
        };
        format!("by {} in {}, {kind}", increment.key.grain, increment.key.clock)
    }

    fn rewrites(&mut self, entry: &PlanEntry) -> io::Result<()> {
        let bar = self.scale.bar(&entry.rewrites(), REWRITE.mark, '·');
        let Some(increment) = entry.view.increment() else {
            return self.row("rewrites", &REWRITE, &bar, entry.plan.extent());
        };
        let (grain, window) = (increment.key.grain, &entry.plan.window);
        let noun =
            if grain.to_string().contains(' ') { "period".into() } else { grain.to_string() };
        let periods = count(grain.count_all(window) as usize, &noun);
        self.row("rewrites", &REWRITE, &bar, &format!("{} ({periods})", grain.label_all(window)))?;
        for (index, reason) in entry.plan.reasons.iter().enumerate() {
            let bar = self.scale.bar(&entry.on_utc(&reason.periods), REASON.mark, ' ');
            let why = reason.cause.describe(self.project, entry.plan.view);
            self.row(if index == 0 { "because" } else { "" }, &REASON, &bar, &why)?;
        }
        Ok(())
    }

    fn describe_read(&self, entry: &PlanEntry, read: &InputRead) -> String {
        let time = match read.grain {
            _ if read.time.is_all() => "whole".into(),
            Some(grain) => grain.label_all(&read.time) + &self.zone(&read.clock),
            None => read.time.to_string() + &self.zone(&read.clock),
        };
        let folders = read.folders.map(|folders| count(folders as usize, "folder"));
        let notes: Vec<_> =
            plan::reach_of(entry.view, read.input).into_iter().chain(folders).collect();
        let notes =
            if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
        format!("{} {time}{notes}", self.project.name_of(read.input))
    }

    /// The project's clock goes without saying.
    fn zone(&self, clock: &Clock) -> String {
        if *clock == self.project.settings.clock { String::new() } else { format!(" {clock}") }
    }

    fn row(&mut self, label: &str, ink: &Ink, bar: &str, text: &str) -> io::Result<()> {
        let bar = self.paint(ink.style, bar);
        writeln!(self.out, "  {label:<10}{bar}  {text}")
    }

    fn paint(&self, style: Style, text: impl Display) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}
