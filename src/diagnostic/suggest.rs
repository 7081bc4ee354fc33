//! Finds the name that a misspelling was meant to be.

/// Nothing longer is a name, and comparing takes time as the square of the length.
const MAX_NAME_BYTES: usize = 255;

/// The candidate nearest to `written`, if at most a third of its characters differ.
pub fn closest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if written.len() > MAX_NAME_BYTES {
        return None;
    }
    let written = written.to_lowercase();
    let letters = Letters::of(&written);
    let (mut tolerance, mut best) = ((written.chars().count() / 3).max(1), None);
    for candidate in candidates {
        if candidate.len().abs_diff(written.len()) > 3 * tolerance
            || letters.least_edits(&Letters::of(candidate)) > tolerance
        {
            continue;
        }
        let distance = strsim::osa_distance(&written, &candidate.to_lowercase());
        if distance < tolerance || distance == tolerance && best.is_none_or(|it| candidate < it) {
            (tolerance, best) = (distance, Some(candidate));
        }
    }
    best
}

/// "; did you mean `name`?", to end a message with. Empty if no candidate is near.
pub fn did_you_mean<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(written, candidates).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// How often each ASCII character occurs, which rules out most candidates at little cost.
struct Letters([u8; 128]);

impl Letters {
    fn of(name: &str) -> Self {
        let mut counts = [0_u8; 128];
        for byte in name.bytes().filter(u8::is_ascii) {
            let count = &mut counts[usize::from(byte.to_ascii_lowercase())];
            *count = count.saturating_add(1);
        }
        Self(counts)
    }

    fn least_edits(&self, other: &Letters) -> usize {
        let surplus = |a: &Letters, b: &Letters| -> u16 {
            a.0.iter().zip(&b.0).map(|(a, b)| u16::from(a.saturating_sub(*b))).sum()
        };
        surplus(self, other).max(surplus(other, self)).into()
    }
}
