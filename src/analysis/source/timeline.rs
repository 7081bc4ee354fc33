//! Turns a source's folders and promises into facts about each of its rows.

use super::SourceDraft;
use crate::analysis::tables::{Axis, Nature, Timeline};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::analysis::NOT_A_TIME;
use crate::model::{MisplacedRows, Name, PartitionDatatype, PartitionValues};
use crate::reach::facts::{
    ColumnTime, Link, TextFormat, TimeColumn, TimeEncoding, TimeType, TracedTime, Trail,
    is_temporal, is_zoned, joined,
};
use crate::sql::Type;
use crate::sql::tree::ColumnId;
use crate::time::{Duration, Grain, Interval, Path, PathStep};

impl SourceDraft<'_> {
    /// Adds the virtual column of the time that the date partitions spell.
    pub(super) fn add_folder(&mut self) -> Option<Axis> {
        let folders = self.declared.folders.as_ref()?;
        let on_clock = |grain| TimeType::new(Some(folders.clock.clone()), Some(grain));
        let term = TimeColumn {
            column: ColumnId(self.time.columns.len() as u32),
            reading: TimeEncoding::WallClock,
        };
        let folder = TracedTime::of_term(term.clone(), on_clock(folders.grain));
        self.time.columns.push(ColumnTime {
            readings: vec![(TimeEncoding::WallClock, folder.ty.clone())],
            ..ColumnTime::default()
        });
        self.time.facts.non_null.push(term.clone());

        for (index, partition) in (self.declared.columns.len()..).zip(&self.declared.partitions) {
            let PartitionValues::Date(format) = &partition.values else { continue };
            let reading = match partition.datatype {
                PartitionDatatype::Date | PartitionDatatype::Timestamp => TimeEncoding::WallClock,
                PartitionDatatype::String | PartitionDatatype::Int => {
                    TimeEncoding::Text(TextFormat::exact(format.clone()))
                }
            };
            self.time.columns[index] = ColumnTime {
                readings: format
                    .grain()
                    .map(|grain| (reading.clone(), on_clock(grain)))
                    .into_iter()
                    .collect(),
                zone: None,
                text_clock: Some(folders.clock.clone()),
                folder_part: matches!(
                    partition.datatype,
                    PartitionDatatype::String | PartitionDatatype::Int
                )
                .then(|| (term.column, format.clone())),
            };
            if let Some(grain) = format.grain() {
                self.define(
                    &TimeColumn { column: ColumnId(index as u32), reading },
                    &folder.clone().floor(grain),
                );
            }
        }
        Some(Axis { term, clock: folders.clock.clone(), grain: Some(folders.grain) })
    }

    /// Adds what `follows`, `tracks`, `late` and `early` promise, and says how the source changes.
    pub(super) fn add_promises(
        &mut self,
        folder: Option<Axis>,
        problems: &mut Vec<Diagnostic>,
    ) -> Nature {
        let declared = self.declared;
        self.tie_zoned_readings();
        let mut sound = true;
        for column in &declared.columns {
            let Some(follows) = &column.follows else { continue };
            match (self.axis(&follows.column, problems), self.axis(&column.name, problems)) {
                (Some(earlier), Some(later)) => self.add_follows(&earlier, &later, follows.within),
                _ => sound = false,
            }
        }
        let tracked = declared.promises.tracks.as_ref().map(|name| self.axis(name, problems));
        let data_start = declared.folders.as_ref().and_then(|folders| Some(folders.start?.value));
        let timed = |axis, folder, meant_for, earliest| {
            Nature::Timed(Box::new(Timeline { axis, folder, meant_for, earliest, data_start }))
        };
        match (tracked, folder) {
            _ if !sound || self.table.columns.iter().any(|column| column.ty.has_error()) => {
                Nature::Unsound
            }
            (Some(None), _) => Nature::Unsound,
            (Some(Some(tracked)), folder) => {
                self.time.facts.non_null.push(tracked.term.clone());
                let Some(folder) = folder else { return timed(tracked, None, None, None) };
                let [to_folder, to_tracked] = self.tracks(&tracked, &folder);
                let first_row = data_start.map(|start| {
                    let steps = to_tracked.path.iter();
                    steps.fold(Interval::since(start), |it, step| step.apply(it)).start
                });
                let folder = Some((folder, to_folder.path.clone()));
                if declared.misplaced_rows == MisplacedRows::Include {
                    return timed(tracked, folder, Some(Box::new(to_tracked)), first_row);
                }
                self.time.facts.links.extend([to_folder, to_tracked]);
                timed(tracked, folder, None, first_row)
            }
            (None, Some(folder)) => {
                timed(folder.clone(), Some((folder, Path::new())), None, data_start)
            }
            (None, None) if declared.promises.late.is_some() => Nature::Anywhere,
            (None, None) => Nature::Lookup,
        }
    }

    /// Links the instant of each zoned column to its wall-clock time.
    fn tie_zoned_readings(&mut self) {
        for index in 0..self.table.columns.len() {
            if is_zoned(&self.table.columns[index].ty) {
                let [wall_clock, instant] = [TimeEncoding::WallClock, TimeEncoding::Instant]
                    .map(|reading| TimeColumn { column: ColumnId(index as u32), reading });
                let instant = TracedTime::of_term(instant, TimeType::default());
                let time = instant.wall_clock_in_zone(self.time.columns[index].zone.as_ref());
                self.define(&wall_clock, &time);
            }
        }
    }

    /// The link from the tracked column to its folder's time, and that back.
    fn tracks(&self, tracked: &Axis, folder: &Axis) -> [Link; 2] {
        let promises = &self.declared.promises;
        let (early, late) = (promises.early.unwrap_or_default(), promises.late.unwrap_or_default());
        let link = |from: &Axis, before, after, to: &Axis, from_folders| Link {
            from: from.term.clone(),
            to: to.term.clone(),
            path: within(from, before, after, to),
            preserves_non_null: true,
            trail: Trail { from_folders, ..Trail::indirect(None) },
        };
        [link(tracked, early, late, folder, false), link(folder, late, early, tracked, true)]
    }

    fn add_follows(&mut self, earlier: &Axis, later: &Axis, gap: Duration) {
        let trail = || Trail::indirect(Some("`follows` and `within`"));
        self.promise(later, &within(later, gap, Duration::ZERO, earlier), earlier, true, trail());
        self.promise(earlier, &within(earlier, Duration::ZERO, gap, later), later, false, trail());
    }

    fn promise(
        &mut self,
        from: &Axis,
        path: &Path,
        to: &Axis,
        preserves_non_null: bool,
        trail: Trail,
    ) {
        let (from, to, path) = (from.term.clone(), to.term.clone(), path.clone());
        self.time.facts.links.push(Link { from, to, path, preserves_non_null, trail });
    }

    fn axis(&self, name: &Name, problems: &mut Vec<Diagnostic>) -> Option<Axis> {
        let index = self.position(name)?;
        let column = &self.table.columns[index];
        if !is_temporal(&column.ty) && column.ty != Type::Error {
            let problem = Diagnostic::new(
                NOT_A_TIME,
                format!("`{}` is `{}`, not a date or a timestamp", column.name, column.ty),
            )
            .at(name.span, "must be a time")
            .help(format!(
                "add a computed column that turns `{}` into one, and name that",
                column.name
            ));
            problems.push(if name.span == column.declared_at {
                problem
            } else {
                problem.also(column.declared_at, "declared here")
            });
        }
        let (reading, ty) =
            self.time.columns[index].readings.first().filter(|_| is_temporal(&column.ty))?;
        Some(Axis::new(
            TimeColumn { column: ColumnId(index as u32), reading: reading.clone() },
            ty,
            &self.declared.clock,
        ))
    }
}

/// The path to a time that lies from `before` earlier to `after` later. The two may be on different
/// clocks, and either may stand for a whole day or folder.
pub(super) fn within(from: &Axis, before: Duration, after: Duration, to: &Axis) -> Path {
    let coarse = |axis: &Axis| axis.grain.filter(|&grain| Grain::SECOND.divides(grain));
    let same_time = before.is_zero() && after.is_zero();
    let mut path: Path = coarse(from).map(PathStep::Unfloor).into_iter().collect();
    if !same_time || from.clock != to.clock {
        path.extend(from.to_instant());
        path.extend((!same_time).then_some(PathStep::Widen { before, after }));
        path.extend(to.to_wall_clock());
    }
    joined(&[&path, coarse(to).map(PathStep::Floor).as_slice()])
}
