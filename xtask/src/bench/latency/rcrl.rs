//! The RCRL way, as a peer: `cmake --build` makes a plugin of every declaration so far and the new statements.
//!
//! The plugin is not loaded, which leaves the peer's time a little short.

use super::super::lines::{self, Line};
use crate::workspace::run_quietly;
use anyhow::Result;
use duct::cmd;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const PROJECT: &str = "cmake_minimum_required(VERSION 3.24)
project(rcrl CXX)
add_library(plugin SHARED plugin.cpp)
target_compile_features(plugin PRIVATE cxx_std_17)
target_precompile_headers(plugin PRIVATE headers.h)
";

pub struct Rcrl {
    history: String,
    folder: TempDir,
}

impl Rcrl {
    pub fn start(compiler: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let headers = lines::includes().join("\n");
        for (name, text) in [("CMakeLists.txt", PROJECT), ("headers.h", &headers), ("plugin.cpp", "")] {
            fs_err::write(folder.path().join(name), text)?;
        }
        run_quietly(cmd!("cmake", "-GNinja", "-B", "build").env("CXX", compiler).dir(folder.path()))?;
        let this = Self { history: String::new(), folder };
        this.build("")?;
        Ok(this)
    }

    pub fn time(&mut self, line: &Line) -> Result<Duration> {
        self.history += &format!("{}\n", line.declarations);
        self.build(&line.statements)
    }

    fn build(&self, statements: &str) -> Result<Duration> {
        let start = Instant::now();
        let source = format!("{}static int once = [] {{ {statements} return 0; }}();\n", self.history);
        fs_err::write(self.folder.path().join("plugin.cpp"), source)?;
        run_quietly(cmd!("cmake", "--build", "build").dir(self.folder.path()))?;
        Ok(start.elapsed())
    }
}
