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
    for number in 0..views.div_ceil(VIEWS_IN_DOMAIN) {
        let domain = format!("d{number:03}");
        fs::create_dir(folder.join(&domain))?;
        for block in DOMAIN.split_inclusive("\n\n") {
            let name = block.split(' ').find_map(|word| word.strip_prefix("DOMAIN_"));
            let file = format!("{domain}/{}.pipe", name.unwrap_or_default());
            fs::write(folder.join(file), block.replace("DOMAIN", &domain))?;
        }
    }
    Ok(())
}
