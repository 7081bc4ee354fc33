//! What is known about the times in a query, gathered from its tables upward.
//!
//! - A [`TracedTime`] says which column a value comes from, and how it was shifted, truncated or
//!   moved to another clock on the way. `temporal`, `shift`, `epoch`, `text` and `computed` hold the
//!   rules, and [`Lineage::trace`] chooses among them.
//! - [`Facts`] relate the times within one row of a relation: "`b.ts` lies up to two days after
//!   `a.ts`". They come from conditions (`condition`, `difference`, `calendar`, `unnest`) and from
//!   what sources promise, and `node`, `join` and `boundary` carry them up the tree.
//!
//! An expression with no rule has no origin, and so bounds nothing: a missing rule can make pipec
//! read more or refuse a view, but never lose a row.

mod assembly;
mod bound;
mod boundary;
mod calendar;
mod computed;
mod condition;
mod difference;
mod epoch;
mod integer;
mod join;
mod link;
mod measure;
mod node;
mod path;
mod provenance;
mod shift;
mod summary;
mod temporal;
mod text;
mod time;
mod unnest;

pub use bound::TimeBound;
pub use boundary::picked_value;
pub use calendar::StoredPart;
pub use computed::ComputedColumn;
pub use epoch::duration as epoch_duration;
pub use link::{Facts, Link, Trail};
pub use node::Node;
pub use path::{Ends, joined};
pub use provenance::Provenance;
pub use summary::OutputTime;
pub use text::{contradicts, iso_8601, iso_date, joda};
pub use time::{
    LARGEST_OFFSET, Lifetime, TextFormat, TimeColumn, TimeEncoding, TimeOrigin, TimeType,
    TracedTime, grain_of_type,
};

use std::cell::Cell;
use std::rc::Rc;

use crate::diagnostic::TextRange;
use crate::sql::tree::{ColumnId, Expr, ExprKind, Literal};
use crate::sql::{Query, Type};
use crate::time::{Clock, Grain, TimeFormat};
use computed::ComputedUse;
use measure::Quantity;

/// How many expressions may be traced in one query, and how many more for each of its columns.
const FUEL: usize = 500_000;
const FUEL_FOR_A_COLUMN: usize = 100;

/// What is known about time in one column.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnTime {
    /// Each way in which it is known to hold a time. A zoned timestamp has two: its instant, which
    /// comes first because comparisons use it, and its wall-clock time.
    pub readings: Vec<(TimeEncoding, TimeType)>,
    /// The zone that its values carry, if they carry one and it is always the same.
    pub zone: Option<Clock>,
    /// The clock of any time that is parsed out of it.
    pub text_clock: Option<Clock>,
    /// Of a source's partition column: the position of its folder's time, and how it spells that.
    pub folder_part: Option<(ColumnId, TimeFormat)>,
}

impl ColumnTime {
    /// A column of which only the type is known. A zoned one may carry any zone.
    pub fn of_type(ty: &Type, clock: Option<Clock>) -> Self {
        let time_type = |reading: &TimeEncoding| {
            let clock =
                if *reading == TimeEncoding::Instant { Some(Clock::utc()) } else { clock.clone() };
            TimeType::new(clock, grain_of_type(ty))
        };
        let readings = readings_of_type(ty).iter().map(|it| (it.clone(), time_type(it))).collect();
        Self { readings, text_clock: clock, ..Self::default() }
    }

    /// A table's own column. Iceberg gives its zoned timestamps in UTC.
    pub fn of_stored(ty: &Type, clock: Clock) -> Self {
        match is_zoned(ty) {
            true => Self { zone: Some(Clock::utc()), ..Self::of_type(ty, Some(Clock::utc())) },
            false => Self::of_type(ty, Some(clock)),
        }
    }

    pub fn time_type(&self, reading: &TimeEncoding) -> Option<&TimeType> {
        self.readings.iter().find(|(own, _)| own == reading).map(|(_, ty)| ty)
    }

    pub fn first_reading(&self) -> Option<&TimeEncoding> {
        self.readings.first().map(|(reading, _)| reading).filter(|it| !it.is_first_seen())
    }
}

