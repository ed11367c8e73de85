//! Makes cargo rebuild when a file that the program embeds is added, changed or removed.

fn main() {
    for folder in ["cmake", "pch", "runtime"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
