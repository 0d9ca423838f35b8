//! The two promises: what a release offered still works, and what it stored still opens.
//!
//! `tests/released` has a folder for each release, written by that release's own code.

mod interfaces;
mod messages;
mod narrowing;
mod record;
mod sources;
mod state;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use toolbooth_tests::process::{python, root};

/// These stand for addresses, which differ from run to run.
const PROVIDER: &str = "{provider}";
const GATEWAY: &str = "{gateway}";

struct Release {
    folder: PathBuf,
}

impl Release {
    fn all() -> Vec<Self> {
        let folders = fs::read_dir(root().join("tests/released")).unwrap();
        let releases: Vec<Self> = folders.map(|entry| Self { folder: entry.unwrap().path() }).collect();
        assert!(!releases.is_empty());
        releases
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    fn json(&self, file: &str) -> Value {
        self.text(file).parse().unwrap()
    }
}

/// `action` is `dump` or `load`.
fn storage_text(action: &str, setup_folder: &Path, input: &str) -> String {
    let mut command = Command::new(python());
    command.arg(root().join("tests/python/storage_text.py")).arg(action).arg(setup_folder.join("state/storage/v3"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}
