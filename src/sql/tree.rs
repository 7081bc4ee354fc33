//! The typed relational tree: a query with every name resolved and every expression typed.
//!
//! The tree is for reasoning, never for printing. Statements are made from the author's own text,
//! which is why nodes carry ranges into it. Implicit coercions are not shown.

use std::slice::from_ref;

use super::{TableId, Type, ValueFormat};
use crate::diagnostic::TextRange;

#[derive(Debug, Clone, PartialEq)]
pub struct Query {
    pub root: Rel,
    /// One for each of the root's columns, in order.
    pub outputs: Vec<Output>,
    /// Indexed by [`ColumnId`].
    pub column_types: Vec<Type>,
    /// Every CTE at any depth, used or not. Indexed by [`RelKind::Cte`].
    pub ctes: Vec<Rel>,
    /// Each place where the text names a table of the catalog. Indexed by [`RelKind::Scan`].
    pub tables: Vec<TableUse>,
    /// What else must change for the text to keep its meaning once each table is an aliased
    /// subquery: `raw.orders.id` loses its database, and a `*` beside `"$path"` is spelled out.
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    /// In lower case. Absent for an expression without an alias.
    pub name: Option<String>,
    pub ty: Type,
    /// The select item that gives it.
    pub range: TextRange,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TableUse {
    pub table: TableId,
    /// The whole dotted name, without its alias.
    pub range: TextRange,
    /// The last part of the name as written, if the author gave no alias.
    pub implicit_alias: Option<String>,
    /// For each of the table's columns, whether the query mentions it, by name or through a `*`.
    pub used: Vec<bool>,
    /// Those of its columns that have a format, by index.
    pub formats: Vec<(usize, ValueFormat)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    pub range: TextRange,
    pub replacement: String,
}

/// A column of some relation. Exactly one node of a query introduces it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(pub u32);

#[derive(Debug, Clone, PartialEq)]
pub struct Rel {
    pub kind: RelKind,
    /// Its columns, in order.
    pub columns: Vec<ColumnId>,
    /// The clause that makes it: the join, the GROUP BY, the LIMIT.
    pub range: TextRange,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RelKind {
    /// Introduces one column for each of the table's, hidden ones too.
    Scan(usize),
    /// Introduces one column for each of the CTE's.
    Cte(usize),
    /// Introduces its columns. A SELECT with no FROM reads one row of no columns.
    Values(Vec<Vec<Expr>>),
    /// Introduces the columns of each argument in turn, and then the ordinality. It is the right
    /// side of a join, or stands alone.
    Unnest { arguments: Vec<Expr>, ordinality: bool },
    /// WHERE or HAVING. Has its input's columns.
    Filter { input: Box<Rel>, condition: Expr },
    /// Introduces one column for each expression.
    Project { input: Box<Rel>, exprs: Vec<Expr> },
    /// Has the left's columns and then the right's. The right side may mention the left's (LATERAL,
    /// UNNEST). USING is a condition, under a projection that gives the shared columns.
    Join { kind: JoinKind, left: Box<Rel>, right: Box<Rel>, condition: Option<Expr> },
    /// Introduces one column for each key, and then one for each call.
    Aggregate { input: Box<Rel>, keys: Vec<GroupKey>, calls: Vec<Call> },
    /// Has its input's columns, and introduces one for each call.
    Window { input: Box<Rel>, calls: Vec<WindowCall> },
    /// Has its input's columns.
    Distinct(Box<Rel>),
    /// Introduces its columns. A chain of one operator is one node.
    Set { operator: SetOperator, inputs: Vec<Rel> },
    /// ORDER BY. Has its input's columns; a projection above drops those added for sorting.
    Sort { input: Box<Rel>, keys: Vec<SortKey> },
    /// LIMIT, OFFSET or FETCH. Has its input's columns.
    Limit(Box<Rel>),
    /// TABLESAMPLE. Has its input's columns.
    Sample(Box<Rel>),
    /// Introduces columns that depend on all rows of its inputs, in a way that the tree does not
    /// describe: a recursive CTE, MATCH_RECOGNIZE.
    Opaque { inputs: Vec<Rel>, exprs: Vec<Expr> },
}

/// A cross join is an inner join with no condition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Debug, Clone, PartialEq)]
pub struct GroupKey {
    pub expr: Expr,
    /// False if ROLLUP, CUBE or GROUPING SETS also total across it.
    pub in_every_set: bool,
}

/// A call of an aggregate or window function. `grouping(…)` is one, with no arguments.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The name in the table of functions.
    pub function: &'static str,
    pub arguments: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Box<Expr>>,
    pub order_by: Vec<SortKey>,
    pub range: TextRange,
}

#[derive(Debug, Clone, PartialEq)]
pub struct WindowCall {
    pub call: Call,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    /// SQL's default when the author wrote none: RANGE from the start through the current row.
    pub frame: Frame,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameUnit {
    Rows,
    Range,
    Groups,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FrameBound {
    /// Preceding at the start of a frame, and following at its end.
    Unbounded,
    Preceding(Box<Expr>),
    CurrentRow,
    Following(Box<Expr>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub range: TextRange,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    /// A column of the node's input, or of an enclosing query.
    Column(ColumnId),
    Literal(Literal),
    /// To the expression's type. `or_null` is TRY_CAST.
    Cast {
        value: Box<Expr>,
        or_null: bool,
    },
    /// A scalar function, by its name in the table of functions. Special forms are calls too:
    /// `coalesce`, `nullif`, `try`, `concat` for `||`, `at_timezone`, `substring`, `year` and its
    /// kin for EXTRACT, `current_date` and its kin.
    Call {
        function: &'static str,
        arguments: Vec<Expr>,
    },
    Arithmetic {
        operator: Arithmetic,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Negate(Box<Expr>),
    /// BETWEEN is the `And` of two of these.
    Compare {
        operator: Comparison,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    InList {
        value: Box<Expr>,
        list: Vec<Expr>,
    },
    /// CASE and IF. `conditions` are whatever chooses among `results`, which include the ELSE.
    Case {
        conditions: Vec<Expr>,
        results: Vec<Expr>,
    },
    Row(Vec<Expr>),
    /// A row's field, by position.
    Field {
        row: Box<Expr>,
        index: usize,
    },
    /// Introduces its parameters.
    Lambda {
        parameters: Vec<ColumnId>,
        body: Box<Expr>,
    },
    Subquery {
        usage: SubqueryUsage,
        rel: Box<Rel>,
    },
    /// Any other pure function of its operands: LIKE, a subscript, an array. The name tells one
    /// kind from another.
    Other {
        name: &'static str,
        operands: Vec<Expr>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    Integer(i64),
    /// A double or a decimal.
    Fraction(f64),
    /// A string, or what is between the quotes of a typed literal such as `DATE '2024-01-01'`.
    Text(String),
    Interval {
        months: i32,
        micros: i64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Distinct,
    NotDistinct,
}

impl Comparison {
    /// The same comparison with its operands exchanged.
    pub fn flipped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum SubqueryUsage {
    Scalar,
    Exists,
    /// `value IN (…)`. NOT IN is its `Not`.
    In(Box<Expr>),
    /// `value < ALL (…)` and its kin.
    Quantified(Box<Expr>),
}

impl Expr {
    /// The expressions directly inside this one, short of a subquery's relation.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let (first, rest): (&[Expr], &[Expr]) = match &self.kind {
            ExprKind::Column(_) | ExprKind::Literal(_) => (&[], &[]),
            ExprKind::Cast { value: one, .. }
            | ExprKind::Negate(one)
            | ExprKind::Not(one)
            | ExprKind::IsNull(one)
            | ExprKind::Field { row: one, .. }
            | ExprKind::Lambda { body: one, .. } => (from_ref(one), &[]),
            ExprKind::Arithmetic { left, right, .. } | ExprKind::Compare { left, right, .. } => {
                (from_ref(left), from_ref(right))
            }
            ExprKind::Call { arguments: all, .. }
            | ExprKind::And(all)
            | ExprKind::Or(all)
            | ExprKind::Row(all)
            | ExprKind::Other { operands: all, .. } => (all, &[]),
            ExprKind::InList { value, list } => (from_ref(value), list),
            ExprKind::Case { conditions, results } => (conditions, results),
            ExprKind::Subquery { usage, .. } => match usage {
                SubqueryUsage::Scalar | SubqueryUsage::Exists => (&[], &[]),
                SubqueryUsage::In(value) | SubqueryUsage::Quantified(value) => {
                    (from_ref(value), &[])
                }
            },
        };
        first.iter().chain(rest)
    }

    pub fn first_subquery(&self) -> Option<&Expr> {
        match self.kind {
            ExprKind::Subquery { .. } => Some(self),
            _ => self.operands().find_map(Self::first_subquery),
        }
    }

    pub fn has_subquery(&self) -> bool {
        self.first_subquery().is_some()
    }
}

impl Call {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let order = self.order_by.iter().map(|key| &key.expr);
        self.arguments.iter().chain(self.filter.as_deref()).chain(order)
    }
}

impl WindowCall {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let order = self.order_by.iter().map(|key| &key.expr);
        let offsets =
            [&self.frame.start, &self.frame.end].into_iter().filter_map(|bound| match bound {
                FrameBound::Preceding(offset) | FrameBound::Following(offset) => Some(&**offset),
                FrameBound::Unbounded | FrameBound::CurrentRow => None,
            });
        self.call.exprs().chain(&self.partition_by).chain(order).chain(offsets)
    }
}

impl Rel {
    /// The relations that this node reads, short of CTEs and of subqueries in its expressions.
    pub fn inputs(&self) -> Vec<&Rel> {
        match &self.kind {
            RelKind::Scan(_) | RelKind::Cte(_) | RelKind::Values(_) | RelKind::Unnest { .. } => {
                Vec::new()
            }
            RelKind::Filter { input, .. }
            | RelKind::Project { input, .. }
            | RelKind::Aggregate { input, .. }
            | RelKind::Window { input, .. }
            | RelKind::Sort { input, .. }
            | RelKind::Distinct(input)
            | RelKind::Limit(input)
            | RelKind::Sample(input) => vec![input],
            RelKind::Join { left, right, .. } => vec![left, right],
            RelKind::Set { inputs, .. } | RelKind::Opaque { inputs, .. } => inputs.iter().collect(),
        }
    }

    /// The expressions that this node itself evaluates.
    pub fn exprs(&self) -> Vec<&Expr> {
        match &self.kind {
            RelKind::Scan(_)
            | RelKind::Cte(_)
            | RelKind::Distinct(_)
            | RelKind::Set { .. }
            | RelKind::Limit(_)
            | RelKind::Sample(_) => Vec::new(),
            RelKind::Values(rows) => rows.iter().flatten().collect(),
            RelKind::Unnest { arguments: exprs, .. }
            | RelKind::Project { exprs, .. }
            | RelKind::Opaque { exprs, .. } => exprs.iter().collect(),
            RelKind::Filter { condition, .. } => vec![condition],
            RelKind::Join { condition, .. } => condition.iter().collect(),
            RelKind::Aggregate { keys, calls, .. } => {
                keys.iter().map(|key| &key.expr).chain(calls.iter().flat_map(Call::exprs)).collect()
            }
            RelKind::Window { calls, .. } => calls.iter().flat_map(WindowCall::exprs).collect(),
            RelKind::Sort { keys, .. } => keys.iter().map(|key| &key.expr).collect(),
        }
    }
}
