//! What a condition says about the times of the rows that pass it.

use itertools::iproduct;

use super::link::{Facts, Link, Trail};
use super::time::{TimeEncoding, TracedTime};
use super::{Lineage, as_call, is_temporal, is_zoned, sorts};
use crate::sql::conjuncts;
use crate::sql::tree::{Comparison, Expr, ExprKind};
use crate::time::{Duration, PathStep};

/// A condition with more cases than this is only partly understood.
const MAX_CASES: usize = 16;

/// The alternatives of a condition, as OR or COALESCE give them. A row that passes meets the facts
/// of at least one. Never empty.
pub type Cases = Vec<Facts>;

pub(super) fn nothing_known() -> Cases {
    vec![Facts::default()]
}

impl Lineage<'_> {
    pub(super) fn cases(&self, condition: &Expr) -> Cases {
        // Several equalities may say together what none does alone: the same year and month.
        let periods = self.equal_periods(&equalities(condition));
        let periods = periods.iter().map(|(a, b)| related(a, Comparison::Equal, b));
        all_of(conjuncts(condition).into_iter().map(|it| self.cases_of_one(it)).chain(periods))
    }

    fn cases_of_one(&self, condition: &Expr) -> Cases {
        match &condition.kind {
            ExprKind::Or(any) => any_of(any.iter().map(|it| self.cases(it))),
            ExprKind::InList { value, list } if list.len() <= MAX_CASES => {
                any_of(list.iter().map(|item| self.compared(value, Comparison::Equal, item)))
            }
            ExprKind::Compare { operator, left, right } => self.compared(left, *operator, right),
            ExprKind::Not(negated) => match &negated.kind {
                ExprKind::Compare { operator, left, right } => {
                    self.compared(left, opposite(*operator), right)
                }
                ExprKind::IsNull(value) => self.not_null(value),
                _ => nothing_known(),
            },
            _ => nothing_known(),
        }
    }

    /// The encoding in which comparing two values compares their times, if there is one.
    pub fn shared_reading(
        &self,
        left: &Expr,
        operator: Comparison,
        right: &Expr,
    ) -> Option<TimeEncoding> {
        if is_temporal(&left.ty) && is_temporal(&right.ty) {
            return Some(if is_zoned(&left.ty) || is_zoned(&right.ty) {
                TimeEncoding::Instant
            } else {
                TimeEncoding::WallClock
            });
        }
        let ty = &left.ty;
        let (left, right) = (self.readings(left), self.readings(right));
        // Only two values of the same source column are sure to share its lifetime.
        let lifetime = left.iter().find(|it| it.is_first_seen() && right.contains(it)).cloned();
        let [left, right] = [left, right].map(|all| all.into_iter().find(|it| !it.is_first_seen()));
        match operator {
            Comparison::Equal | Comparison::NotDistinct => left.or(right).or(lifetime),
            _ => left.filter(|reading| right.as_ref() == Some(reading) && sorts(reading, ty)),
        }
    }

    pub(super) fn compared(&self, left: &Expr, operator: Comparison, right: &Expr) -> Cases {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
        match (operator, as_call(left), as_call(right), &left.kind, &right.kind) {
            (Greater | GreaterOrEqual, ..) => {
                return self.compared(right, operator.flipped(), left);
            }
            (Less | LessOrEqual, _, Some(("least", all)), ..) => {
                return all_of(all.iter().map(|each| self.compared(left, operator, each)));
            }
            (Less | LessOrEqual, Some(("greatest", all)), ..) => {
                return all_of(all.iter().map(|each| self.compared(each, operator, right)));
            }
            (Equal, _, _, ExprKind::Row(lefts), ExprKind::Row(rights)) => {
                return all_of(lefts.iter().zip(rights).map(|(a, b)| self.compared(a, Equal, b)));
            }
            _ => {}
        }
        let by_difference = self
            .limited_difference(left, operator, right)
            .or_else(|| self.limited_difference(right, operator.flipped(), left));
        by_difference.unwrap_or_else(|| match self.shared_reading(left, operator, right) {
            Some(reading) => {
                related(&self.trace(left, &reading), operator, &self.trace(right, &reading))
            }
            None => nothing_known(),
        })
    }

    fn not_null(&self, value: &Expr) -> Cases {
        let typed = self.readings(value).into_iter().filter(|_| is_temporal(&value.ty));
        let non_null = typed
            .filter_map(|reading| Some(self.trace(value, &reading).sole_origin()?.term.clone()));
        vec![Facts { links: Vec::new(), non_null: non_null.collect() }]
    }
}

