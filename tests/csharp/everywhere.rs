//! The same programs on .NET.

use crate::support::{Project, succeed};
use std::process::Command;

const NO_PACKAGE_SOURCES: &str = "<configuration><packageSources><clear /></packageSources></configuration>";

#[test]
fn zoo() {
    super::zoo(on_dotnet);
}

#[test]
fn box2d() {
    super::box2d(on_dotnet);
}

#[test]
fn tinyxml2() {
    super::tinyxml2(on_dotnet);
}

fn on_dotnet(project: &Project, namespace: &str) -> String {
    project.write("nuget.config", NO_PACKAGE_SOURCES);
    let options =
        ["--output", "net", "-c", "Release", "-p:OutputType=Exe", "-warnaserror", "--disable-build-servers"];
    succeed(dotnet(project).args(["build", &format!("out/{namespace}.csproj")]).args(options));
    // Optimised code from the start lets go of an object soonest.
    succeed(dotnet(project).arg(format!("net/{namespace}.dll")).env("DOTNET_TieredCompilation", "0"))
}

fn dotnet(project: &Project) -> Command {
    let mut command = Command::new("dotnet");
    command.current_dir(&project.root).env("DOTNET_CLI_HOME", &project.root);
    for name in [
        "CLI_TELEMETRY_OPTOUT",
        "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE",
        "SKIP_WORKLOAD_INTEGRITY_CHECK",
        "SYSTEM_GLOBALIZATION_INVARIANT",
    ] {
        command.env(format!("DOTNET_{name}"), "true");
    }
    command
        .env("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false")
        .env("DOTNET_ADD_GLOBAL_TOOLS_TO_PATH", "false");
    command
}
