//! Installs the tools that the checkout lacks, at pinned versions.

use std::{
    ffi::OsString,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use anyhow::{Context, Result, bail};
use toolbooth_builder::{Home, progress};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub const XTASK: &str = "xtask";
pub const WORKBENCH: &str = "xtask-workbench";

#[derive(Clone, Copy)]
pub enum Profile {
    /// Quick to compile.
    Quick,
    /// Quick to run.
    Optimized,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the checkout")
}

pub fn home() -> Home {
    Home {
        catalog: root().join("catalog-src"),
        models: root().join(".toolbooth/models"),
        variable_files: vec![root().join(".dev.vars")],
    }
}

pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Says when `work` begins and, if it was slow, when it ends. Several steps can be under way at once.
pub fn step<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    const SLOW_SECONDS: u64 = 3;
    progress(name);
    let started = Instant::now();
    let value = work()?;
    let seconds = started.elapsed().as_secs();
    if seconds >= SLOW_SECONDS {
        progress(&format!("{name}: done in {seconds} s"));
    }
    Ok(value)
}

/// Downloads wait for the network, and a build ends in one long step, so other work fits beside them.
pub fn side_by_side<const N: usize>(jobs: [&(dyn Fn() -> Result<()> + Sync); N]) -> Result<()> {
    std::thread::scope(|scope| {
        for thread in jobs.map(|job| scope.spawn(job)) {
            thread.join().ok().context("a step of the set-up panicked")??;
        }
        Ok(())
    })
}

impl Profile {
    fn name_and_folder(self) -> (&'static str, &'static str) {
        match self {
            Self::Quick => ("dev", "debug"),
            Self::Optimized => ("fast", "fast"),
        }
    }
}

/// Where the package's program is, once it is compiled.
pub fn program(package: &str, profile: Profile) -> PathBuf {
    let (_, folder) = profile.name_and_folder();
    target_dir().join(folder).join(package).with_extension(std::env::consts::EXE_EXTENSION)
}

/// Returns the path of the package's program.
pub fn compile(package: &str, profile: Profile) -> Result<PathBuf> {
    let (name, _) = profile.name_and_folder();
    let program = program(package, profile);
    let mut build = cargo();
    build.args(["build", "--package", package, "--profile", name]);
    if program.exists() {
        build.arg("--quiet");
    } else {
        progress(&format!("Compiling {package} with the {name} profile, once"));
    }
    run(&mut build, "It did not compile.")?;
    Ok(program)
}

/// Has another program carry out this command line. It returns only with an error.
pub fn hand_over(package: &str, profile: Profile) -> Result<()> {
    let mut program = Command::new(compile(package, profile)?);
    program.args(std::env::args_os().skip(1));
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut program).into());
    #[cfg(not(unix))]
    std::process::exit(program.status()?.code().unwrap_or(1))
}

pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    // `cargo run` sets these for the xtask, and ring would be compiled again each time that they come or go.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

/// `advice` says what to do if it fails.
pub fn run(command: &mut Command, advice: &str) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => bail!("`{program}` ended with {status}. {advice}"),
        Err(error) => bail!("`{program}` could not be started: {error}. {advice}"),
    }
}

/// Keeps two xtasks from doing the same work at once. Dropping it lets the next one in.
pub fn lock(name: &str) -> Result<File> {
    fs::create_dir_all(target_dir())?;
    let file = File::create(target_dir().join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
}

/// Runs `install` unless `folder` was last installed from the same `pins`.
fn install_once(folder: &Path, pins: &str, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let _lock = lock("setup")?;
    let wanted = fs::read(root().join(pins)).with_context(|| format!("reading {pins}"))?;
    let stamp = folder.join(".installed-from");
    if !fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
        install()?;
        fs::write(stamp, wanted)?;
    }
    Ok(())
}

pub fn wasm_target() -> Result<()> {
    let libraries = Command::new("rustc")
        .args(["--print", "target-libdir", "--target", WASM_TARGET])
        .current_dir(root())
        .output()?;
    if Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        return Ok(());
    }
    progress("Installing Rust's WebAssembly target");
    let advice = "Install the standard library for wasm32-unknown-unknown the way that you installed Rust.";
    run(Command::new("rustup").args(["target", "add", WASM_TARGET]).current_dir(root()), advice)
}

pub fn node_tools() -> Result<()> {
    npm_packages(".", "wrangler and Node 22")
}

pub fn npm_packages(folder: &str, what: &str) -> Result<()> {
    install_once(&root().join(folder).join("node_modules"), &format!("{folder}/package-lock.json"), || {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.args(["ci", "--include=dev", "--loglevel=error", "--no-audit", "--no-fund"])
            .current_dir(root().join(folder));
        let advice = "Install Node and npm, and check that npm can reach its registry.";
        step(&format!("Installing {what} into {folder}/node_modules"), || run(&mut npm, advice))
    })
}

/// The tests use servers and clients that we did not write, and some of those are Python.
pub fn python_tools() -> Result<()> {
    python_packages("python", "tests/python/requirements.txt")?;
    // They need an older MCP library than the one above.
    python_packages("frameworks", "tests/python/frameworks.txt").map(drop)
}

/// Returns the Python that has them.
pub fn python_packages(name: &str, requirements: &str) -> Result<PathBuf> {
    let folder = root().join(".toolbooth").join(name);
    install_once(&folder, requirements, || {
        progress(&format!("Installing Python packages into .toolbooth/{name}"));
        let advice = "The tests need Python 3.10 or later with its venv module, and pip's registry.";
        run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&folder), advice)?;
        let mut pip = Command::new(folder.join("bin/python"));
        run(
            pip.args(["-m", "pip", "install", "--quiet", "--no-compile", "-r", requirements]).current_dir(root()),
            advice,
        )
    })?;
    Ok(folder.join("bin/python"))
}

/// An S3 server for the cluster's soak. Returns its program.
pub fn seaweedfs() -> Result<PathBuf> {
    let folder = root().join(".toolbooth/seaweedfs");
    let program = folder.join("bin/weed");
    if !program.exists() {
        let mut install = Command::new("micromamba");
        install.args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        install.arg(&folder).arg("seaweedfs=4.18");
        let advice = "The cluster's soak needs micromamba, and conda-forge.";
        step("Installing SeaweedFS into .toolbooth/seaweedfs", || run(&mut install, advice))?;
    }
    Ok(program)
}

/// Wrangler needs a newer Node than many machines have, so the checkout's own comes first on the path.
pub fn node() -> Result<Command> {
    let tools = root().join("node_modules/.bin");
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path: OsString = std::env::join_paths([tools].into_iter().chain(std::env::split_paths(&inherited)))?;
    let mut command = Command::new(root().join("node_modules/node/bin/node"));
    command.env("PATH", path).env("WRANGLER_SEND_METRICS", "false").env("CLOUDFLARE_CF_FETCH_ENABLED", "false");
    Ok(command)
}
