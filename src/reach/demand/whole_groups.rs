//! Reads whole groups where a part of one could make the query fail.
//!
//! A period that reads an hour of the day before also computes that day, from that hour alone. The
//! row is thrown away, but if it divides by a count that is zero in that hour, the statement fails.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::columns::nodes_below;
use super::fallback::FallbackRange;
use super::rows::Demand;
use super::tables::TableIndex;
use super::walk::DemandWalk;
use super::{KeyedQuery, TableDemands, TimedUse};
use crate::reach::facts::{Ends, Node, TimeColumn, as_call};
use crate::sql::tree::{Arithmetic, Expr, ExprKind, RelKind};
use crate::sql::{Part, Type};
use crate::time::{Grain, Moment, Reach};

impl<'a> KeyedQuery<'a> {
    /// The further rows to read, so that each group by time of which some rows are `read` is whole. No
    /// period depends on them.
    pub fn whole_groups(&self, timed: &[TimedUse], read: &[&TableDemands]) -> TableDemands {
        let mut more = vec![Vec::new(); self.lineage.query().tables.len()];
        let groupings = self.unfiltered_groupings();
        if groupings.is_empty() || !self.may_fail() {
            return more;
        }
        let index = TableIndex::new(self, timed);
        for grouping in groupings {
            let mut walk = DemandWalk::new(self);
            walk.follows_windows = false;
            let keys = index.below(grouping).times.iter().filter(|time| {
                let is_period =
                    walk.axis_of(&time.term).grain.is_some_and(|it| Grain::MINUTE.divides(it));
                time.is_axis() && is_period
            });
            let touched = keys
                .into_group_map_by(|time| time.table.table)
                .into_iter()
                .sorted_by_key(|it| it.0);
            let groups = touched.flat_map(|(table, keys)| {
                read.iter().flat_map(move |it| &it[table]).map(move |demand| {
                    let range = FallbackRange::of(demand, &keys[0].table.axis);
                    Demand::default().and(keys.iter().flat_map(|key| key.bounds(&range)))
                })
            });
            let mut found = walk.run_from(grouping, groups.collect());
            for table in timed {
                let is_bounded = |it: &Demand| it.ends_on(&table.axis.term) == Ends::BOTH;
                let is_new = |it: &Demand| {
                    let known = read.iter().flat_map(|demands| &demands[table.table]);
                    !covers(known, it, &table.axis.term, self.key_grain)
                };
                let found = found[table.table].drain(..).filter(is_bounded);
                more[table.table].extend(found.filter(is_new));
            }
        }
        more
    }

    fn may_fail(&self) -> bool {
        let mut found = false;
        self.lineage.query().walk(&mut |part| {
            found |= matches!(part, Part::Expr(expr) if self.fails_on_few_rows(expr));
        });
        found
    }

    /// A double that is divided by zero is no error, but it is one to cast the result to an integer.
    fn fails_on_few_rows(&self, expr: &Expr) -> bool {
        let divides = |expr: &Expr| match &expr.kind {
            ExprKind::Arithmetic {
                operator: Arithmetic::Divide | Arithmetic::Modulus,
                right,
                ..
            } => {
                !matches!(right.kind, ExprKind::Literal(_))
                    && !matches!(as_call(right), Some(("nullif", _)))
            }
            _ => false,
        };
        let is_float = |expr: &Expr| matches!(expr.ty, Type::Double | Type::Real);
        match &expr.kind {
            ExprKind::Other { name: "subscript", .. } => true,
            ExprKind::Cast { value, or_null: false } => {
                is_float(value) && expr.ty.is_numeric() && !is_float(expr)
            }
            _ => divides(expr) && !is_float(expr),
        }
    }

    /// The groupings that the filter on the output's period does not reach, since a window, a join
    /// or a subquery lies between.
    fn unfiltered_groupings(&self) -> Vec<&'a Node<'a>> {
        let (mut found, mut pending) = (Vec::new(), vec![(self.root, false)]);
        let mut seen = FxHashSet::default();
        while let Some((node, is_shielded)) = pending.pop() {
            if !seen.insert((std::ptr::from_ref(node), is_shielded)) {
                continue;
            }
            if is_shielded && matches!(node.rel.kind, RelKind::Aggregate { .. }) {
                found.push(node);
            }
            let shields = is_shielded
                || matches!(node.rel.kind, RelKind::Window { .. } | RelKind::Join { .. });
            pending.extend(nodes_below(self.lineage, node).iter().map(|input| (input, shields)));
            pending.extend(node.subqueries.iter().map(|(_, subquery)| (subquery, true)));
        }
        found
    }
}

/// Whether `known` take in all of `more` on some sample periods. That decides only whether a
/// statement may fail, and never which rows it gives.
fn covers<'d>(
    known: impl Iterator<Item = &'d Demand>,
    more: &Demand,
    term: &TimeColumn,
    grain: Grain,
) -> bool {
    let known = Reach::new(known.map(|demand| demand.paths_to(term)).collect());
    let more = Reach::new(vec![more.paths_to(term)]);
    let samples = [0, 227].map(|days| grain.period(Grain::Day.step(Moment::EPOCH, days)));
    samples.into_iter().all(|period| known.backward(period).covers(&more.backward(period)))
}
