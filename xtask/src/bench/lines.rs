//! The lines that are timed. Every contender gets the same text.
//!
//! Each line ends by printing a computed number between two `@`. The text itself never has digits there, so
//! its echo cannot pass for the answer. The JITs were no faster with their own value printing, or with the
//! output folded into a declaration.

/// What [`tuned`] needs, then what the other lines need besides.
pub const HEADERS: [&str; 6] = ["algorithm", "cstdio", "iostream", "map", "string", "vector"];
const OTHER_HEADERS: [&str; 5] = ["deque", "memory", "numeric", "set", "unordered_map"];

/// Each set has a title, and makes its lines in the order they must run. The number keeps their variables apart
/// from other rounds'. The constants are fresh, so that no cache can answer.
pub type Set = (&'static str, fn(u32) -> Vec<Line>);
pub const SETS: [Set; 2] = [("Lines that livecpp was tuned on", tuned), ("Other lines", others)];

#[derive(Clone)]
pub struct Line {
    pub name: &'static str,
    pub declarations: String,
    pub statements: String,
    pub answer: u32,
}

impl Line {
    pub fn code(&self) -> String {
        format!("{} {}", self.declarations, self.statements).trim_start().to_owned()
    }

    fn printing(name: &'static str, expression: String, answer: u32) -> Line {
        let statements = format!(r#"std::printf("@%d@\n", {expression});"#);
        Line { name, declarations: String::new(), statements, answer }
    }

    fn declaring(self, declarations: String) -> Line {
        Line { declarations, ..self }
    }

    fn after(self, statement: String) -> Line {
        Line { statements: format!("{statement} {}", self.statements), ..self }
    }
}

pub fn includes() -> Vec<String> {
    HEADERS.iter().chain(&OTHER_HEADERS).map(|header| format!("#include <{header}>")).collect()
}

pub fn tuned(id: u32) -> Vec<Line> {
    let [a, b, c, d, e, f, g, h, i, j, k] = fresh_numbers();
    let stream = format!("std::cout << '@' << {d} + {e} << '@' << std::endl;");
    vec![
        Line::printing("a call", format!("{a} + {b}"), a + b),
        Line::printing("a variable", format!("n{id} + 1"), c + 1).declaring(format!("int n{id} = {c};")),
        Line { name: "a stream write", declarations: String::new(), statements: stream, answer: d + e },
        Line::printing("a new vector", format!("v{id}[0] + v{id}[2]"), f + h)
            .declaring(format!("std::vector<int> v{id}{{{f}, {g}, {h}}};")),
        Line::printing(
            "an algorithm with a lambda",
            format!("v{id}[0] % {i}"),
            (f % i).min(g % i).min(h % i),
        )
        .after(format!(
            "std::sort(v{id}.begin(), v{id}.end(), [](int a, int b) {{ return a % {i} < b % {i}; }});"
        )),
        Line::printing("a new map", format!("m{id}.begin()->second + 1"), j + 1)
            .declaring(format!(r#"std::map<std::string, int> m{id}{{{{"one", {j}}}}};"#)),
        Line::printing("a use of that map", format!(r#"m{id}["one"] += {k}"#), j + k),
    ]
}

/// Do not tune to these: they tell whether a gain is general.
fn others(id: u32) -> Vec<Line> {
    let [a, b, c, d, e, f, g, h, i, j, k] = fresh_numbers();
    vec![
        Line::printing("a string", format!("std::stoi(s{id}.substr(1))"), a)
            .declaring(format!(r#"std::string s{id} = "x" + std::to_string({a});"#)),
        Line::printing("a hash map", format!("int(u{id}.at(7))"), b)
            .declaring(format!("std::unordered_map<long, double> u{id};"))
            .after(format!("u{id}[7] = {b};")),
        Line::printing(
            "a set and a sum",
            format!("std::accumulate(t{id}.begin(), t{id}.end(), 0)"),
            2 * c + 1,
        )
        .declaring(format!("std::set<unsigned> t{id}{{{c}, {c} + 1}};")),
        Line::printing("a shared pointer", format!("int(*p{id})"), d)
            .declaring(format!("auto p{id} = std::make_shared<float>({d});")),
        Line::printing("a deque", format!("q{id}.front()"), f)
            .declaring(format!("std::deque<int> q{id}{{{e}}};"))
            .after(format!("q{id}.push_front({f});")),
        Line::printing("a struct", format!("P{id}{{{g}, {h}}}.sum()"), g + h)
            .declaring(format!("struct P{id} {{ int x, y; int sum() const {{ return x + y; }} }};")),
        Line::printing("a vector of that struct", format!("w{id}.back().sum()"), i + j)
            .declaring(format!("std::vector<P{id}> w{id};"))
            .after(format!("w{id}.push_back({{{i}, {j}}});")),
        Line::printing("a function", format!("f{id}(2)"), 2 * k)
            .declaring(format!("int f{id}(int n) {{ return n * {k}; }}")),
    ]
}

fn fresh_numbers() -> [u32; 11] {
    std::array::from_fn(|_| fastrand::u32(1000..100_000))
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
        for code in SETS.iter().flat_map(|(_, set)| set(0)).map(|line| line.code()) {
            assert_eq!(find_answer(&code.repeat(2)), None, "{code}");
            assert_eq!(find_answer(&format!("{code}\r\n@7@")), Some(7), "{code}");
        }
    }
}