/// What is known about time in a table. A [`ColumnId`] here is a position in `columns`, which
/// continue past the table's own with virtual ones: its folder's time, its period, or a time that
/// it stores in parts.
#[derive(Debug, Clone, Default)]
pub struct TableTime {
    pub columns: Vec<ColumnTime>,
    pub facts: Facts,
    /// A source's computed columns, if a query that repeats one is to be recognised.
    pub computed: Vec<ComputedColumn>,
    /// A view's columns that show parts of a time.
    pub parts: Vec<StoredPart>,
}

impl TableTime {
    pub const UNKNOWN: &TableTime = &TableTime {
        columns: Vec::new(),
        facts: Facts { links: Vec::new(), non_null: Vec::new() },
        computed: Vec::new(),
        parts: Vec::new(),
    };
}

/// Where each time in one query comes from.
pub struct Lineage<'q> {
    query: &'q Query,
    /// Indexed by [`ColumnId`], and continued with virtual columns.
    columns: Vec<ColumnLineage<'q>>,
    /// One for each of the query's table uses.
    tables: Vec<&'q TableTime>,
    ctes: Vec<Option<Node<'q>>>,
    /// The types of the virtual columns, which follow the query's own.
    virtual_types: Vec<Type>,
    computed_uses: Vec<ComputedUse<'q>>,
    columns_introduced: usize,
    fuel: Cell<usize>,
}

#[derive(Debug, Clone, Default)]
struct ColumnLineage<'q> {
    time: ColumnTime,
    /// The expression that a select list gives it.
    definition: Option<&'q Expr>,
    /// Where one earlier column decides its time, it is traced straight to that column. Facts are
    /// then only ever stated of the earlier one.
    stand_ins: Vec<(TimeEncoding, TracedTime)>,
    /// The least and greatest value of an integer.
    range: Option<(i64, i64)>,
    measure: Option<Rc<Quantity>>,
    /// Whether it is virtual, or holds a source's date partition unchanged.
    is_folder: bool,
    /// Whether a set operation has turned its values into `real`, which keeps only seven digits.
    is_rounded: bool,
    /// Its place in the order of the walk, in which the columns below one node are consecutive.
    order: Option<usize>,
    /// Whether a condition in a subquery or a lateral join mentions it.
    correlated: bool,
}

impl<'q> Lineage<'q> {
    /// Also gives the tree of the query's root.
    pub fn new(query: &'q Query, tables: Vec<&'q TableTime>) -> (Self, Node<'q>) {
        let mut lineage = Lineage {
            query,
            columns: vec![ColumnLineage::default(); query.column_types.len()],
            tables,
            ctes: query.ctes.iter().map(|_| None).collect(),
            virtual_types: Vec::new(),
            computed_uses: Vec::new(),
            columns_introduced: 0,
            fuel: Cell::new(FUEL + FUEL_FOR_A_COLUMN * query.column_types.len()),
        };
        // In order, so that a long chain of CTEs needs no deep recursion.
        (0..query.ctes.len()).for_each(|cte| lineage.visit_cte(cte));
        let root = lineage.visit(&query.root);
        (lineage, root)
    }

