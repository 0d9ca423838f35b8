//! `cargo xtask dev`: the gateway and the sandbox provider on loopback.

use std::{
    fs::{self, File},
    net::Ipv4Addr,
    path::{Path, PathBuf},
    process::Stdio,
    sync::OnceLock,
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{
    net::TcpListener,
    process::{Child, Command},
    sync::oneshot,
};
use toolbooth_builder::{
    control::{Control, TOKEN_VARIABLE},
    model::Model,
    progress,
    recipe::{Built, Recipe},
    sources::Sources,
    variables::ADMIN_TOKEN,
    watch::Watcher,
};

use crate::{
    build,
    greeting::greet,
    local_account::Local,
    setup::{self, home, root},
    site::{self, Scrutiny},
};

const STOP_TIME_MAX: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub sources: Sources,
    /// 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8787)]
    port: u16,
    /// Where accounts, keys and runs are kept [default: .toolbooth/state]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Serve without wrangler's proxy, for measuring
    #[arg(long)]
    direct: bool,
    /// Optimize the Worker as a deploy does, which takes minutes
    #[arg(long)]
    release: bool,
    /// Allow each address and each key this many requests a minute [default: no limit]
    #[arg(long, value_name = "N")]
    rate_limit: Option<u32>,
    /// Open the runtime's debugger on this port
    #[arg(long, value_name = "N")]
    inspector_port: Option<u16>,
    /// Count memory, rows and alarms, and report them at /__probe
    #[arg(long)]
    probe: bool,
    /// Also log each of Cloudflare's limits that is passed, which local workerd does not enforce
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    model: Model,
}

async fn listen(port: u16) -> std::io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
}

impl Options {
    fn scrutiny(&self) -> Scrutiny {
        if self.strict {
            Scrutiny::Strict
        } else if self.probe {
            Scrutiny::Probe
        } else {
            Scrutiny::None
        }
    }
}

pub async fn serve(options: Options) -> Result<()> {
    let state = std::path::absolute(options.state.clone().unwrap_or_else(|| root().join(".toolbooth/state")))?;
    fs::create_dir_all(&state).with_context(|| format!("creating {}", state.display()))?;
    let state_lock = File::create(state.join("dev.lock"))?;
    state_lock
        .try_lock()
        .ok()
        .with_context(|| format!("another `dev` is using {}; give this one its own --state", state.display()))?;
    let port = if options.port == 0 { toolbooth_ports::pick()? } else { options.port };
    let reserved =
        listen(port).await.with_context(|| format!("port {port} is not free; choose another with --port"))?;

    let mut local = Local::load(&state)?;
    let sandbox = match listen(local.sandbox_port).await {
        Ok(listener) => listener,
        Err(_) => listen(0).await?,
    };
    local.sandbox_port = sandbox.local_addr()?.port();
    local.save(&state)?;

    let site = state.join("site");
    let sandbox_url = Some(format!("http://{}", sandbox.local_addr()?));
    let recipe = Recipe {
        home: home(),
        sources: options.sources.clone(),
        out: site.join("build"),
        options: toolbooth_compiler::Options { sandbox_url, ..Default::default() },
        model: options.model.clone(),
        all_warnings: false,
    };
    let watcher = Watcher::new(recipe);
    let secrets = OnceLock::new();
    let build_catalog = || watcher.recipe.build().map(|built| drop(secrets.set(built.settings)));
    let build_worker = || build::worker(&site.join("build"), options.release);
    setup::side_by_side([&build_catalog, &setup::node_tools, &build_worker])?;
    let mut variables = home().variables(&secrets.into_inner().unwrap_or_default())?;
    let admin_token = variables.entry(ADMIN_TOKEN.to_owned()).or_insert(local.admin_token.clone()).clone();
    let control_port = toolbooth_ports::pick()?;
    let control = Control::new((Ipv4Addr::LOCALHOST, control_port).into())?;
    if options.direct {
        variables.insert(TOKEN_VARIABLE.to_owned(), control.token().to_owned());
    }
    let config = site::write(&site, &variables, options.rate_limit, options.scrutiny())?;

    let (is_direct, rate_limit, scrutiny) = (options.direct, options.rate_limit, options.scrutiny());
    let token = admin_token.clone();
    let serve_anew = move |built: Built| {
        if is_direct {
            return control.change_catalog(&built.bundle, &home().provider_settings(&built.settings)?);
        }
        // Wrangler starts its runtime again when it sees the files change.
        let mut variables = home().variables(&built.settings)?;
        variables.insert(ADMIN_TOKEN.to_owned(), token.clone());
        site::write(&site, &variables, rate_limit, scrutiny).map(drop)
    };
    tokio::spawn(toolbooth_sandbox::serve(sandbox));
    drop(reserved);
    let mut runtime = start_runtime(&options, &config, &state, [port, control_port])?;
    let lifeline = runtime.stdin.take();
    let (greeted, greeting) = oneshot::channel();
    std::thread::spawn(move || {
        greeted.send(greet(&format!("http://127.0.0.1:{port}"), &admin_token, local, &state)).ok();
        watcher.start(serve_anew);
    });
    let outcome = tokio::select! {
        biased;
        stopped = told_to_stop() => stopped,
        status = runtime.wait() => Err(anyhow::anyhow!("the runtime ended with {}", status?)),
        Ok(Err(error)) = greeting => Err(error),
    };
    drop(lifeline);
    if tokio::time::timeout(STOP_TIME_MAX, runtime.wait()).await.is_err() {
        runtime.kill().await?;
    }
    outcome
}

async fn told_to_stop() -> Result<()> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
        _ = terminate.recv() => Ok(()),
    }
}

fn start_runtime(options: &Options, config: &Path, state: &Path, [port, control_port]: [u16; 2]) -> Result<Child> {
    let scripts = root().join("xtask/runtime");
    let storage = state.join("storage");
    let mut node = Command::from(setup::node()?);
    node.arg("--no-warnings").arg("--require").arg(scripts.join("exit-with-parent.js"));
    if options.direct {
        progress("Starting workerd");
        node.arg(scripts.join("direct.js"))
            .arg(config)
            .arg(storage)
            .args([port, control_port].map(|port| port.to_string()));
        node.args(options.inspector_port.map(|port| port.to_string()));
    } else {
        progress("Starting wrangler dev");
        node.arg(root().join("node_modules/wrangler/wrangler-dist/cli.js")).arg("dev").arg("--config").arg(config);
        node.args(["--ip", "127.0.0.1", "--port", &port.to_string(), "--show-interactive-dev-session=false"]);
        node.args(["--inspector-port", &options.inspector_port.unwrap_or(0).to_string()])
            .arg("--persist-to")
            .arg(storage);
    }
    // Wrangler would otherwise look for updates, and register the Worker's name for the whole machine.
    node.env("WRANGLER_HIDE_BANNER", "true").env("WRANGLER_REGISTRY_PATH", state.join("registry"));
    node.current_dir(config.parent().unwrap_or(state))
        .stdin(Stdio::piped())
        .spawn()
        .context("starting Node from node_modules")
}
