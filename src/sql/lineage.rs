//! Which columns of its tables each column of a query rests on, and in what way.

use super::tree::{
    Call, ColumnId, Expr, ExprKind, Query, Rel, RelKind, SetOperator, SubqueryUsage, WindowCall,
};
use super::{TableId, Type};
use crate::diagnostic::TextRange;

/// A longer expression is no help at a glance, and many columns may copy one.
const MAX_FORMULA_BYTES: usize = 400;

/// What an input column does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Its values are passed on as they are.
    Copy,
    /// Its values go into an expression.
    Compute,
    Filter,
    Join,
    /// GROUP BY, DISTINCT or PARTITION BY.
    Group,
    Order,
}

impl Role {
    /// Whether the value is made from it. The other roles only choose and arrange rows.
    pub fn gives_value(self) -> bool {
        self <= Role::Compute
    }

    /// Programs rely on these.
    pub fn name(self) -> &'static str {
        match self {
            Role::Copy => "copy",
            Role::Compute => "compute",
            Role::Filter => "filter",
            Role::Join => "join",
            Role::Group => "group",
            Role::Order => "order",
        }
    }

    /// The role of a column that has the role `inner` in something whose own role is this one.
    fn through(self, inner: Role) -> Role {
        if self.gives_value() { self.max(inner) } else { self }
    }
}

/// `T` names a table.
#[derive(Debug, Clone, PartialEq)]
pub struct QueryLineage<T> {
    /// One for each place where the query names a table.
    pub tables: Vec<T>,
    /// One for each of the query's columns.
    pub columns: Vec<OutputLineage>,
    /// What decides which rows the query gives, and so bears on every column.
    pub rows: Vec<ColumnUse>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OutputLineage {
    /// The SQL of the last step that computes it, if there is one such step and it is short.
    pub formula: Option<String>,
    pub uses: Vec<ColumnUse>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColumnUse {
    pub role: Role,
    /// An index of [`QueryLineage::tables`].
    pub table: usize,
    pub column: usize,
}

impl<T> QueryLineage<T> {
    pub fn of(text: &str, query: &Query, table: impl Fn(TableId) -> T) -> Self {
        let (graph, rows) = Graph::of(query);
        let mut search = Search::new(&graph);
        let output = |&column: &ColumnId| OutputLineage {
            formula: (graph.formula(node(column)).and_then(|range| text.get(range)))
                .filter(|sql| sql.len() <= MAX_FORMULA_BYTES)
                .map(str::to_owned),
            uses: search.uses(node(column)),
        };
        QueryLineage {
            tables: query.tables.iter().map(|used| table(used.table)).collect(),
            columns: query.root.columns.iter().map(output).collect(),
            rows: search.uses(rows),
        }
    }
}

/// A column of the query, or the rows of a CTE, or the rows of the whole query, in that order.
type NodeId = usize;

fn node(column: ColumnId) -> NodeId {
    column.0 as usize
}

#[derive(Clone, Default)]
struct Node {
    /// What it rests on, one step back.
    steps: Vec<(Role, NodeId)>,
    formula: Option<TextRange>,
    /// If a scan introduces it: the use of the table, and its position there.
    scanned: Option<(usize, usize)>,
}

struct Graph<'q> {
    query: &'q Query,
    nodes: Vec<Node>,
}

impl<'q> Graph<'q> {
    /// With the node of the query's rows.
    fn of(query: &'q Query) -> (Self, NodeId) {
        let rows = query.column_types.len() + query.ctes.len();
        let mut graph = Graph { query, nodes: vec![Node::default(); rows + 1] };
        for (index, cte) in query.ctes.iter().enumerate() {
            graph.add_relation(cte, graph.rows_of_cte(index));
        }
        graph.add_relation(&query.root, rows);
        (graph, rows)
    }

    fn rows_of_cte(&self, index: usize) -> NodeId {
        self.query.column_types.len() + index
    }

