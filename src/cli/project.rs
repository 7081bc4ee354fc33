//! Loads the project that a command names.

use std::env;
use std::path::{Path, PathBuf};

use super::console::{self, count};
use super::{Error, Result, sources};
use crate::checked::Checked;
use crate::compile::{UnknownTarget, compile_on_disk};
use crate::diagnostic::{self, Diagnostic, Files};
use crate::model::Overrides;
use crate::model::reader::alternatives;

const TARGET_VARIABLE: &str = "PIPEC_TARGET";

#[derive(Debug, clap::Args)]
pub struct ProjectArgs {
    /// The project: a folder of .pipe files, or one file
    #[arg(default_value = ".")]
    pub path: PathBuf,

    /// Override a constant (repeatable)
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    pub overrides: Vec<(String, String)>,

    /// Work in this target's databases and folders [default: $PIPEC_TARGET, or else production]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub target: Option<String>,
}

fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts.map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

/// A project with no errors.
#[derive(Debug)]
pub struct Loaded {
    pub files: Files,
    pub checked: Checked,
}

impl ProjectArgs {
    /// Compiles the project, draws its problems on standard error, and fails if one is an error.
    pub fn load(&self) -> Result<Loaded> {
        self.load_with(|files, problems| {
            console::draw(files, problems);
            Ok(())
        })
    }

    /// Like [`Self::load`], with the problems going to `show`.
    pub fn load_with(&self, show: impl FnOnce(&Files, &[Diagnostic]) -> Result) -> Result<Loaded> {
        let mut unreadable = Vec::new();
        let mut files = sources::read(&sources::find(&self.path)?, &mut unreadable)?;
        if !unreadable.is_empty() {
            // Without those files, every use of what they declare would be reported too.
            show(&files, &unreadable)?;
            return Err(failure(&unreadable));
        }
        let overrides = Overrides { constants: self.overrides.clone(), user: user_as_name() };
        let target = self.target();
        let compilation = compile_on_disk(&mut files, &overrides, target.as_deref())
            .map_err(|it| unknown_target(&target.unwrap_or_default(), &it))?;
        show(&files, &compilation.problems)?;
        refuse_errors(&compilation.problems)?;
        Ok(Loaded { files, checked: compilation.checked })
    }

    pub fn target(&self) -> Option<String> {
        let inherited = || env::var_os(TARGET_VARIABLE).filter(|name| !name.is_empty());
        self.target.clone().or_else(|| Some(inherited()?.to_string_lossy().into_owned()))
    }

    /// The project's folder, or the one that holds its file.
    pub fn folder(&self) -> &Path {
        let folder = if self.path.is_dir() { Some(&*self.path) } else { self.path.parent() };
        folder.filter(|folder| *folder != Path::new(".")).unwrap_or(Path::new(""))
    }
}

impl Loaded {
    /// Draws the problems of a later stage, and fails if one is an error.
    pub fn report(&self, mut problems: Vec<Diagnostic>) -> Result {
        diagnostic::arrange(&mut problems);
        console::draw(&self.files, &problems);
        refuse_errors(&problems)
    }

    /// For the end of a command: to free a large project piece by piece only delays the exit.
    pub fn leak(self) {
        std::mem::forget(self);
    }
}

/// The login name.
pub fn user() -> Option<String> {
    env::var("USER").or_else(|_| env::var("USERNAME")).ok().filter(|user| !user.is_empty())
}

fn user_as_name() -> Option<String> {
    Some(user()?.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}

fn unknown_target(name: &str, UnknownTarget { known }: &UnknownTarget) -> Error {
    let known: Vec<_> = known.iter().map(String::as_str).collect();
    let others = if known.is_empty() {
        "it has none".into()
    } else {
        format!("it has {}", alternatives(&known))
    };
    Error::Usage(format!("the project has no target `{name}`; {others}"))
}

fn refuse_errors(problems: &[Diagnostic]) -> Result {
    if problems.iter().any(Diagnostic::is_error) { Err(failure(problems)) } else { Ok(()) }
}

/// Sums up problems that have been shown.
pub fn failure(problems: &[Diagnostic]) -> Error {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        problems.iter().partition(|problem| problem.is_error());
    let counts = [(errors.len(), "error"), (warnings.len(), "warning")];
    let counts = counts.into_iter().filter(|&(number, _)| number > 0);
    let found = itertools::join(counts.map(|(number, noun)| count(number, noun)), " and ");
    let code = errors.first().or(warnings.first()).map_or("CODE", |problem| problem.code.name);
    Error::Failed(format!("found {found}; for more, try `pipec explain {code}`"))
}
