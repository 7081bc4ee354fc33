//! The benchmarks' project: copies of `domain.pipe`, which has one source and ten daily views with
//! filters, joins, aggregates and a window. Each block is a file.

use std::path::Path;
use std::{fs, io};

pub const PROJECT: &str = "project: bench { location: \"s3://bench/out/\" }\n";
const DOMAIN: &str = include_str!("domain.pipe");
const VIEWS_IN_DOMAIN: usize = 10;

/// Writes `project.pipe`, `d000/events.pipe`, `d000/clean.pipe` and so on.
pub fn write(folder: &Path, views: usize) -> io::Result<()> {
    fs::write(folder.join("project.pipe"), PROJECT)?;
    for domain in domains(views) {
        fs::create_dir(folder.join(&domain))?;
        for (name, block) in blocks() {
            let file = format!("{domain}/{name}.pipe");
            fs::write(folder.join(file), block.replace("DOMAIN", &domain))?;
        }
    }
    Ok(())
}

pub fn domains(views: usize) -> impl Iterator<Item = String> {
    (0..views.div_ceil(VIEWS_IN_DOMAIN)).map(|number| format!("d{number:03}"))
}

/// The name and text of each block of a domain, whose own name is still `DOMAIN`.
pub fn blocks() -> impl Iterator<Item = (&'static str, &'static str)> {
    DOMAIN.split_inclusive("\n\n").map(|block| {
        let name = block.split(' ').find_map(|word| word.strip_prefix("DOMAIN_"));
        (name.unwrap_or_default(), block)
    })
}
