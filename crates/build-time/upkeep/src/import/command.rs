//! Tells someone who names a stdio MCP server's command how to bring that server in.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::{Parser, error::ErrorKind};

use super::fetch::address;

fn bridge_advice(command: &str) -> String {
    format!(
        "The gateway cannot run a command, so put a stdio server behind a bridge, and import the bridge's address:\n  \
         npx mcp-proxy --host 127.0.0.1 --port 8080 -- {command}\n  \
         import mcp http://127.0.0.1:8080/mcp --provider ID --out DIR\n\
         Then serve it with --allow-private 127.0.0.1:8080. docs/importing.md has more, under \"A local MCP server\"."
    )
}

/// A command that is not in quotes fails as arguments that nobody knows.
pub fn parse_with_advice<T: Parser>() -> T {
    T::try_parse().unwrap_or_else(|error| {
        let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        let imports_mcp = words.windows(2).any(|pair| pair == ["import", "mcp"]);
        if imports_mcp && error.kind() == ErrorKind::UnknownArgument {
            eprintln!("note: if that is a server's command, it cannot be imported. {}\n", bridge_advice("COMMAND"));
        }
        error.exit()
    })
}

/// A saved list is a file that cannot be run. What is neither that nor a URL is taken for a stdio server's command.
pub fn refuse_command(source: &str) -> Result<()> {
    let (path, is_one_word) = (Path::new(source), !source.contains(' '));
    let is_named_as_list = source.to_lowercase().ends_with(".json") && (is_one_word || path.exists());
    if address(source)?.scheme() != "file" || is_named_as_list || (path.exists() && !is_program(path)) {
        return Ok(());
    }
    let host_and_port = source.split('/').next().and_then(|start| start.rsplit_once(':'));
    let lacks_scheme = is_one_word && host_and_port.is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    ensure!(!lacks_scheme, "an address starts with http:// or https://, and `{source}` does not");
    bail!("`{source}` is neither a URL nor a saved list of tools. {}", bridge_advice(source))
}

fn is_program(path: &Path) -> bool {
    const SCRIPTS: [&str; 7] = ["js", "mjs", "cjs", "ts", "py", "sh", "exe"];
    let has_scripts_name = path.extension().is_some_and(|ending| SCRIPTS.iter().any(|script| ending == *script));
    #[cfg(unix)]
    if path.metadata().is_ok_and(|about| std::os::unix::fs::MetadataExt::mode(&about) & 0o111 != 0) {
        return true;
    }
    has_scripts_name
}