    pub fn query(&self) -> &'q Query {
        self.query
    }

    pub fn cte(&self, index: usize) -> Option<&Node<'q>> {
        self.ctes[index].as_ref()
    }

    pub fn column_time(&self, column: ColumnId) -> &ColumnTime {
        &self.column(column).time
    }

    /// Whether `node`, or an operator below it, introduces the column.
    pub fn is_born_in(&self, column: ColumnId, node: &Node) -> bool {
        self.column(column).order.is_some_and(|order| node.column_order.contains(&order))
    }

    /// Whether a subquery or a lateral join relates its own rows to this column.
    pub fn is_correlated(&self, column: ColumnId) -> bool {
        self.column(column).correlated
    }

    /// Whether the column is a source's date partition, or one that the query cannot name: the time
    /// of a folder, a stored period, or a hidden column.
    pub fn is_folder(&self, column: ColumnId) -> bool {
        self.column(column).is_folder
    }

    /// The time that `expr` holds, if it is taken to be encoded as `reading` says.
    pub fn trace(&self, expr: &Expr, reading: &TimeEncoding) -> TracedTime {
        if let ExprKind::Column(column) = expr.kind {
            return self.trace_column(column, reading);
        }
        if !self.spend() {
            return TracedTime::untraced(&expr.ty);
        }
        if let Some(column) = self.repeated_column(expr) {
            return self.trace_column(column, reading);
        }
        // Seven digits cannot hold a count of seconds.
        if expr.ty == Type::Real {
            return TracedTime::untraced(&expr.ty);
        }
        if let Some(branches) = choices(expr) {
            return TracedTime::one_of(branches.iter().map(|it| self.trace(it, reading)).collect());
        }
        match reading_for(&expr.ty, reading) {
            TimeEncoding::Text(spelling) => self.parse(expr, spelling),
            TimeEncoding::FirstSeen(_) => TracedTime::untraced(&expr.ty),
            TimeEncoding::Epoch { nanos } => self.epoch(expr, *nanos),
            TimeEncoding::Instant if is_text(&expr.ty) => self.iso_instant(expr),
            aspect => self.temporal(expr, aspect),
        }
    }

    /// The clock of the times that `expr` is or holds, and so of whatever is made from them in a
    /// way that cannot be traced.
    fn clock_within(&self, expr: &Expr) -> Option<Clock> {
        match &expr.kind {
            _ if is_temporal(&expr.ty) => self.trace(expr, &TimeEncoding::WallClock).ty.clock,
            ExprKind::Column(column) => self.column_time(*column).text_clock.clone(),
            _ => self.clock_of_operands(expr),
        }
    }

    fn clock_of_operands(&self, expr: &Expr) -> Option<Clock> {
        if let ExprKind::Subquery { rel, .. } = &expr.kind {
            return self.clock_within(&self.column_expr(*rel.columns.first()?, expr.range.clone()));
        }
        let mut operands: Vec<_> = expr.operands().collect();
        operands.sort_by_key(|operand| !is_temporal(&operand.ty));
        operands.into_iter().find_map(|operand| self.clock_within(operand))
    }

    /// False once tracing has gone on for too long. Some rules look at an operand twice, which
    /// doubles the work at each level of a contrived expression.
    fn spend(&self) -> bool {
        self.fuel.replace(self.fuel.get().saturating_sub(1)) > 0
    }

    /// The same for a column. One that nothing is known about is its own origin.
    pub fn trace_column(&self, id: ColumnId, reading: &TimeEncoding) -> TracedTime {
        let (column, ty) = (self.column(id), self.type_of(id));
        let reading = reading_for(ty, reading);
        if column.is_rounded {
            return TracedTime::untraced(ty);
        }
        if let Some((_, time)) = column.stand_ins.iter().find(|(own, _)| own == reading) {
            return time.clone();
        }
        if let Some(known) = column.time.time_type(reading) {
            return TracedTime::of_term(
                TimeColumn { column: id, reading: reading.clone() },
                known.clone(),
            );
        }
        if let (TimeEncoding::Text(wanted), Some(TimeEncoding::Text(own))) =
            (reading, column.time.first_reading())
        {
            return text::reread(
                self.trace_column(id, &TimeEncoding::Text(own.clone())),
                own,
                wanted,
            );
        }
        if let Some(ExprKind::Column(renamed)) = column.definition.map(|expr| &expr.kind) {
            return self.trace_column(*renamed, reading);
        }
        let time_type = presumed_type(ty, reading, column.time.text_clock.as_ref());
        TracedTime::of_term(TimeColumn { column: id, reading: reading.clone() }, time_type)
    }

    /// The ways in which `expr` is known to hold a time.
    pub fn readings(&self, expr: &Expr) -> Vec<TimeEncoding> {
        if let ExprKind::Column(column) = expr.kind {
            return self.column_time(column).readings.iter().map(|(it, _)| it.clone()).collect();
        }
        match readings_of_type(&expr.ty) {
            [] => {
                let spelled = self.spelled(expr).map(|(spelling, _)| TimeEncoding::Text(spelling));
                let counted = || self.epoch_unit(expr).map(|nanos| TimeEncoding::Epoch { nanos });
                spelled.or_else(counted).into_iter().collect()
            }
            readings => readings.to_vec(),
        }
    }

    /// `expr` as a time that sorts as its values do.
    pub fn sorted_time(&self, expr: &Expr) -> Option<(TimeEncoding, TracedTime)> {
        let reading = self.readings(expr).into_iter().next().filter(|it| sorts(it, &expr.ty))?;
        let time = self.trace(expr, &reading);
        Some((reading, time))
    }

    /// A mention of a column, as if written at `range`.
    pub fn column_expr(&self, column: ColumnId, range: TextRange) -> Expr {
        Expr { kind: ExprKind::Column(column), ty: self.type_of(column).clone(), range }
    }

    fn column(&self, id: ColumnId) -> &ColumnLineage<'q> {
        &self.columns[id.0 as usize]
    }

    fn column_mut(&mut self, id: ColumnId) -> &mut ColumnLineage<'q> {
        &mut self.columns[id.0 as usize]
    }

    fn type_of(&self, id: ColumnId) -> &Type {
        let (index, own) = (id.0 as usize, &self.query.column_types);
        own.get(index).unwrap_or_else(|| &self.virtual_types[index - own.len()])
    }
}

