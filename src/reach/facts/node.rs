//! Walks a query from its tables upward, giving each column its time and each relation its facts.

use std::ops::Range;
use std::rc::Rc;

use super::condition::{Cases, nothing_known};
use super::link::{Facts, Link};
use super::time::{TimeColumn, TimeEncoding, TracedTime};
use super::{ColumnLineage, ColumnTime, Lineage, is_zoned};
use crate::sql::Type;
use crate::sql::tree::{ColumnId, Expr, ExprKind, Rel, RelKind};

/// A relation, with what is known about its times.
pub struct Node<'q> {
    pub rel: &'q Rel,
    pub inputs: Vec<Node<'q>>,
    /// The subqueries in its expressions, each with the expression that it is.
    pub subqueries: Vec<(&'q Expr, Node<'q>)>,
    pub facts: Rc<Facts>,
    /// What its condition says.
    pub cases: Cases,
    /// Of a scan or a CTE: each of its columns, virtual ones too, and the one that it stands for.
    pub stands_for: Vec<(ColumnId, ColumnId)>,
    /// Of a set operation: each hidden column, and the one that it stands for in each branch.
    pub(super) hidden: Vec<(ColumnId, Vec<ColumnId>)>,
    /// The places, in the order of the walk, of the columns that it and those below it introduce.
    pub(super) column_order: Range<usize>,
}

impl Node<'_> {
    /// Of a set operation: each of its columns, hidden ones too, and that of one branch.
    pub fn branch_columns(&self, branch: usize) -> Vec<(ColumnId, ColumnId)> {
        let inner = self.inputs[branch].rel.columns.iter().copied();
        let hidden = self.hidden.iter().map(|(own, inner)| (*own, inner[branch]));
        self.rel.columns.iter().copied().zip(inner).chain(hidden).collect()
    }

    /// Of a scan: the same term, by its column's position in the table.
    pub fn term_in_table(&self, term: &TimeColumn) -> Option<TimeColumn> {
        let &(_, column) = self.stands_for.iter().find(|(id, _)| *id == term.column)?;
        Some(TimeColumn { column, reading: term.reading.clone() })
    }
}

impl<'q> Lineage<'q> {
    pub(super) fn visit_cte(&mut self, index: usize) {
        if self.ctes[index].is_none() {
            self.ctes[index] = Some(self.visit(&self.query.ctes[index]));
        }
    }

