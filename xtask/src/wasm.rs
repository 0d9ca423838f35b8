//! Compiles the Worker and generates its JavaScript bindings.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use toolbooth_builder::progress;
use wasm_bindgen_cli_support::Bindgen;

use crate::setup::{self, WASM_TARGET, cargo, run, step};

/// Runs wasm-opt on the Worker in `out`. It takes minutes, so its last result is kept.
pub fn shrink(out: &Path) -> Result<()> {
    setup::npm_packages("xtask/optimizer", "wasm-opt")?;
    let wasm = out.join("toolbooth_bg.wasm");
    let kept = setup::target_dir().join("wasm-opt");
    let result = kept.join(toolbooth_wire::text::digest(fs::read(&wasm)?, 32));
    if !result.exists() {
        progress("Running wasm-opt, which takes a few minutes");
        fs::remove_dir_all(&kept).ok();
        fs::create_dir_all(&kept)?;
        let mut optimize = setup::node()?;
        optimize
            .arg(setup::root().join("xtask/optimizer/node_modules/binaryen/bin/wasm-opt"))
            .arg(&wasm)
            // The bindings' abort handler uses exceptions, which the wasm does not declare.
            .args(["-O2", "--strip-debug", "--enable-exception-handling", "-o"])
            .arg(kept.join("partial"));
        run(&mut optimize, "wasm-opt failed.")?;
        fs::rename(kept.join("partial"), &result)?;
    }
    Ok(fs::copy(result, wasm).map(drop)?)
}

/// Returns the folder that holds the wasm and its bindings.
pub fn build(optimized: bool) -> Result<PathBuf> {
    build_package("toolbooth-worker", optimized)
}

pub fn build_package(package: &str, optimized: bool) -> Result<PathBuf> {
    let _lock = setup::lock("worker")?;
    setup::wasm_target()?;
    let profile = if optimized { "edge" } else { "edge-dev" };
    let mut compile = cargo();
    compile.args(["build", "--package", package, "--target", WASM_TARGET, "--profile", profile]);
    step("Building the Worker", || run(&mut compile, "The Worker did not compile."))?;

    let folder = setup::target_dir().join(WASM_TARGET).join(profile);
    let compiled = folder.join(format!("{}.wasm", package.replace('-', "_")));
    let bound = folder.join(package);
    let stamp = format!("{:?}", fs::metadata(&compiled)?.modified()?);
    let stamp_file = bound.with_extension("stamp");
    if !fs::read_to_string(&stamp_file).is_ok_and(|previous| previous == stamp) {
        step("Generating its bindings", || generate_bindings(&compiled, &bound))?;
        fs::write(stamp_file, stamp)?;
    }
    Ok(bound)
}

fn generate_bindings(compiled: &Path, out: &Path) -> Result<()> {
    fs::remove_dir_all(out).ok();
    let mut bindgen = Bindgen::new();
    bindgen.input_path(compiled).out_name("toolbooth").module(true)?.typescript(false);
    // These let worker/index.js start the instance again after a trap.
    bindgen.reset_state_function(true).force_enable_abort_handler(true).generate(out)?;
    // Importing a wasm file in Workers already gives the compiled module.
    let script = out.join("toolbooth.js");
    let bindings = fs::read_to_string(&script)?.replace("import source ", "import ");
    let digest = toolbooth_wire::text::digest(fs::read(compiled)?, 16);
    Ok(fs::write(&script, format!("{bindings}\nexport const WASM_DIGEST = \"{digest}\";\n"))?)
}
