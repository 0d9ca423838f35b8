//! Tells someone who names a stdio MCP server's command how to bring that server in.

use std::path::Path;

use anyhow::{Result, ensure};

use super::fetch::address;

/// A saved list is a file that cannot be run. What is neither that nor a URL is taken for a stdio server's command.
pub fn refuse_command(source: &str) -> Result<()> {
    let is_saved_list = |path: &Path| path.exists() && !is_program(path);
    let looks_like_saved_list = !source.contains(' ') && source.to_lowercase().ends_with(".json");
    ensure!(
        address(source)?.scheme() != "file" || looks_like_saved_list || is_saved_list(Path::new(source)),
        "`{source}` is neither a URL nor a saved list of tools. The gateway cannot run a command, so put a stdio \
         server behind a bridge, and import the bridge's address:\n  \
         npx mcp-proxy --host 127.0.0.1 --port 8080 -- {source}\n  \
         import mcp http://127.0.0.1:8080/mcp --provider ID --out DIR\n\
         Then serve it with --allow-private 127.0.0.1:8080. docs/importing.md has more, under \"A local MCP server\"."
    );
    Ok(())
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
