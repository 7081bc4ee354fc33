//! The results of `pipec test` as JUnit's XML, which most CI services show.

use std::fs;
use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::cli::project::Loaded;
use crate::cli::{Error, Result};
use crate::run::testing::{TestOutcome, TestReport};

pub fn write(path: &Path, loaded: &Loaded, reports: &[TestReport]) -> Result {
    let mut suite = TestSuite::new(loaded.checked.settings.name.as_str());
    suite.add_test_cases(reports.iter().map(|report| case(loaded, report)));
    let mut document = Report::new("pipec test");
    let xml = document.add_test_suite(suite).to_string();
    let xml = xml.map_err(|cause| Error::Failed(format!("cannot write JUnit's XML: {cause}")))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).and_then(|()| fs::write(path, xml)).map_err(Error::io("write", path))
}

fn case(loaded: &Loaded, report: &TestReport) -> TestCase {
    let test = &loaded.checked.tests[report.test];
    let mut status = match &report.outcome {
        TestOutcome::Failed(problem) if problem.is_error() => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        TestOutcome::Broken(_) => TestCaseStatus::non_success(NonSuccessKind::Error),
        TestOutcome::Skipped => TestCaseStatus::skipped(),
        TestOutcome::Passed(_) | TestOutcome::Failed(_) => TestCaseStatus::success(),
    };
    let problem = report.outcome.error().map(|error| error.diagnostic());
    let text = problem
        .as_ref()
        .map(|it| format!("{}\n{}", it.message, it.details.as_deref().unwrap_or_default()));
    if let Some((problem, text)) = problem.as_ref().zip(text.as_deref()) {
        status
            .set_type(problem.code.name)
            .set_message(problem.message.as_str())
            .set_description(text);
    }
    let mut case = TestCase::new(test.title(), status);
    case.set_classname(loaded.checked.name_of(test.subject)).set_time(report.time);
    // JUnit has no warnings.
    if let Some(text) = text.filter(|_| problem.is_some_and(|it| !it.is_error())) {
        case.set_system_out(text);
    }
    case
}
