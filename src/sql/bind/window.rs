//! Calls with OVER, their frames, and the WINDOW clause.

use itertools::Itertools;
use sqlparser::ast::{
    self, Ident, NamedWindowDefinition, NamedWindowExpr, WindowFrameBound as Bound,
    WindowFrameUnits, WindowType,
};

use super::call::WrittenCall;
use super::names::lower;
use super::{Binder, ExprContext, broken, walk};
use crate::diagnostic::TextRange;
use crate::diagnostic::catalog::sql::INVALID_WINDOW;
use crate::sql::Type;
use crate::sql::functions::{self, Function};
use crate::sql::parse::bytes;
use crate::sql::tree::{Arithmetic, Expr, Frame, FrameBound, FrameUnit, SortKey, WindowCall};

const INSIDE: ExprContext =
    ExprContext { windows: false, ..ExprContext::after_windows("a window function") };

const DEFAULT_FRAME: Frame =
    Frame { unit: FrameUnit::Range, start: FrameBound::Unbounded, end: FrameBound::CurrentRow };

/// A window as written, with what it takes from the one that it builds on.
#[derive(Default, Clone)]
pub struct ResolvedWindow {
    partition_by: Vec<Expr>,
    order_by: Vec<SortKey>,
    frame: Option<Frame>,
    /// Whether an error hides some of it.
    open: bool,
}

impl ResolvedWindow {
    fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let bounds = self.frame.iter().flat_map(|frame| [&frame.start, &frame.end]);
        let offsets = bounds.filter_map(|bound| match bound {
            FrameBound::Preceding(offset) | FrameBound::Following(offset) => Some(&**offset),
            FrameBound::Unbounded | FrameBound::CurrentRow => None,
        });
        self.partition_by.iter().chain(self.order_by.iter().map(|key| &key.expr)).chain(offsets)
    }
}

impl<'a> Binder<'a> {
    pub(super) fn window_call(
        &mut self,
        function: &'static Function,
        written: &WrittenCall<'a>,
    ) -> Expr {
        let range = written.range.clone();
        let allowed = self.check_place(self.level.place.windows, "a window function", &range);
        let gathered = self.level.aggregates.len();
        let (call, ty) = self.in_place(INSIDE, |binder| binder.plain_call(function, written));
        let ResolvedWindow { partition_by, order_by, frame, open } = match &written.syntax.over {
            Some(WindowType::WindowSpec(spec)) => {
                self.in_place(INSIDE, |binder| binder.window(spec, &range))
            }
            Some(WindowType::NamedWindow(name)) => self.named_window(name),
            None => ResolvedWindow::default(),
        };
        if matches!(function.name, "lag" | "lead") && !open {
            if order_by.is_empty() {
                self.invalid_window(
                    &format!("`{}` needs an ORDER BY in its window", function.name),
                    &range,
                );
            } else if frame.is_some() {
                self.invalid_window(&format!("`{}` takes no frame", function.name), &range);
            }
        }
        if !allowed {
            self.level.aggregates.truncate(gathered);
            return broken(range);
        }
        let frame = frame.unwrap_or(DEFAULT_FRAME);
        let column = self.new_column(ty, None);
        self.level.windows.push((column, WindowCall { call, partition_by, order_by, frame }));
        self.reference(column, range)
    }

    pub(super) fn declare_windows(&mut self, definitions: &'a [NamedWindowDefinition]) {
        let names = self
            .distinct_names("window", &definitions.iter().map(|window| &window.0).collect_vec());
        for (NamedWindowDefinition(ident, definition), name) in definitions.iter().zip(names) {
            let range = bytes(ident.span);
            let window = match definition {
                NamedWindowExpr::WindowSpec(spec) => {
                    self.in_place(INSIDE, |binder| binder.window(spec, &range))
                }
                NamedWindowExpr::NamedWindow(base) => self.named_window(base),
            };
            // Each use has its own copy of the window, and a table use must be in the tree once.
            if window.exprs().any(Expr::has_subquery) {
                let problem = self.unsupported("a subquery in a named window", &range);
                self.report(problem.help("write the window after OVER"));
            }
            self.level.named_windows.insert(name, window);
        }
    }

    fn named_window(&mut self, ident: &Ident) -> ResolvedWindow {
        match self.level.named_windows.get(&*lower(&ident.value)) {
            Some(window) if self.fuel > 0 => {
                let window = window.clone();
                self.spend(window.exprs().map(walk::count).sum());
                return window;
            }
            Some(_) => {}
            None => {
                let message = format!("there is no window `{}`", ident.value);
                let problem = self.problem(
                    INVALID_WINDOW,
                    message,
                    &bytes(ident.span),
                    "not in the WINDOW clause",
                );
                let known = if self.may_suggest() {
                    self.level.named_windows.keys().map(|name| &**name).collect()
                } else {
                    Vec::new()
                };
                self.report(problem.suggest(&ident.value, known));
            }
        }
        ResolvedWindow { open: true, ..ResolvedWindow::default() }
    }

