//! The package that `cargo xtask test` has made, or has been given.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::process::root;

pub fn folder() -> PathBuf {
    std::env::var_os("TEST_PACKAGE").expect("run the tests with `cargo xtask test`").into()
}

/// Whether every gateway that can run from it is to.
pub fn serves_all() -> bool {
    std::env::var_os("TEST_AGAINST_PACKAGE").is_some()
}

/// Its files are links where they can be, so [`replace`] is the way to change one.
pub fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy(&from, &to);
        } else if !to.exists() && fs::hard_link(&from, &to).is_err() {
            fs::copy(from, to).unwrap();
        }
    }
}

pub fn replace(file: &Path, change: impl FnOnce(String) -> String) {
    let text = change(fs::read_to_string(file).unwrap());
    fs::remove_file(file).unwrap();
    fs::write(file, text).unwrap();
}

/// A copy whose Worker has around it what `dev --probe` or `dev --strict` puts there.
pub fn copy_with_probe(to: &Path, is_strict: bool) {
    copy(&folder(), to);
    for script in ["probe.js", "probe-clock.js", "probe-setup.js", "strict.js", "strict-limits.js"] {
        fs::copy(root().join("xtask/runtime").join(script), to.join("worker/build").join(script)).unwrap();
    }
    replace(&to.join("worker/wrangler.toml"), |config| match is_strict {
        false => config.replace("build/index.js", "build/probe.js"),
        true => config
            .replace("build/index.js", "build/strict.js")
            .replace("compatibility_flags = [\"enable", "compatibility_flags = [\"nodejs_als\", \"enable"),
    });
}
