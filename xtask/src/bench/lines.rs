//! The lines that are timed. Every contender gets the same text.
//!
//! Each line ends by printing a computed number between two `@`. The text itself never has digits there, so
//! its echo cannot pass for the answer. The JITs were no faster with their own value printing, or with the
//! output folded into a declaration.

pub const HEADERS: [&str; 6] = ["algorithm", "cstdio", "iostream", "map", "string", "vector"];

pub struct Line {
    pub name: &'static str,
    pub code: String,
    pub answer: u32,
}

/// One line of each kind, in the order they must run. `id` keeps their variables apart from other sets'.
/// The constants are fresh, so that no cache can answer.
pub fn fresh_set(id: u32) -> Vec<Line> {
    let [a, b, c, d, e, f, g, h, i, j, k] = std::array::from_fn(|_| fastrand::u32(1000..100_000));
    let (number, vector, map) = (format!("n{id}"), format!("v{id}"), format!("m{id}"));
    let print = |expression: String| format!(r#"std::printf("@%d@\n", {expression});"#);
    let line = |name, code, answer| Line { name, code, answer };
    vec![
        line("a call", print(format!("{a} + {b}")), a + b),
        line("a variable", format!("int {number} = {c}; {}", print(format!("{number} + 1"))), c + 1),
        line("a stream write", format!("std::cout << '@' << {d} + {e} << '@' << std::endl;"), d + e),
        line(
            "a new vector",
            format!(
                "std::vector<int> {vector}{{{f}, {g}, {h}}}; {}",
                print(format!("{vector}[0] + {vector}[2]"))
            ),
            f + h,
        ),
        line(
            "an algorithm with a lambda",
            format!(
                "std::sort({vector}.begin(), {vector}.end(), [](int a, int b) {{ return a % {i} < b % {i}; }}); {}",
                print(format!("{vector}[0] % {i}"))
            ),
            (f % i).min(g % i).min(h % i),
        ),
        line(
            "a new map",
            format!(
                r#"std::map<std::string, int> {map}{{{{"one", {j}}}}}; {}"#,
                print(format!("{map}.begin()->second + 1"))
            ),
            j + 1,
        ),
        line("a use of that map", print(format!(r#"{map}["one"] += {k}"#)), j + k),
    ]
}

/// The first number between two `@` in what a prompt printed.
pub fn find_answer(output: &str) -> Option<u32> {
    let (closed, _) = output.rsplit_once('@')?;
    closed.split('@').skip(1).find_map(|between| between.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_counts_only_once_it_is_whole() {
        assert_eq!(find_answer("12@34"), None);
        assert_eq!(find_answer("12@34@\r\n"), Some(34));
    }

    #[test]
    fn an_echo_is_never_taken_for_the_answer() {
        for line in fresh_set(0) {
            assert_eq!(find_answer(&line.code.repeat(2)), None, "{}", line.code);
            assert_eq!(find_answer(&format!("{}\r\n@7@", line.code)), Some(7), "{}", line.code);
        }
    }
}
