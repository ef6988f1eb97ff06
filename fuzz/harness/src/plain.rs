//! Makes text from outside safe to show: it cannot drive a terminal, or reorder what a reader sees.

/// The text with each character that is not [plain](is_plain) spelt as an escape, such as `\u{1b}`.
pub fn text(text: &str) -> String {
    escaped(text, is_plain)
}

/// As [`text`], for a name that must not start a line of its own.
pub fn line(text: &str) -> String {
    escaped(text, |letter| letter != '\n' && is_plain(letter))
}

/// False for control characters but tab and newline, for Unicode's bidirectional controls and line
/// separators, and for the two non-characters that XML forbids.
pub fn is_plain(letter: char) -> bool {
    match letter {
        '\t' | '\n' => true,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' => false,
        '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => false,
        _ => !letter.is_control(),
    }
}

fn escaped(text: &str, is_kept: impl Fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_kept(letter) { plain.push(letter) } else { plain.extend(letter.escape_unicode()) }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::{line, text};

    #[test]
    fn controls_become_escapes_and_all_else_stays() {
        let escaped = text("a\u{1b}[2J\r\u{9b}\u{202e}\u{7f}\té\n");
        assert_eq!(escaped, "a\\u{1b}[2J\\u{d}\\u{9b}\\u{202e}\\u{7f}\té\n");
        assert_eq!(text(&escaped), escaped);
        assert_eq!(line("a\nb"), "a\\u{a}b");
    }
}