    fn window(&mut self, spec: &'a ast::WindowSpec, range: &TextRange) -> ResolvedWindow {
        let mut window = spec
            .window_name
            .as_ref()
            .map_or_else(ResolvedWindow::default, |name| self.base_window(name, spec));
        for key in self.exprs(&spec.partition_by) {
            self.check_comparable("PARTITION BY", &key.ty, &key.range);
            window.partition_by.push(key);
        }
        window.order_by.extend(self.sort_keys(&spec.order_by));
        let frame = spec.window_frame.as_ref().filter(|_| !window.open);
        window.frame = frame.map(|frame| self.frame(frame, &window.order_by, range));
        window
    }

    fn base_window(&mut self, name: &Ident, spec: &ast::WindowSpec) -> ResolvedWindow {
        let base = self.named_window(name);
        let message = if !spec.partition_by.is_empty() {
            "a window that builds on another cannot have its own PARTITION BY"
        } else if !spec.order_by.is_empty() && !base.order_by.is_empty() {
            "this window has an ORDER BY already"
        } else if base.frame.is_some() {
            "a window with a frame cannot be built on"
        } else {
            return base;
        };
        self.invalid_window(message, &bytes(name.span));
        ResolvedWindow { open: true, ..base }
    }

    fn frame(
        &mut self,
        frame: &'a ast::WindowFrame,
        order_by: &[SortKey],
        range: &TextRange,
    ) -> Frame {
        let unit = match frame.units {
            WindowFrameUnits::Rows => FrameUnit::Rows,
            WindowFrameUnits::Range => FrameUnit::Range,
            WindowFrameUnits::Groups => FrameUnit::Groups,
        };
        let (start, end) =
            (&frame.start_bound, frame.end_bound.as_ref().unwrap_or(&Bound::CurrentRow));
        let direction = |bound: &Bound| match bound {
            Bound::Preceding(_) => -1,
            Bound::CurrentRow => 0,
            Bound::Following(_) => 1,
        };
        if *start == Bound::Following(None)
            || *end == Bound::Preceding(None)
            || direction(start) > direction(end)
        {
            self.invalid_window("this window's frame ends before it starts", range);
        }
        let mut bind = |bound: &'a Bound| match bound {
            Bound::Preceding(None) | Bound::Following(None) => FrameBound::Unbounded,
            Bound::CurrentRow => FrameBound::CurrentRow,
            Bound::Preceding(Some(offset)) => {
                FrameBound::Preceding(self.offset(offset, unit, order_by))
            }
            Bound::Following(Some(offset)) => {
                FrameBound::Following(self.offset(offset, unit, order_by))
            }
        };
        Frame { unit, start: bind(start), end: bind(end) }
    }

    fn offset(
        &mut self,
        written: &'a ast::Expr,
        unit: FrameUnit,
        order_by: &[SortKey],
    ) -> Box<Expr> {
        let offset = self.expr(written);
        let is_interval =
            matches!(offset.ty, Type::IntervalDayToSecond | Type::IntervalYearToMonth);
        let is_whole =
            offset.ty.is_integral() || matches!(offset.ty, Type::Decimal { scale: 0, .. });
        let problem = match (unit, order_by) {
            _ if offset.ty == Type::Error => None,
            (FrameUnit::Groups, []) => Some("GROUPS with an offset needs an ORDER BY".to_owned()),
            (FrameUnit::Rows | FrameUnit::Groups, _) => (!is_whole).then(|| {
                format!("this offset counts, so it must be a whole number, not `{}`", offset.ty)
            }),
            (FrameUnit::Range, [SortKey { expr: key, .. }]) => {
                let moved = functions::arithmetic(Arithmetic::Add, &key.ty, &offset.ty);
                let fits = moved.is_some()
                    && if key.ty.is_numeric() { offset.ty.is_numeric() } else { is_interval };
                (!fits && key.ty != Type::Error)
                    .then(|| format!("RANGE cannot move a key of `{}` by `{}`", key.ty, offset.ty))
            }
            (FrameUnit::Range, _) => {
                Some("RANGE with an offset needs exactly one ORDER BY key".to_owned())
            }
        };
        if let Some(message) = problem {
            let problem = self.problem(INVALID_WINDOW, message, &offset.range, "this offset");
            let is_time =
                |key: &SortKey| matches!(key.expr.ty, Type::Date | Type::Timestamp { .. });
            self.report(match (unit, order_by) {
                (FrameUnit::Range, [key]) if is_time(key) => {
                    problem.help("write an interval, such as `INTERVAL '7' DAY`")
                }
                _ => problem,
            });
        }
        Box::new(offset)
    }

    fn invalid_window(&mut self, message: &str, range: &TextRange) {
        self.report(self.problem(INVALID_WINDOW, message, range, "this window"));
    }
}
