//! What makes a session long enough for livecpp to leave parts of it out of a source.

/// One submission of declarations that nothing uses.
pub fn padding() -> String {
    (0..80).map(|n| format!("struct Padding{n} {{ int first, second, third, fourth; }}; ")).collect()
}
