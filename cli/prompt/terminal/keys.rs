//! What each key does.

use super::buffer::Motion;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Type(String),
    Paste(String),
    Move(Motion),
    Delete(Motion),
    /// Keeps the text for `Yank`.
    Kill(Motion),
    Yank,
    Transpose,
    Undo,
    Up,
    Down,
    Enter,
    BreakLine,
    Tab,
    BackTab,
    Search,
    Escape,
    Cancel,
    DeleteOrLeave,
    ClearScreen,
    Suspend,
    OpenEditor,
    /// Ctrl-X, which only changes what the next key does.
    Prefix,
    Resize,
}

pub fn action(key: KeyEvent) -> Option<Action> {
    use {Action::*, KeyCode::Char, Motion::*};
    let (control, alt) =
        (key.modifiers.contains(KeyModifiers::CONTROL), key.modifiers.contains(KeyModifiers::ALT));
    Some(match key.code {
        // Windows reports AltGr as both.
        Char(letter) if control == alt => Type(letter.to_string()),
        Char(letter) if control => match letter {
            'a' => Move(LineStart),
            'b' => Move(Left),
            'c' => Cancel,
            'd' => DeleteOrLeave,
            'e' => Move(LineEnd),
            'f' => Move(Right),
            'g' => Escape,
            'h' => Delete(Left),
            // Also an Enter that was pressed while a submission ran.
            'j' => Enter,
            'k' => Kill(LineEnd),
            'l' => ClearScreen,
            'n' => Down,
            'o' => BreakLine,
            'p' => Up,
            'r' => Search,
            't' => Transpose,
            'u' => Kill(LineStart),
            'w' => Kill(PhraseLeft),
            'x' => Prefix,
            'y' => Yank,
            'z' => Suspend,
            '_' | '7' => Undo,
            _ => return None,
        },
        Char('b') => Move(WordLeft),
        Char('f') => Move(WordRight),
        Char('d') => Kill(WordRight),
        KeyCode::Left => Move(if control || alt { WordLeft } else { Left }),
        KeyCode::Right => Move(if control || alt { WordRight } else { Right }),
        KeyCode::Home => Move(LineStart),
        KeyCode::End => Move(LineEnd),
        KeyCode::Backspace if control || alt => Kill(WordLeft),
        KeyCode::Backspace => Delete(Left),
        KeyCode::Delete => Delete(Right),
        KeyCode::Enter if !key.modifiers.is_empty() => BreakLine,
        KeyCode::Enter => Enter,
        KeyCode::Up => Up,
        KeyCode::Down => Down,
        KeyCode::Tab => Tab,
        KeyCode::BackTab => BackTab,
        KeyCode::Esc => Escape,
        KeyCode::F(2) => OpenEditor,
        _ => return None,
    })
}
