//! Draws problems for people, with miette.

use std::fmt::{self, Display};
use std::io::{self, Write};

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode};

use super::excerpt::Excerpt;
use super::{presentable, printable};
use crate::diagnostic::{Diagnostic, Files, Severity};

/// Nobody reads more drawings than this. The other formats list every problem.
const MAX_DRAWN: usize = 50;
const WIDTH: usize = 100;

pub fn write(
    out: &mut dyn Write,
    files: &Files,
    problems: &[Diagnostic],
    color: bool,
) -> io::Result<()> {
    let theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_width(WIDTH)
        .with_break_words(false)
        .with_word_separator(textwrap::WordSeparator::AsciiSpace)
        .with_word_splitter(textwrap::WordSplitter::NoHyphenation);
    for problem in most_pressing(problems) {
        let report = Report { problem, excerpt: Excerpt::of(problem, files) };
        let mut drawing = String::new();
        handler.render_report(&mut drawing, &report).map_err(io::Error::other)?;
        writeln!(out, "{drawing}")?;
        if let Some(details) = &problem.details {
            writeln!(out, "{}\n", details.chars().map(printable).collect::<String>())?;
        }
    }
    if problems.len() > MAX_DRAWN {
        let more = problems.len() - MAX_DRAWN;
        writeln!(out, "… and {more} more; `pipec check --message-format short` lists them all\n")?;
    }
    Ok(())
}

/// The problems to draw, in order. Warnings take only the room that errors leave.
fn most_pressing(problems: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    let room = MAX_DRAWN.saturating_sub(errors);
    let mut warnings = 0;
    let fits = move |problem: &&Diagnostic| {
        warnings += usize::from(!problem.is_error());
        problem.is_error() || warnings <= room
    };
    problems.iter().filter(fits).take(MAX_DRAWN)
}

#[derive(Debug)]
struct Report<'a> {
    problem: &'a Diagnostic,
    excerpt: Excerpt,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { code, message, .. } = self.problem;
        write!(f, "{}[{}]: {}", code.severity, code.name, presentable(message))
    }
}

impl std::error::Error for Report<'_> {}

impl miette::Diagnostic for Report<'_> {
    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.problem.code.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
        })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(presentable(self.problem.help.as_ref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpt.labels()))
    }
}
