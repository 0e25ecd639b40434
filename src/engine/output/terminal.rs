//! The engine's colour codes, its line wrapping, and the box that it draws around diagnostics.

pub const BOX_SIDE: &str = "│";

/// The length of the colour code that `text` starts with.
pub fn color_code_length(text: &[u8]) -> Option<usize> {
    let parameters = text.strip_prefix(b"\x1b[")?;
    let length = parameters.iter().position(|byte| !byte.is_ascii_digit() && *byte != b';')?;
    (parameters[length] == b'm').then_some(length + 3)
}

/// A line as `-no-color` would have printed it, without its ending.
pub fn plain_line(line: &[u8]) -> String {
    let mut kept = Vec::with_capacity(line.len());
    let mut rest = line;
    while let Some(escape) = rest.iter().position(|byte| *byte == 0x1b) {
        kept.extend_from_slice(&rest[..escape]);
        rest = &rest[escape + color_code_length(&rest[escape..]).unwrap_or(1)..];
    }
    kept.extend_from_slice(rest);
    let text = String::from_utf8_lossy(&kept);
    let inside = text.strip_prefix(BOX_SIDE).map_or(&*text, |inside| inside.strip_prefix(' ').unwrap_or(inside));
    inside.trim_end().into()
}

/// The text on one line with single spaces, since the engine wraps its messages at any space.
pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