    /// Whatever chooses the rows of `rel` is charged to the node `rows`.
    fn add_relation(&mut self, rel: &Rel, rows: NodeId) {
        rel.inputs().into_iter().for_each(|input| self.add_relation(input, rows));
        let columns = rel.columns.iter().copied().map(node);
        match &rel.kind {
            &RelKind::Scan(table) => {
                for (position, column) in columns.enumerate() {
                    self.nodes[column].scanned = Some((table, position));
                }
            }
            &RelKind::Cte(index) => {
                self.copy(rel, &self.query.ctes[index]);
                self.add_step(rows, Role::Copy, self.rows_of_cte(index));
            }
            RelKind::Values(cells) => {
                for (column, cell) in cells.iter().flat_map(|row| columns.clone().zip(row)) {
                    self.add_value(column, cell);
                }
            }
            RelKind::Unnest { arguments, ordinality } => {
                self.add_unnest(rel, arguments, *ordinality);
                self.add_exprs(rows, Role::Join, arguments);
            }
            RelKind::Filter { condition, .. } => self.add_exprs(rows, Role::Filter, [condition]),
            RelKind::Join { condition, .. } => self.add_exprs(rows, Role::Join, condition),
            RelKind::Project { exprs, .. } => {
                columns.zip(exprs).for_each(|(column, expr)| self.define(column, expr));
            }
            RelKind::Aggregate { keys, calls, .. } => {
                for (column, key) in columns.clone().zip(keys) {
                    self.define(column, &key.expr);
                    self.add_step(rows, Role::Group, column);
                }
                let results = columns.skip(keys.len());
                results.zip(calls).for_each(|(column, call)| self.add_call(column, call));
            }
            RelKind::Window { input, calls } => {
                let results = columns.skip(input.columns.len());
                results.zip(calls).for_each(|(column, call)| self.add_window(column, call));
            }
            RelKind::Distinct(_) => self.add_columns(rows, Role::Group, rel),
            RelKind::Set { operator, inputs } => {
                let givers = if *operator == SetOperator::Except { 1 } else { inputs.len() };
                inputs.iter().take(givers).for_each(|branch| self.copy(rel, branch));
                if *operator != SetOperator::Union {
                    inputs.iter().for_each(|branch| self.add_columns(rows, Role::Filter, branch));
                }
            }
            RelKind::Sort { keys, .. } => {
                self.add_exprs(rows, Role::Order, keys.iter().map(|key| &key.expr));
            }
            RelKind::Limit(_) | RelKind::Sample(_) => {}
            RelKind::Opaque { inputs, exprs } => self.add_opaque(rel, inputs, exprs),
        }
    }

    /// An array of rows gives a column for each field, unless the query names just one for it.
    fn add_unnest(&mut self, rel: &Rel, arguments: &[Expr], ordinality: bool) {
        let width = |argument: &Expr, spreads: bool| match &argument.ty {
            Type::Map(..) => 2,
            Type::Array(element) => match &**element {
                Type::Row(fields) if spreads => fields.len(),
                _ => 1,
            },
            _ => 1,
        };
        let unspread: usize = arguments.iter().map(|it| width(it, false)).sum();
        let spreads = rel.columns.len() != unspread + usize::from(ordinality);
        let mut columns = rel.columns.iter().copied().map(node);
        for argument in arguments {
            for column in columns.by_ref().take(width(argument, spreads)) {
                self.add_exprs(column, Role::Compute, [argument]);
                self.nodes[column].formula = Some(rel.range.clone());
            }
        }
        columns.for_each(|ordinality| self.add_exprs(ordinality, Role::Compute, arguments));
    }

    fn add_opaque(&mut self, rel: &Rel, inputs: &[Rel], exprs: &[Expr]) {
        if let [Rel { kind: RelKind::Cte(anchor), .. }, step] = inputs {
            // A recursive step reads the anchor in the tree, but in truth its own rows too.
            let anchor = &self.query.ctes[*anchor];
            self.copy(anchor, step);
            return self.copy(rel, anchor);
        }
        for column in rel.columns.iter().copied().map(node) {
            inputs.iter().for_each(|input| self.add_columns(column, Role::Compute, input));
            self.add_exprs(column, Role::Compute, exprs);
        }
    }

