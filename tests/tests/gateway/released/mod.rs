//! The two promises: what a release offered still works, and what it stored still opens.
//!
//! `tests/released` has a folder for each release, written by that release's own code.

mod features;
mod interfaces;
mod narrowing;
mod record;
mod record_features;
mod sources;
mod state;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use toolbooth_tests::{
    Account, Client, Gateway, Runner, Setup, check_has,
    process::{free_port, python, root},
    provider,
};
use toolbooth_wire::Millis;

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

    /// With today's addresses.
    fn text_for(&self, setup: &Setup, file: &str) -> String {
        let origin = format!("http://127.0.0.1:{}", setup.port);
        self.text(file).replace(PROVIDER, &provider::URL).replace(GATEWAY, &origin)
    }

    /// The setup with its clock at the moment of a recording, and that recording's facts.
    fn as_recorded(&self, prefix: &str, setup: Setup) -> (Setup, Value) {
        // Tokens are for one origin, which must be known before the storage is loaded.
        let setup = setup.run_by(Runner::Development).on_port(free_port());
        let facts: Value = self.text_for(&setup, &format!("{prefix}facts.json")).parse().unwrap();
        let recorded_at: Millis = serde_json::from_value(facts["recorded_at"].clone()).unwrap();
        (setup.clock_at(recorded_at), facts)
    }

    fn json(&self, file: &str) -> Value {
        self.text(file).parse().unwrap()
    }
}

/// A gateway on a release's storage, with its clock at the moment of the recording.
struct Reopened {
    gateway: Gateway,
    facts: Value,
}

impl Reopened {
    /// `prefix` chooses among the release's recordings. `prepare` sees the facts before the gateway starts.
    fn start(release: &Release, prefix: &str, setup: Setup, prepare: impl FnOnce(&Value)) -> Self {
        let (setup, facts) = release.as_recorded(prefix, setup);
        storage_text("load", &setup.folder, &release.text_for(&setup, &format!("{prefix}storage.txt")));
        prepare(&facts);
        Self { gateway: setup.start(), facts }
    }

    /// With the recording's facts and clock, and none of its storage.
    fn empty(release: &Release, prefix: &str, setup: Setup) -> Self {
        let (setup, facts) = release.as_recorded(prefix, setup);
        Self { gateway: setup.start(), facts }
    }

    fn fact(&self, name: &str) -> &str {
        self.facts[name].as_str().expect(name)
    }

    fn client(&self, credential: &str) -> Client {
        Client::new(&self.gateway.url, self.fact(credential))
    }

    fn account(&self, name: &str) -> Account {
        let id = self.fact(&format!("{name}_id")).to_owned();
        Account { id, key_id: String::new(), owner: self.client(&format!("{name}_key")) }
    }

    /// `owner` reads what is not the operator's.
    async fn check_readings(&self, owner: &Client, readings: &Value) {
        for (path, recorded) in readings.as_object().unwrap() {
            let reader = if path.starts_with("/admin/") { self.gateway.admin() } else { owner.clone() };
            let mut read: Value = reader.get(path).await.ok().clone();
            if let Some(Value::Array(accounts)) = read.get_mut("accounts") {
                // `dev` has just made an account of its own.
                accounts.remove(0);
            }
            check_has(&read, recorded);
        }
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
