//! The form in which secrets and text are compared.

use crate::engine::output::terminal::{BOX_SIDE, color_code_length};

/// Text without colour codes, and with one space for each run of white space and box sides.
pub struct Squeezed {
    pub text: Vec<u8>,
    /// From each of these offsets on, the original is further ahead by that many bytes.
    shifts: Vec<(u32, u32)>,
}

impl Squeezed {
    pub fn of(original: &[u8]) -> Self {
        let mut squeezed = Self { text: Vec::with_capacity(original.len()), shifts: Vec::new() };
        let (mut index, mut shift) = (0, 0);
        while let Some(&byte) = original.get(index) {
            let rest = &original[index..];
            let (kept, length) = match byte {
                0x1b => color_code_length(rest).map_or((Some(byte), 1), |length| (None, length)),
                0xe2 if rest.starts_with(BOX_SIDE.as_bytes()) => (Some(b' '), BOX_SIDE.len()),
                _ if byte.is_ascii_whitespace() => (Some(b' '), 1),
                _ => (Some(byte), 1),
            };
            if let Some(kept) = kept.filter(|kept| *kept != b' ' || squeezed.text.last() != Some(&b' ')) {
                if index - squeezed.text.len() != shift {
                    shift = index - squeezed.text.len();
                    squeezed.shifts.push((squeezed.text.len() as u32, shift as u32));
                }
                squeezed.text.push(kept);
            }
            index += length;
        }
        squeezed
    }

    /// Where the byte at `offset` was before.
    pub fn original(&self, offset: usize) -> usize {
        let passed = self.shifts.partition_point(|(from, _)| *from as usize <= offset);
        offset + passed.checked_sub(1).map_or(0, |last| self.shifts[last].1 as usize)
    }
}