/// What `left <operator> right` says: one case for each pair of the two values' origins.
pub(super) fn related(left: &TracedTime, operator: Comparison, right: &TracedTime) -> Cases {
    // `<` leaves at least a microsecond between two times, unless they may have nanoseconds.
    let tick = Duration::micros((left.ty.grain.is_some() && right.ty.grain.is_some()).into());
    let later = |gap: Duration| vec![PathStep::Add(gap), PathStep::OpenEnd];
    let earlier = |gap: Duration| vec![PathStep::Add(-gap), PathStep::OpenStart];
    let (rightward, leftward) = match operator {
        Comparison::Equal => (Vec::new(), Vec::new()),
        Comparison::NotDistinct
            if left.determining_origin().and(right.determining_origin()).is_some() =>
        {
            (Vec::new(), Vec::new())
        }
        Comparison::Less => (later(tick), earlier(tick)),
        Comparison::LessOrEqual => (later(Duration::ZERO), earlier(Duration::ZERO)),
        Comparison::Greater | Comparison::GreaterOrEqual => {
            return related(right, operator.flipped(), left);
        }
        _ => return nothing_known(),
    };
    let trail =
        Trail::indirect((operator != Comparison::Equal).then_some("a condition on two times"));
    let cases = iproduct!(&left.origins, &right.origins).map(|(left, right)| {
        let links = vec![
            Link::between(left, &rightward, right, trail.clone()),
            Link::between(right, &leftward, left, trail.clone()),
        ];
        let both = [left.term.clone(), right.term.clone()];
        Facts {
            links,
            non_null: both.into_iter().filter(|_| operator != Comparison::NotDistinct).collect(),
        }
    });
    any_of([cases.collect()])
}

/// AND. A condition that would make too many cases is left out, which only says less.
pub(super) fn all_of(conditions: impl IntoIterator<Item = Cases>) -> Cases {
    conditions.into_iter().fold(nothing_known(), |so_far, next| match next.as_slice() {
        [only] => so_far.into_iter().map(|facts| facts.and(only)).collect(),
        _ if so_far.len() * next.len() > MAX_CASES => so_far,
        _ => iproduct!(&so_far, &next).map(|(a, b)| a.clone().and(b)).collect(),
    })
}

/// OR, which says nothing unless each alternative says something.
pub(super) fn any_of(conditions: impl IntoIterator<Item = Cases>) -> Cases {
    let cases: Cases = conditions.into_iter().flatten().take(MAX_CASES + 1).collect();
    let useful =
        (1..=MAX_CASES).contains(&cases.len()) && cases.iter().all(|case| !case.links.is_empty());
    if useful { cases } else { nothing_known() }
}

/// The pairs of values that are equal in each row that passes.
fn equalities(condition: &Expr) -> Vec<(&Expr, &Expr)> {
    let mut pairs = Vec::new();
    for conjunct in conjuncts(condition) {
        let ExprKind::Compare { operator: Comparison::Equal, left, right } = &conjunct.kind else {
            continue;
        };
        match (&left.kind, &right.kind) {
            (ExprKind::Row(lefts), ExprKind::Row(rights)) => pairs.extend(lefts.iter().zip(rights)),
            _ => pairs.push((&**left, &**right)),
        }
    }
    pairs
}

/// True exactly where `operator` is false.
fn opposite(operator: Comparison) -> Comparison {
    match operator {
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
        Comparison::Less => Comparison::GreaterOrEqual,
        Comparison::LessOrEqual => Comparison::Greater,
        Comparison::Greater => Comparison::LessOrEqual,
        Comparison::GreaterOrEqual => Comparison::Less,
        Comparison::Distinct => Comparison::NotDistinct,
        Comparison::NotDistinct => Comparison::Distinct,
    }
}
