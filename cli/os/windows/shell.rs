//! Reads a command line as a C runtime does.

pub fn words(command: &str) -> anyhow::Result<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut is_quoted, mut backslashes) = (false, 0);
    for letter in command.chars() {
        match letter {
            ' ' | '\t' if !is_quoted => words.extend(word.take()),
            '"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - usize::div_ceil(backslashes, 2));
                word.extend((backslashes % 2 == 1).then_some('"'));
                is_quoted ^= backslashes % 2 == 0;
            }
            _ => word.get_or_insert_default().push(letter),
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
    }
    Ok(words.into_iter().chain(word).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::group::command_line;

    #[test]
    fn a_command_line_splits_into_the_words_that_made_it() {
        let given = [r"/IC:\src\", r"C:\a b\", r#"-DNAME="a\" b""#, "", "it's"].map(String::from);
        assert_eq!(words(&command_line(&given)).unwrap(), given);
    }
}
