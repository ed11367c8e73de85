//! Makes cargo rebuild when a file that the program embeds, or a transcript, is added, changed or removed.

fn main() {
    for folder in ["cmake", "pch", "runtime", "tests/transcripts"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
