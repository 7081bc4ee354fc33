//! What unit tests share.

use proptest::test_runner::{Config as ProptestConfig, RngSeed};

use crate::checked::Checked;
use crate::diagnostic::Files;
use crate::time::{Clock, Instant};

#[track_caller]
pub fn compile(text: &str) -> Checked {
    let mut files = Files::default();
    files.add("test.pipe", text);
    let compilation = crate::compile::compile(&files, &[]);
    let errors: Vec<_> =
        compilation.problems.iter().filter(|it| it.is_error()).map(|it| &it.message).collect();
    assert!(errors.is_empty(), "{errors:#?}");
    compilation.checked
}

pub fn instant(text: &str) -> Instant {
    Instant::parse(text, &Clock::utc()).unwrap()
}

/// The same cases in every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
