//! Text assembled from pieces of `.pipe` files, which remembers where each piece came from.

use std::ops::Range;

use super::Span;

/// A half-open range of bytes in a [`MappedText`].
pub type TextRange = Range<usize>;

/// SQL with constants expanded, fields lowered or views inlined. A problem found anywhere in it
/// can be shown at the line that the author wrote.
#[derive(Debug, Clone, PartialEq)]
pub struct MappedText {
    text: String,
    /// In order of `start`. Never empty, and the first starts at 0.
    pieces: Vec<Piece>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Piece {
    start: usize,
    origin: Span,
    /// Whether the piece is a byte-for-byte copy of `origin`, or only stands for it.
    copied: bool,
}

impl MappedText {
    /// `text` is exactly what the file holds at `origin`.
    pub fn copied(text: impl Into<String>, origin: Span) -> Self {
        Self::whole(text.into(), origin, true)
    }

    /// `text` was written by the compiler, on behalf of what the file holds at `origin`.
    pub fn generated(text: impl Into<String>, origin: Span) -> Self {
        Self::whole(text.into(), origin, false)
    }

    /// An empty text, which need not be moved before it has this many bytes or pieces.
    pub fn with_capacity(bytes: usize, pieces: usize, origin: Span) -> Self {
        let mut pieces = Vec::with_capacity(pieces);
        pieces.push(Piece { start: 0, origin, copied: false });
        Self { text: String::with_capacity(bytes), pieces }
    }

    /// Empty, with room for a copy of this text.
    #[must_use]
    pub fn blank(&self) -> Self {
        // Each cut in the copy adds a piece.
        Self::with_capacity(self.text.len(), self.pieces.len() + 4, self.span())
    }

    fn whole(text: String, origin: Span, copied: bool) -> Self {
        Self { text, pieces: vec![Piece { start: 0, origin, copied }] }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn push_generated(&mut self, text: &str, origin: Span) {
        self.push_piece(text, origin, false);
    }

    pub fn push_new_line(&mut self, indent: usize, origin: Span) {
        self.push_generated("\n", origin);
        self.text.extend(std::iter::repeat_n(' ', indent));
    }

    pub fn push(&mut self, other: &MappedText) {
        self.push_slice(other, 0..other.text.len());
    }

    pub fn push_slice(&mut self, other: &MappedText, range: TextRange) {
        let mut start = range.start;
        for index in other.piece_at(start)..other.pieces.len() {
            if start >= range.end {
                break;
            }
            let next = other.pieces.get(index + 1);
            let end = next.map_or(range.end, |next| next.start.min(range.end));
            let piece = other.pieces[index];
            self.push_piece(&other.text[start..end], piece.span_of(start..end), piece.copied);
            start = end;
        }
    }

    #[must_use]
    pub fn slice(&self, range: TextRange) -> MappedText {
        let mut slice = Self::generated("", self.span_of(range.clone()));
        slice.push_slice(self, range);
        slice
    }

    /// Where the author wrote `range`. If it joins text from distant places, that of its start.
    pub fn span_of(&self, range: TextRange) -> Span {
        let last_byte = range.end.saturating_sub(1).max(range.start);
        let (first, last) = (self.piece_at(range.start), self.piece_at(last_byte));
        let first_span = self.pieces[first].span_of(range.clone());
        first_span.through(self.pieces[last].span_of(range))
    }

    pub fn span(&self) -> Span {
        self.span_of(0..self.text.len())
    }

    /// The offset in this text of a byte that was copied from `place`.
    pub fn offset_of(&self, place: Span) -> Option<usize> {
        self.pieces.iter().find_map(|piece| {
            let Span { file, start, end } = piece.origin;
            (piece.copied && file == place.file && (start..=end).contains(&place.start))
                .then(|| piece.start + (place.start - start) as usize)
        })
    }

    fn push_piece(&mut self, text: &str, origin: Span, copied: bool) {
        if text.is_empty() {
            return;
        }
        if self.text.is_empty() {
            self.pieces.clear();
        }
        let continues =
            self.pieces.last().is_some_and(|last| !copied && !last.copied && last.origin == origin);
        if !continues {
            self.pieces.push(Piece { start: self.text.len(), origin, copied });
        }
        self.text.push_str(text);
    }

    fn piece_at(&self, offset: usize) -> usize {
        self.pieces.partition_point(|piece| piece.start <= offset) - 1
    }
}

impl Piece {
    /// The origin of the part of `range` that lies in this piece.
    fn span_of(self, range: TextRange) -> Span {
        if !self.copied {
            return self.origin;
        }
        let origin = self.origin.range();
        let place =
            |offset: usize| (origin.start + offset.saturating_sub(self.start)).min(origin.end);
        Span::new(self.origin.file, place(range.start)..place(range.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::FileId;

    fn span(bytes: Range<usize>) -> Span {
        Span::new(FileId(0), bytes)
    }

    /// `a + @{n} + b` at byte 100, with the constant expanded.
    fn expanded() -> MappedText {
        let mut text = MappedText::copied("a + ", span(100..104));
        text.push_generated("1234567", span(104..108));
        text.push(&MappedText::copied(" + b", span(108..112)));
        text
    }

    #[test]
    fn copied_bytes_map_exactly_and_generated_ones_to_their_cause() {
        let text = expanded();
        assert_eq!(text.span_of(14..15), span(111..112));
        assert_eq!(text.span_of(5..6), span(104..108));
        assert_eq!(text.span_of(2..13), span(102..110));
        assert_eq!(text.offset_of(span(111..111)), Some(14));
    }

    #[test]
    fn a_slice_keeps_its_origins() {
        let slice = expanded().slice(9..15);
        assert_eq!(slice.as_str(), "67 + b");
        assert_eq!(slice.span_of(0..1), span(104..108));
        assert_eq!(slice.span_of(5..6), span(111..112));
    }
}
