//! Writes the shim: one `extern "C"` function for each entry, and the subclasses that call C# overrides.

mod subclass;
mod values;

use super::plan::{Action, Entry, Kind, Plan};
use values::{from_csharp, result_wire, to_csharp, wire};

/// What the source includes, beside the library's headers.
pub const SUPPORT: [(&str, &str); 2] = [
    ("shim_calls.h", include_str!("../../../templates/csharp/shim_calls.h")),
    ("shim_values.h", include_str!("../../../templates/csharp/shim_values.h")),
];

#[derive(Default)]
pub struct Source {
    pub text: String,
    /// For each line, the part that it belongs to.
    lines: Vec<Option<Part>>,
    /// The lengths at which the text could end, each with the part that ends there.
    pub stops: Vec<(usize, Option<Part>)>,
}

/// What can be left out if it does not compile.
#[derive(Clone)]
pub struct Part {
    pub key: String,
    /// Entries use the other parts, and so fail with them.
    pub is_entry: bool,
}

pub fn source(plan: &Plan, includes: &str, fingerprint: u64) -> Source {
    let mut source = Source::default();
    source.add(
        None,
        &format!("{includes}#define LIVECPP_CS_FINGERPRINT {fingerprint}ULL\n#include \"shim_calls.h\""),
    );
    source.add(None, "namespace livecpp_cs { namespace {");
    for class in plan.classes.iter().filter(|it| it.declaration.is_some()) {
        let parent = class.parent.map_or("void", |it| &plan.classes[it].spelling);
        let line = format!("template <> struct Parent<{}> {{ using Type = {parent}; }};", class.spelling);
        source.add(Some(&class.spelling), &line);
    }
    source.add(None, "} }");
    source.stop();
    for class in plan.classes.iter().filter(|it| it.has_subclass()) {
        subclass::write(&mut source, plan, class);
        source.stop();
    }
    for entry in &plan.entries {
        source.add_part(Some(Part { key: entry.key.clone(), is_entry: true }), &function(plan, entry));
        source.stop();
    }
    source
}

/// As the shim exports it. The prefix keeps it apart from a C interface that the library may have.
pub fn symbol(entry: &Entry) -> String {
    format!("livecpp_cs_{}", entry.name)
}

impl Source {
    /// Lines count from 1.
    pub fn part_at(&self, line: usize) -> Option<&Part> {
        self.lines.get(line.checked_sub(1)?)?.as_ref()
    }

    fn stop(&mut self) {
        self.stops.push((self.text.len(), self.lines.last().cloned().flatten()));
    }

    fn add(&mut self, key: Option<&str>, text: &str) {
        self.add_part(key.map(|key| Part { key: key.to_owned(), is_entry: false }), text);
    }

    fn add_part(&mut self, part: Option<Part>, text: &str) {
        self.text.extend([text, "\n"]);
        self.lines.extend(text.split('\n').map(|_| part.clone()));
    }
}

fn function(plan: &Plan, entry: &Entry) -> String {
    let (symbol, result) = (symbol(entry), result_wire(&entry.result));
    let mut wires = Vec::from_iter(entry.receiver.as_ref().map(|_| ("void*", "handle".to_owned())));
    wires.extend(entry.virtual_id.map(|_| ("void*", "director".to_owned())));
    wires.extend(entry.parameters.iter().enumerate().map(|(n, it)| (wire(&it.value), format!("a{n}"))));
    let parameters = Vec::from_iter(wires.iter().map(|(wire, name)| format!("{wire} {name}"))).join(", ");

    let opener = format!("{symbol}_opener");
    let mut body = String::new();
    if let Some(receiver) = &entry.receiver {
        let constness = if receiver.is_const { "const " } else { "" };
        let object = format!(
            "static_cast<{constness}{}&>(*livecpp_cs::object<{}>(handle))",
            receiver.owner, receiver.class
        );
        body += &match entry.opens {
            Some(_) => format!("auto& self = static_cast<{constness}{opener}&>({object}); "),
            None => format!("auto& self = {object}; "),
        };
    }
    body.extend(entry.virtual_id.map(|id| format!("const livecpp_cs::BaseCall base_call(director, {id}); ")));
    body += &statement(plan, entry);

    let mut text = String::new();
    if let Some(owner) = &entry.opens {
        text = format!(
            "struct {opener} : {owner} {{ static {result} livecpp_call({parameters}) {{ {body} }} }};\n"
        );
        body = format!(
            "return {opener}::livecpp_call({});",
            Vec::from_iter(wires.into_iter().map(|it| it.1)).join(", ")
        );
    }
    let failed = if result == "void" { "" } else { " return {};" };
    text + &format!(
        "LIVECPP_CS {result} {symbol}({parameters}) {{\n    try {{ {body} }} catch (...) {{ livecpp_cs::report();{failed} }}\n}}"
    )
}

fn statement(plan: &Plan, entry: &Entry) -> String {
    let arguments =
        entry.parameters.iter().enumerate().map(|(n, it)| from_csharp(&it.value, &format!("a{n}")));
    let arguments = Vec::from_iter(arguments);
    let member = |name: &str| match (&entry.receiver, name) {
        (Some(_), "") => "self".to_owned(),
        (Some(_), _) => format!("self.{name}"),
        (None, _) => name.to_owned(),
    };
    let place = |name, indices: &[String]| {
        member(name) + &String::from_iter(indices.iter().map(|it| format!("[{it}]")))
    };
    let listed = arguments.join(", ");
    let code = match &entry.action {
        // The parentheses keep a macro of that name out.
        Action::Call(name) if !name.starts_with("operator") => format!("({})({listed})", member(name)),
        Action::Call(name) => format!("{}({listed})", member(name)),
        Action::New(class) => format!("livecpp_cs::handle(new {class}({listed}))"),
        Action::Pure(name) => return format!("throw std::logic_error(\"{name} is pure virtual\");"),
        Action::Derive { class, for_base } => {
            let class = &plan.classes[*class];
            let listed = [vec![format!("livecpp_cs::ForBase<{for_base}>()")], arguments].concat().join(", ");
            format!("livecpp_cs::directed<{}>(new {}({listed}))", class.spelling, subclass::name(class))
        }
        Action::Read(name) => place(name, &arguments),
        Action::Write(name) => {
            let (value, indices) = arguments.split_last().expect("an assignment has a value");
            return format!("{} = {value};", place(name, indices));
        }
    };
    match entry.result.kind {
        // Copied now, since it may point into an argument.
        Kind::CString => format!("return livecpp_cs::pack_text({code});"),
        _ => format!("return {};", to_csharp(&entry.result, &code)),
    }
}
