//! A long session leaves the host its memory mappings.

use super::*;

const HELPERS: &str = r#"
#include <fstream>
#include <sys/mman.h>
long mappings() {
    std::ifstream list("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(list), {}, '\n');
}
void use_percent(long percent) {
    long limit = 0;
    std::ifstream("/proc/sys/vm/max_map_count") >> limit;
    for (long left = limit * percent / 100 - mappings(); left > 0; --left)
        mmap(nullptr, 1, left % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
int count = 0;
"#;

#[test]
fn plugins_share_scarce_mappings_and_never_take_the_last() {
    each_compiler(THREADED, |prompt| {
        prompt.ok(HELPERS);
        prompt.ok("use_percent(15);");
        let mut mappings_after = |lines| {
            (0..lines).for_each(|_| drop(prompt.ok("++count;")));
            prompt.value("mappings()").parse::<i32>().unwrap()
        };
        let (before, after) = (mappings_after(10), mappings_after(20));
        assert!(after - before < 10, "{before}, then {after}");

        prompt.ok("std::string name = \"kept\"; int zeros[5000]; int get() { return count + zeros[4999]; }");
        prompt.ok("int get() { return name.size(); }");
        assert_eq!(prompt.value("get()"), "4");
        assert_has(&prompt.fails("name.at(9);", "exception").error.message, "out_of_range");

        prompt.ok("use_percent(95);");
        let refused = (0..1000).map(|_| prompt.submit("++count;")).find(|reply| !reply.ok).unwrap();
        assert_has(&refused.error.message, "vm.max_map_count");
    });
}
