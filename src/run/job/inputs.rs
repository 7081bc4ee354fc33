//! Asking Athena about a view's inputs: its trigger, and how far its sources are loaded.

use super::Job;
use crate::checked::{Input, SourceId, Template, View, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::engine::Result;
use crate::plan::Question;
use crate::state::{Digest, LoadedThrough};
use crate::time::{Clock, Instant, Interval, Moment};

impl Job<'_> {
    /// The digest of what the view's `sql_trigger` returns, which is `query`.
    pub(super) fn trigger_value(&self, view: ViewId, query: &Template) -> Result<String> {
        self.register_folders(query.inputs())?;
        let value = self.one_value(Question::Trigger(view), query, "a trigger")?;
        Ok(Digest::of(&value.map_or(String::new(), |value| format!("={value}"))))
    }

    /// How far each source that the view's query reads says that it is loaded.
    pub(super) fn loaded_through(&self, view: &View) -> Result<LoadedThrough> {
        let sources = view.query.inputs().filter_map(Input::source);
        let asked = sources.filter(|&it| self.run.project[it].loaded_through.is_some());
        asked.map(|source| Ok((source, self.source_loaded_through(source)?))).collect()
    }

    pub(super) fn source_loaded_through(&self, id: SourceId) -> Result<Option<Instant>> {
        let source = &self.run.project[id];
        let Some(query) = &source.loaded_through else { return Ok(None) };
        let Some(text) =
            self.one_value(Question::LoadedThrough(id), query, "`sql_loaded_through`")?
        else {
            return Ok(None);
        };
        let time = instant_of(&text, &source.declared.clock).ok_or_else(|| {
            let message = format!("`sql_loaded_through` returned `{text}`, which is not a time");
            Diagnostic::new(codes::QUERY_FAILED, message).at(query.text.span(), "this query")
        });
        Ok(Some(time?))
    }

    /// Nothing for NULL, or for no row.
    fn one_value(
        &self,
        question: Question,
        query: &Template,
        what: &str,
    ) -> Result<Option<String>> {
        let mut rows = self.worker.ask_shared(question)?;
        if rows.len() > 1 {
            let problem =
                Diagnostic::new(codes::QUERY_FAILED, format!("{what} returned several rows"));
            return Err(problem.at(query.text.span(), "must return one value").into());
        }
        Ok(rows.pop().and_then(|row| row.into_iter().next()?))
    }
}

/// The earliest instant that a cell may stand for. Athena writes a zone after a space.
fn instant_of(cell: &str, clock: &Clock) -> Option<Instant> {
    let zoned = cell
        .rsplit_once(' ')
        .and_then(|(wall_clock, zone)| Some((wall_clock, Clock::named(zone)?)));
    let (wall_clock, clock) = zoned.unwrap_or((cell, clock.clone()));
    Some(clock.instants(Interval::since(Moment::parse(wall_clock, &clock).ok()?)).start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::instant;

    #[test]
    fn a_cell_is_read_on_its_own_zone_or_else_on_the_sources_clock() {
        let tokyo = Clock::named("Asia/Tokyo").unwrap();
        let cases = [
            ("2024-01-15", "2024-01-14T15:00Z"),
            ("2024-01-15 09:30:00.000", "2024-01-15T00:30Z"),
            ("2024-01-15 09:30:00.000 UTC", "2024-01-15T09:30Z"),
            ("2024-01-15 09:30:00.000 +01:00", "2024-01-15T08:30Z"),
            ("2024-11-03 01:30:00.000 America/New_York", "2024-11-03T05:30Z"),
        ];
        for (cell, expected) in cases {
            assert_eq!(instant_of(cell, &tokyo), Some(instant(expected)), "{cell}");
        }
        assert_eq!(instant_of("soon", &tokyo), None);
    }
}
