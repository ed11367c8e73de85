//! The baseline depends on the source alone.

use super::{findings, run, summary};
use crate::support::Project;

const BASELINE: &str = "# livecpp exports, format 1
Keyed::Keyed()
Keyed::~Keyed()
main
note
optional_part()
words(const char*)
";

#[test]
fn it_is_the_same_for_each_compiler_and_level() {
    let project = Project::unpack("portable", "g++");
    for compiler in ["g++ -O0", "g++ -O2 -no-pie", "clang++ -O0", "clang++ -O2 -fuse-ld=lld"] {
        run(&project, &format!("{compiler} -rdynamic stable.cpp -o app"));
        run(&project, "livecpp check-exports app --baseline exports.txt --update");
        assert_eq!(project.read("exports.txt"), BASELINE, "{compiler}");
    }
}

#[test]
fn inline_code_of_mingw_stays_out() {
    let project = Project::unpack("portable", "g++");
    let baselines = ["-O0", "-O2"].map(|level| {
        run(
            &project,
            &format!("x86_64-w64-mingw32-g++ {level} -Wl,--export-all-symbols stable.cpp -o app.exe"),
        );
        run(&project, "livecpp check-exports app.exe --baseline exports.txt --update");
        project.read("exports.txt")
    });
    assert_eq!(baselines[0], baselines[1]);
    assert!(baselines[0].contains("\nwords(const char*)\n"), "{}", baselines[0]);
}

#[test]
fn a_removed_name_fails_until_it_is_updated() {
    let project = Project::unpack("portable", "g++");
    run(&project, "g++ -rdynamic -DLESS stable.cpp -o app");
    let check = ["app", "--baseline=exports.txt"];
    project.refuses(&["check-exports", check[0], check[1]], "write it with --update");

    project.write("exports.txt", format!("\u{feff}{}", BASELINE.replace("note\n", "").replace('\n', "\r\n")));
    assert_eq!(summary(&project, &check), ["optional_part(): never-defined", "note: baseline"]);
    assert_eq!(findings(&project, &check)[0]["line"], 5);
    assert!(
        run(&project, "livecpp check-exports app --baseline=exports.txt --update")
            .contains("1 added, 1 removed")
    );
    assert_eq!(project.read("exports.txt"), BASELINE.replace("optional_part()\n", "").replace('\n', "\r\n"));
    assert!(findings(&project, &check).is_empty());

    project.refuses(&["check-exports", "app", "--baseline=api.h", "--update"], "is not a baseline");
    project.write("exports.txt", BASELINE.replace("format 1", "format 2"));
    project.refuses(&["check-exports", check[0], check[1]], "upgrade livecpp");
    project.write("exports.txt", b"\xff\xfe#\0");
    project.refuses(&["check-exports", check[0], check[1]], "UTF-8");
}
