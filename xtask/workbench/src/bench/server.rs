//! A built Worker on bare workerd, or on Miniflare where it needs R2.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use toolbooth_builder::{files::files_in, variables::Variables};

use super::load;
use crate::{
    setup::{self, root, run},
    site,
};

pub struct Server {
    process: Child,
    pub port: u16,
    /// From the start of the process to its first reply.
    pub start_ms: f64,
}

impl Drop for Server {
    fn drop(&mut self) {
        // Node stops its workerd when its input closes. Bare workerd has to be killed.
        if self.process.stdin.take().is_none() {
            self.process.kill().ok();
        }
        self.process.wait().ok();
    }
}

impl Server {
    fn start(command: &mut Command, port: u16, first_request: &str) -> Result<Self> {
        let started = Instant::now();
        let mut server = Self { process: command.stdout(Stdio::null()).spawn()?, port, start_ms: 0.0 };
        while let Err(error) = load::ask(port, first_request) {
            ensure!(
                server.process.try_wait()?.is_none() && started.elapsed() < Duration::from_secs(60),
                "the runtime did not start: {error}"
            );
            std::thread::sleep(Duration::from_micros(500));
        }
        server.start_ms = started.elapsed().as_secs_f64() * 1e3;
        Ok(server)
    }

    pub fn fastmcp(provider_url: &str, first_request: &str) -> Result<Self> {
        let python = setup::python_packages("fastmcp", "xtask/runtime/peer/requirements.txt")?;
        let port = toolbooth_ports::pick()?;
        let mut command = Command::new(python);
        command.arg(root().join("xtask/runtime/peer/server.py")).args([&port.to_string(), provider_url]);
        Self::start(command.env("FASTMCP_CHECK_FOR_UPDATES", "off").stdin(Stdio::null()), port, first_request)
    }

    /// On Miniflare. With a port for the debugger, it has `/__probe` too.
    pub fn direct(folder: &Path, variables: &Variables, inspector_port: Option<u16>) -> Result<Self> {
        let scrutiny = if inspector_port.is_some() { site::Scrutiny::Probe } else { site::Scrutiny::None };
        let config = site::write(folder, variables, None, scrutiny)?;
        let port = toolbooth_ports::pick()?;
        let scripts = root().join("xtask/runtime");
        let mut node = setup::node()?;
        node.arg("--no-warnings")
            .arg("--require")
            .arg(scripts.join("exit-with-parent.js"))
            .arg(scripts.join("direct.js"));
        node.arg(config)
            .arg(folder.join("storage"))
            .args([port, toolbooth_ports::pick()?].map(|port| port.to_string()))
            .args(inspector_port.map(|port| port.to_string()));
        Self::start(node.stdin(Stdio::piped()), port, &load::request("GET", "/healthz", "", ""))
    }
}

/// workerd with one Worker compiled into it, so that starting it parses no configuration.
pub struct Program(PathBuf);

impl Program {
    /// The Worker is in `folder/build`. `objects` are its bindings, each with its class.
    pub fn compile(folder: &Path, objects: &[(&str, &str)], variables: &Variables) -> Result<Self> {
        let mut files = files_in(&folder.join("build"))?;
        files.sort_by_key(|(name, _)| name != "index.js");
        let modules = files.iter().filter(|(name, _)| !name.starts_with("probe")).map(|(name, _)| {
            let kind = [(".wasm", "wasm"), (".bin", "data")]
                .into_iter()
                .find(|(ending, _)| name.ends_with(ending))
                .map_or("esModule", |(_, kind)| kind);
            format!("(name = {name:?}, {kind} = embed \"build/{name}\")")
        });
        let texts = variables.iter().map(|(name, text)| format!("(name = {name:?}, text = {text:?})"));
        let bindings = objects
            .iter()
            .map(|(name, class)| format!("(name = {name:?}, durableObjectNamespace = {class:?})"))
            .chain(texts);
        let classes = objects
            .iter()
            .map(|(_, class)| format!("(className = {class:?}, uniqueKey = {class:?}, enableSql = true)"));
        let [modules, bindings, classes] =
            [modules.collect::<Vec<_>>(), bindings.collect(), classes.collect()].map(|list| list.join(", "));
        let deployed = site::without_build()?;
        let date = &deployed["compatibility_date"];
        // The other flag would shut out the provider, which is on loopback.
        let flags = r#"["enable_request_signal"]"#;
        let config = format!(
            r#"using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  sockets = [(name = "http", http = (), service = "main")],
  services = [
    (name = "main", worker = (compatibilityDate = {date}, compatibilityFlags = {flags},
      modules = [{modules}], bindings = [{bindings}],
      durableObjectNamespaces = [{classes}], durableObjectStorage = (localDisk = "disk"))),
    (name = "disk", disk = (writable = true)),
    (name = "internet", network = (allow = ["127.0.0.1/32"])),
  ],
);"#
        );
        fs::write(folder.join("config.capnp"), config)?;
        let program = folder.join("workerd");
        let mut compile = Command::new(root().join("node_modules/workerd/bin/workerd"));
        run(
            compile.arg("compile").arg(folder.join("config.capnp")).stdout(File::create(&program)?),
            "workerd could not compile the Worker.",
        )?;
        fs::set_permissions(&program, fs::metadata(compile.get_program())?.permissions())?;
        Ok(Self(program))
    }

    /// With empty storage.
    pub fn start(&self, first_request: &str) -> Result<Server> {
        let port = toolbooth_ports::pick()?;
        let storage = self.0.with_file_name("disk");
        fs::remove_dir_all(&storage).ok();
        fs::create_dir_all(&storage)?;
        let mut command = Command::new(&self.0);
        command
            .arg(format!("--socket-addr=http=127.0.0.1:{port}"))
            .arg(format!("--directory-path=disk={}", storage.display()));
        Server::start(
            command.stdin(Stdio::null()).stderr(File::create(self.0.with_extension("log"))?),
            port,
            first_request,
        )
        .context("starting workerd")
    }
}
