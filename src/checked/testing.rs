//! Checked audits and unit tests.

use std::collections::BTreeMap;

use super::{AuditInput, Dependence, Hole, Input, Template, View, ViewId};
use crate::diagnostic::MappedText;
use crate::model::Name;

/// Of a stored view, unless its holes are plain [`Input`]s.
#[derive(Debug, Clone)]
pub struct Audit<I = AuditInput> {
    pub name: Name,
    /// The key that it stands for. Absent if its author wrote the query.
    pub rule: Option<&'static str>,
    pub is_warning: bool,
    /// Gives the rows at fault.
    pub query: Template<I>,
    /// The names of that query's columns.
    pub columns: Vec<String>,
    /// Whether those include all that tell a row's period.
    pub has_period: bool,
}

impl<I> Audit<I> {
    /// Tells apart the rules of one block: `keys (unique)`.
    pub fn title(&self) -> String {
        let name = &self.name.value;
        self.rule.map_or(name.clone(), |rule| format!("{name} ({rule})"))
    }
}

impl Audit {
    /// Whether a batch can pass it alone, and fail it beside the others.
    pub fn spans_batches(&self) -> bool {
        self.query.inputs().any(|it| it == AuditInput::Published)
    }
}

/// What `pipec test` runs.
#[derive(Debug, Clone)]
pub struct Test {
    pub subject: Input,
    pub kind: TestKind,
}

#[derive(Debug, Clone)]
pub enum TestKind {
    Unit(UnitTest),
    /// Of a source or a plain view. Plain views are inlined in its query.
    Audit(Audit<Input>),
}

impl Test {
    pub fn name(&self) -> &Name {
        match &self.kind {
            TestKind::Unit(test) => &test.name,
            TestKind::Audit(audit) => &audit.name,
        }
    }

    pub fn title(&self) -> String {
        match &self.kind {
            TestKind::Unit(test) => test.name.value.clone(),
            TestKind::Audit(audit) => audit.title(),
        }
    }

    /// The key of its block.
    pub fn word(&self) -> &'static str {
        match self.kind {
            TestKind::Unit(_) => "unit_test",
            TestKind::Audit(_) => "audit",
        }
    }
}

#[derive(Debug, Clone)]
pub struct UnitTest {
    pub name: Name,
    pub view: ViewId,
    pub given: BTreeMap<Input, Fixture>,
    /// The views above it that have no fixture, and are computed instead. In dependency order.
    pub computed: Vec<ViewId>,
    pub expected: Fixture,
}

/// Rows that a test spells out.
#[derive(Debug, Clone)]
pub struct Fixture {
    /// Reads no table. It gives each of the `columns`, with the table's name and type for it.
    pub query: MappedText,
    /// Indexes of the source's or the view's columns.
    pub columns: Vec<usize>,
}

impl UnitTest {
    /// The holes of a view's query in this test, where each inlined view that is given is one too.
    pub fn holes(&self, views: &[View], view: ViewId) -> Vec<Hole> {
        let view = &views[view.0];
        let given =
            view.inlined.iter().filter(|(_, it)| self.given.contains_key(&Input::View(*it)));
        let given = given.map(|(range, id)| Hole {
            range: range.clone(),
            input: Input::View(*id),
            alias: None,
            columns: (0..views[id.0].columns.len()).collect(),
            uses_key_partition: false,
            reads_latest: false,
            keys: Vec::new(),
            dependence: Dependence::whole(),
        });
        let mut holes: Vec<_> = given.chain(view.query.holes.iter().cloned()).collect();
        holes.sort_by_key(|hole| hole.range.start);
        holes.dedup_by(|inner, outer| inner.range.start < outer.range.end);
        holes
    }
}
