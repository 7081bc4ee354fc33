//! The reach of window functions.

use super::columns::stored_keys;
use super::earliest::deciding_order;
use super::obstacle::{Construct, Obstacle};
use super::push::Below;
use super::rows::Demand;
use super::walk::{DemandWalk, position};
use crate::reach::facts::{Ends, Node, TimeBound, TimeEncoding, Trail, epoch_duration, is_zoned};
use crate::sql::functions::{self, FunctionKind};
use crate::sql::tree::{Expr, FrameBound, FrameUnit, SortKey, WindowCall};
use crate::time::{Duration, Path, PathStep};

/// Which rows of its partition a function's result depends on.
#[derive(Clone, Copy, PartialEq)]
enum LooksAt {
    Frame,
    /// Those that sort no later than the current row.
    Preceding,
    /// Those that sort no earlier.
    Following,
    Partition,
}

impl LooksAt {
    /// A function that is not known here may look at any row.
    fn of(function: &str) -> LooksAt {
        match function {
            _ if is_aggregate(function) => LooksAt::Frame,
            "first_value" | "last_value" | "nth_value" => LooksAt::Frame,
            "row_number" | "rank" | "dense_rank" | "lag" => LooksAt::Preceding,
            "lead" => LooksAt::Following,
            _ => LooksAt::Partition,
        }
    }
}

fn is_aggregate(function: &str) -> bool {
    functions::find(function).is_some_and(|it| it.kind == FunctionKind::Aggregate)
}

/// How far from the current row, in the window's order, a function looks on one side.
#[derive(Clone, Copy)]
enum Extent {
    /// To this far after the current row's value, or before it if negative.
    To(Duration),
    Unbounded,
}

impl<'a> DemandWalk<'a> {
    /// The demanded rows themselves, and for each function the rows that it looks at.
    pub(super) fn below_window(
        &self,
        demand: &Demand,
        node: &'a Node<'a>,
        calls: &[WindowCall],
    ) -> Vec<Demand> {
        let first_call = node.rel.columns.len() - calls.len();
        let rows = self.pushed(demand, node, &|term| match position(node, term)
            .and_then(|index| index.checked_sub(first_call))
        {
            Some(index) => self.computed_from_rows(&calls[index].call, term),
            None => Below::Same,
        });
        // The key may be one of the results, and then a `reach` is needed to find the rows at all.
        let rows = self.trusted(&node.inputs[0], rows);
        let calls = calls.iter().filter(|_| self.follows_windows);
        let looked_at = itertools::iproduct!(&rows, calls)
            .map(|(rows, call)| self.looked_at(&rows.closed(&node.inputs[0].facts), node, call));
        looked_at.chain(rows.iter().cloned()).collect()
    }

    fn looked_at(&self, rows: &Demand, node: &'a Node<'a>, window: &WindowCall) -> Demand {
        let frame = self.frame_in_time(window);
        let in_frame = self.frame_bounds(rows, node, window).unwrap_or_default();
        let follows_frame = !in_frame.is_empty() || rows.assumed.is_some();
        let mut below = (rows.unbounded())
            .and(self.partition_bounds(rows, &window.partition_by))
            .and(in_frame)
            .and(self.earliest_bounds(rows, window).unwrap_or_default());
        // A range that is on no column yet is taken to be of the time that orders the window.
        below.assumed = rows.assumed.as_ref().zip(frame).map(|(range, (earliest, latest))| {
            let is_limited = |extent| matches!(extent, Extent::To(_));
            let limited = Ends { start: is_limited(earliest), end: is_limited(latest) };
            range
                .then(&[frame_length(earliest, latest)])
                .then(&Ends::BOTH.without(limited).opened())
        });

        let function = window.call.function;
        let construct = match (below.ends().end, LooksAt::of(function)) {
            (true, _) if is_aggregate(function) && deciding_order(&window.call).is_none() => {
                Construct::RunningTotal
            }
            (true, _) => Construct::History,
            (false, LooksAt::Following) => Construct::Lead,
            (false, _) => Construct::Window,
        };
        let obstacle = || Obstacle {
            keys: stored_keys(self.lineage, &node.inputs[0], &window.partition_by),
            ..Obstacle::new(construct, &window.call.range)
        };
        self.noting_loss(rows, below, obstacle, || {
            // The lengths that the frame spells out count even where they bound no column.
            let length = frame.filter(|_| !follows_frame).map(|(a, b)| frame_length(a, b));
            self.fallback_ranges(rows).iter().map(|it| it.then(length.as_slice())).collect()
        })
    }

    /// Every row of a partition has the same keys.
    fn partition_bounds(&self, rows: &Demand, keys: &[Expr]) -> Vec<TimeBound> {
        let times = keys.iter().flat_map(|key| {
            // Equal instants may have different wall-clock times, so of a zoned time only the first
            // counts.
            let readings = self.lineage.readings(key).into_iter().enumerate();
            let shared = readings.filter(|(at, it)| *at == 0 || it.is_first_seen());
            shared.map(|(_, reading)| self.lineage.trace(key, &reading))
        });
        let times = times.chain(self.lineage.calendar_periods(keys));
        let bounds = times.flat_map(|time| {
            let coarser = |bound: &TimeBound| {
                !rows.bounds.iter().any(|own| own.term == bound.term && own.path == bound.path)
            };
            let mut bounds = rows.carried(&time, &[], &time, Trail::default());
            for bound in bounds.iter_mut().filter(|bound| coarser(bound)) {
                bound.trail.widened_by.push("the window's PARTITION BY");
            }
            bounds
        });
        bounds.collect()
    }