    fn add_call(&mut self, to: NodeId, call: &Call) {
        self.nodes[to].formula = Some(call.range.clone());
        self.add_exprs(to, Role::Compute, &call.arguments);
        self.add_exprs(to, Role::Filter, call.filter.as_deref());
        self.add_exprs(to, Role::Order, call.order_by.iter().map(|key| &key.expr));
    }

    fn add_window(&mut self, to: NodeId, window: &WindowCall) {
        self.add_call(to, &window.call);
        self.add_exprs(to, Role::Group, &window.partition_by);
        // The rest are the keys of ORDER BY and the frame's offsets.
        let added = window.call.exprs().count() + window.partition_by.len();
        self.add_exprs(to, Role::Order, window.exprs().skip(added));
    }

    fn define(&mut self, to: NodeId, expr: &Expr) {
        if !matches!(expr.kind, ExprKind::Column(_)) {
            self.nodes[to].formula = Some(expr.range.clone());
        }
        self.add_value(to, expr);
    }

    fn add_value(&mut self, to: NodeId, expr: &Expr) {
        let role = if let ExprKind::Column(_) = expr.kind { Role::Copy } else { Role::Compute };
        self.add_exprs(to, role, [expr]);
    }

    /// A lambda's parameters rest on nothing: what they range over is another operand of its call.
    fn add_exprs<'e>(&mut self, to: NodeId, role: Role, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            match &expr.kind {
                &ExprKind::Column(column) => self.add_step(to, role, node(column)),
                ExprKind::Subquery { usage, rel } => {
                    self.add_relation(rel, to);
                    if !matches!(usage, SubqueryUsage::Exists) {
                        self.add_columns(to, role, rel);
                    }
                }
                _ => {}
            }
            self.add_exprs(to, role, expr.operands());
        }
    }

    fn add_columns(&mut self, to: NodeId, role: Role, rel: &Rel) {
        rel.columns.iter().for_each(|&column| self.add_step(to, role, node(column)));
    }

    fn copy(&mut self, to: &Rel, from: &Rel) {
        for (&to, &from) in to.columns.iter().zip(&from.columns) {
            self.add_step(node(to), Role::Copy, node(from));
        }
    }

    fn add_step(&mut self, to: NodeId, role: Role, from: NodeId) {
        self.nodes[to].steps.push((role, from));
    }

    fn formula(&self, column: NodeId) -> Option<TextRange> {
        let original = |node: &&Node| match node.steps[..] {
            [(Role::Copy, from)] => Some(&self.nodes[from]),
            _ => None,
        };
        let copies = std::iter::successors(Some(&self.nodes[column]), original);
        let computed = copies.take(self.nodes.len()).find(|node| node.formula.is_some())?;
        // The first round of a recursive column has a formula, and the others are copied into it.
        computed
            .formula
            .clone()
            .filter(|_| computed.steps.iter().all(|(role, _)| *role != Role::Copy))
    }
}

/// Finds the scanned columns behind a node, visiting only what lies between.
struct Search<'g> {
    nodes: &'g [Node],
    /// For each node and role, the number of the last search that came to it so.
    seen: Vec<[u32; Role::Order as usize + 1]>,
    number: u32,
}

impl<'g> Search<'g> {
    fn new(graph: &'g Graph) -> Self {
        Search { nodes: &graph.nodes, seen: vec![Default::default(); graph.nodes.len()], number: 0 }
    }

    fn uses(&mut self, start: NodeId) -> Vec<ColumnUse> {
        self.number += 1;
        let (mut pending, mut found) = (vec![(Role::Copy, start)], Vec::new());
        while let Some((role, at)) = pending.pop() {
            if std::mem::replace(&mut self.seen[at][role as usize], self.number) != self.number {
                let Node { steps, scanned, .. } = &self.nodes[at];
                found.extend(scanned.map(|(table, column)| ColumnUse { role, table, column }));
                pending.extend(steps.iter().map(|&(inner, from)| (role.through(inner), from)));
            }
        }
        found
    }
}