fn readings_of_type(ty: &Type) -> &'static [TimeEncoding] {
    match ty {
        Type::Timestamp { zoned: true, .. } => &[TimeEncoding::Instant, TimeEncoding::WallClock],
        Type::Timestamp { .. } | Type::Date => &[TimeEncoding::WallClock],
        _ => &[],
    }
}

/// Athena's session is UTC, so the instant of a value without a zone is its wall-clock time.
fn reading_for<'a>(ty: &Type, reading: &'a TimeEncoding) -> &'a TimeEncoding {
    match (reading, ty) {
        (TimeEncoding::Instant, Type::Date | Type::Timestamp { zoned: false, .. }) => {
            &TimeEncoding::WallClock
        }
        _ => reading,
    }
}

/// The clock and grain of a column that a query reads as a time, though nothing declared it one.
pub fn presumed_type(ty: &Type, reading: &TimeEncoding, text_clock: Option<&Clock>) -> TimeType {
    match reading {
        TimeEncoding::Epoch { nanos } if ty.is_integral() => {
            TimeType::new(Some(Clock::utc()), epoch::grain(*nanos))
        }
        TimeEncoding::Epoch { .. } | TimeEncoding::Instant | TimeEncoding::FirstSeen(_) => {
            TimeType::new(Some(Clock::utc()), None)
        }
        TimeEncoding::Text(spelling) => TimeType::new(text_clock.cloned(), text::grain(spelling)),
        TimeEncoding::WallClock => TimeType::new(text_clock.cloned(), grain_of_type(ty)),
    }
}

/// Whether values of the type are in the order of their times.
fn sorts(reading: &TimeEncoding, ty: &Type) -> bool {
    match reading {
        TimeEncoding::Text(spelling) => !spelling.loose && spelling.format.sorts(),
        TimeEncoding::FirstSeen(_) => false,
        TimeEncoding::WallClock | TimeEncoding::Instant | TimeEncoding::Epoch { .. } => {
            !is_text(ty)
        }
    }
}

/// The operands of an expression whose value is one of them, or NULL.
pub fn choices(expr: &Expr) -> Option<Vec<&Expr>> {
    let branches = match (&expr.kind, as_call(expr)) {
        (ExprKind::Case { results, .. }, _) => results.as_slice(),
        (_, Some(("coalesce" | "greatest" | "least" | "try", arguments))) => arguments,
        (_, Some(("nullif", [value, _]))) => std::slice::from_ref(value),
        _ => return None,
    };
    Some(branches.iter().filter(|branch| !is_null(branch)).collect())
}

fn is_null(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Cast { value, .. } => is_null(value),
        kind => *kind == ExprKind::Literal(Literal::Null),
    }
}

pub fn as_call(expr: &Expr) -> Option<(&'static str, &[Expr])> {
    match &expr.kind {
        ExprKind::Call { function, arguments } => Some((function, arguments)),
        _ => None,
    }
}

pub fn as_text(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Literal(Literal::Text(text)) => Some(text),
        _ => None,
    }
}

fn as_grain(unit: &Expr) -> Option<Grain> {
    Grain::of_unit(&as_text(unit)?.to_lowercase())
}

pub fn is_text(ty: &Type) -> bool {
    matches!(ty, Type::Varchar(_) | Type::Char(_))
}

pub fn is_zoned(ty: &Type) -> bool {
    matches!(ty, Type::Timestamp { zoned: true, .. })
}

pub fn is_temporal(ty: &Type) -> bool {
    matches!(ty, Type::Date | Type::Timestamp { .. })
}