    /// Rows are ordered first by the first key, so a frame that ends somewhere ends in its time.
    fn frame_bounds(
        &self,
        rows: &Demand,
        node: &Node,
        window: &WindowCall,
    ) -> Option<Vec<TimeBound>> {
        let order = window.order_by.first()?;
        let (reading, time) = self.lineage.sorted_time(&order.expr)?;
        let (start, end) = self.extents(window, order, &reading);
        // A frame that runs to the edge of the partition takes in the NULLs that are sorted there.
        let takes_nulls = matches!(if order.nulls_first { start } else { end }, Extent::Unbounded);
        if takes_nulls && !node.facts.non_null_with([]).contains(&time.determining_origin()?.term) {
            return None;
        }
        let (earliest, latest) = in_time(order, (start, end));
        let limit = |extent: Extent, other_end: PathStep| match extent {
            Extent::To(offset) => Some(Path::from([PathStep::Add(offset), other_end])),
            Extent::Unbounded => None,
        };
        let trail = Trail { widened_by: vec!["the window's frame"], ..Trail::default() };
        let limits = [limit(earliest, PathStep::OpenEnd), limit(latest, PathStep::OpenStart)]
            .into_iter()
            .flatten();
        Some(limits.flat_map(|steps| rows.carried(&time, &steps, &time, trail.clone())).collect())
    }

    /// The earliest row of a whole partition is no later than the current one.
    fn earliest_bounds(&self, rows: &Demand, window: &WindowCall) -> Option<Vec<TimeBound>> {
        let frame = &window.frame;
        let has_only_peers = window.order_by.is_empty()
            && frame.unit == FrameUnit::Range
            && frame.end == FrameBound::CurrentRow;
        let is_whole = frame.start == FrameBound::Unbounded
            && (frame.end == FrameBound::Unbounded || has_only_peers);
        let order =
            deciding_order(&window.call).filter(|_| is_whole && window.call.filter.is_none())?;
        let (_, time) = self.lineage.sorted_time(order)?;
        Some(rows.carried(&time, &[PathStep::OpenStart], &time, Trail::default()))
    }

    /// How far the function looks before and after the current row, if a time orders the window.
    fn frame_in_time(&self, window: &WindowCall) -> Option<(Extent, Extent)> {
        let order = window.order_by.first()?;
        let (reading, _) = self.lineage.sorted_time(&order.expr)?;
        Some(in_time(order, self.extents(window, order, &reading)))
    }

    fn extents(
        &self,
        window: &WindowCall,
        order: &SortKey,
        reading: &TimeEncoding,
    ) -> (Extent, Extent) {
        const PEERS: Extent = Extent::To(Duration::ZERO);
        match LooksAt::of(window.call.function) {
            LooksAt::Preceding => return (Extent::Unbounded, PEERS),
            LooksAt::Following => return (PEERS, Extent::Unbounded),
            LooksAt::Partition => return (Extent::Unbounded, Extent::Unbounded),
            LooksAt::Frame => {}
        }
        let offset = |offset: &Expr| match reading {
            _ if window.frame.unit != FrameUnit::Range => None,
            TimeEncoding::Epoch { nanos } => epoch_duration(*nanos, self.lineage.constant(offset)?),
            // A zoned value's months are those of its own zone.
            TimeEncoding::WallClock | TimeEncoding::Instant => self
                .lineage
                .constant_interval(offset)
                .filter(|it| it.months == 0 || !is_zoned(&order.expr.ty)),
            TimeEncoding::Text(_) | TimeEncoding::FirstSeen(_) => None,
        };
        // An offset that is no length of time still cannot lie on the wrong side of the current row.
        let extent = |bound: &FrameBound, is_start: bool| match bound {
            FrameBound::Unbounded => Extent::Unbounded,
            FrameBound::CurrentRow => PEERS,
            FrameBound::Preceding(by) => offset(by)
                .map_or(if is_start { Extent::Unbounded } else { PEERS }, |by| Extent::To(-by)),
            FrameBound::Following(by) => {
                offset(by).map_or(if is_start { PEERS } else { Extent::Unbounded }, Extent::To)
            }
        };
        (extent(&window.frame.start, true), extent(&window.frame.end, false))
    }
}

/// The earliest and the latest of a frame's start and end.
fn in_time(order: &SortKey, (start, end): (Extent, Extent)) -> (Extent, Extent) {
    if order.descending { (end.reversed(), start.reversed()) } else { (start, end) }
}

/// Widens a range by the lengths of time that a frame spells out.
fn frame_length(earliest: Extent, latest: Extent) -> PathStep {
    let [before, after] = [earliest.reversed(), latest].map(|extent| match extent {
        Extent::To(offset) if !offset.is_negative() => offset,
        Extent::To(_) | Extent::Unbounded => Duration::ZERO,
    });
    PathStep::Widen { before, after }
}

impl Extent {
    fn reversed(self) -> Extent {
        match self {
            Extent::To(offset) => Extent::To(-offset),
            Extent::Unbounded => Extent::Unbounded,
        }
    }
}