    pub(super) fn visit(&mut self, rel: &'q Rel) -> Node<'q> {
        let first = self.columns_introduced;
        let inputs: Vec<_> = rel.inputs().into_iter().map(|input| self.visit(input)).collect();
        let mut subqueries = Vec::new();
        rel.exprs().into_iter().for_each(|expr| self.visit_subqueries(expr, &mut subqueries));
        let facts = inputs.first().map_or_else(Rc::default, |input| input.facts.clone());
        let mut node = Node {
            rel,
            inputs,
            subqueries,
            facts,
            cases: nothing_known(),
            stands_for: Vec::new(),
            hidden: Vec::new(),
            column_order: 0..0,
        };
        match &rel.kind {
            RelKind::Scan(table) => self.scan(&mut node, *table),
            RelKind::Cte(index) => self.cte_use(&mut node, *index),
            RelKind::Values(rows) => self.values(rel, rows),
            RelKind::Unnest { arguments, .. } => self.unnest(&mut node, arguments),
            RelKind::Filter { condition, .. } => self.filter(&mut node, condition),
            RelKind::Project { exprs, .. } => self.project(&mut node, exprs),
            RelKind::Join { kind, condition, .. } => {
                self.join(&mut node, *kind, condition.as_ref())
            }
            RelKind::Aggregate { keys, calls, .. } => self.aggregate(&mut node, keys, calls),
            RelKind::Window { calls, input } => {
                for (&column, window) in rel.columns[input.columns.len()..].iter().zip(calls) {
                    self.call(column, &window.call);
                }
            }
            RelKind::Set { .. } => self.set(&mut node),
            RelKind::Opaque { .. } => {
                rel.columns.iter().for_each(|&column| self.introduce_untraced(column, &[]));
                node.facts = Rc::default();
            }
            RelKind::Distinct(_)
            | RelKind::Sort { .. }
            | RelKind::Limit(_)
            | RelKind::Sample(_) => {}
        }
        node.column_order = first..self.columns_introduced;
        self.mark_correlated(&node);
        node
    }

    fn visit_subqueries(&mut self, expr: &'q Expr, found: &mut Vec<(&'q Expr, Node<'q>)>) {
        if let ExprKind::Lambda { parameters, .. } = &expr.kind {
            parameters.iter().for_each(|&parameter| self.introduce_untraced(parameter, &[]));
        }
        expr.operands().for_each(|operand| self.visit_subqueries(operand, found));
        if let ExprKind::Subquery { rel, .. } = &expr.kind {
            found.push((expr, self.visit(rel)));
        }
    }

    fn mark_correlated(&mut self, node: &Node) {
        for link in node.cases.iter().flat_map(|case| &case.links) {
            if !self.is_born_in(link.from.column, node) {
                self.columns[link.from.column.0 as usize].correlated = true;
            }
        }
    }

    fn values(&mut self, rel: &Rel, rows: &[Vec<Expr>]) {
        for (position, &column) in rel.columns.iter().enumerate() {
            self.introduce_untraced(column, &[]);
            let range = rows
                .iter()
                .map(|row| row.get(position))
                .collect::<Option<Vec<_>>>()
                .and_then(|values| self.range_of_any(values));
            self.columns[column.0 as usize].range = range;
        }
    }

    fn filter(&mut self, node: &mut Node, condition: &Expr) {
        node.cases = self.cases(condition);
        if let [only] = node.cases.as_slice()
            && *only != Facts::default()
        {
            node.facts = Rc::new(only.clone().and(&node.facts));
        }
    }

    fn project(&mut self, node: &mut Node, exprs: &'q [Expr]) {
        for (&id, expr) in node.rel.columns.iter().zip(exprs) {
            let (time, traces) = self.describe(expr);
            let (stand_ins, own): (Vec<_>, Vec<_>) =
                traces.into_iter().partition(|(_, time)| time.determining_origin().is_some());
            for (reading, time) in own {
                if let Some(origin) = time.sole_origin() {
                    Rc::make_mut(&mut node.facts)
                        .links
                        .extend(Link::defining(&TimeColumn { column: id, reading }, origin));
                }
            }
            let (range, measure) = (self.integer_range(expr), self.measure(expr));
            let is_folder = self.is_folder_value(expr);
            let column = self.introduce(id, time);
            (column.definition, column.stand_ins) = (Some(expr), stand_ins);
            (column.range, column.measure, column.is_folder) = (range, measure, is_folder);
        }
    }

    /// What is known about time in a column that holds `expr`.
    pub fn time_of(&self, expr: &Expr) -> ColumnTime {
        self.describe(expr).0
    }

    /// With the trace of each of its readings.
    fn describe(&self, expr: &Expr) -> (ColumnTime, Vec<(TimeEncoding, TracedTime)>) {
        let traces: Vec<_> = self
            .readings(expr)
            .into_iter()
            .map(|it| {
                let time = self.trace(expr, &it);
                (it, time)
            })
            .collect();
        let time = ColumnTime {
            readings: traces
                .iter()
                .map(|(reading, time)| (reading.clone(), time.ty.clone()))
                .collect(),
            zone: self.zone(expr).filter(|_| is_zoned(&expr.ty)),
            text_clock: self.clock_within(expr),
            folder_part: None,
        };
        (time, traces)
    }

    pub(super) fn is_folder_value(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Column(column) if self.is_folder(column))
    }

    pub(super) fn introduce(&mut self, id: ColumnId, time: ColumnTime) -> &mut ColumnLineage<'q> {
        let column = &mut self.columns[id.0 as usize];
        (column.time, column.order) = (time, Some(self.columns_introduced));
        self.columns_introduced += 1;
        column
    }

    /// A column that is somehow made of `parts`.
    pub(super) fn introduce_untraced(&mut self, id: ColumnId, parts: &[Expr]) {
        let clock = parts.iter().find_map(|part| self.clock_within(part));
        self.introduce(id, ColumnTime::of_type(self.type_of(id), clock));
    }

    /// A column that the query cannot name.
    pub(super) fn virtual_column(&mut self, ty: Type) -> ColumnId {
        self.virtual_types.push(ty);
        self.columns.push(ColumnLineage { is_folder: true, ..ColumnLineage::default() });
        ColumnId(self.columns.len() as u32 - 1)
    }
}
