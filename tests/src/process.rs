//! Child processes that cannot outlive the tests.

use std::{
    ffi::OsStr,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are inside the checkout")
}

pub fn xtask() -> PathBuf {
    std::env::var_os("TOOLBOOTH_XTASK").expect("run the tests with `cargo xtask test`").into()
}

pub fn python() -> PathBuf {
    root().join(".toolbooth/python/bin/python")
}

/// An empty folder that is kept after the test, for a look at what went wrong.
pub fn scratch(name: &str) -> PathBuf {
    let folder = root().join(".toolbooth/tests").join(name);
    std::fs::remove_dir_all(&folder).ok();
    std::fs::create_dir_all(&folder).expect("the scratch folder can be made");
    folder
}

pub fn free_port() -> u16 {
    toolbooth_ports::pick().expect("a port is free")
}

/// A program in a process group of its own. When our end of its input closes, the whole group gets `kill -9`.
pub struct Group {
    shell: Child,
    output: Arc<Mutex<Vec<String>>>,
}

impl Group {
    pub fn start(program: &Path, arguments: &[impl AsRef<OsStr>], env: &[(String, String)]) -> Self {
        const WATCH: &str = r#"exec 3<&0; (read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 2>&1 3<&- </dev/null"#;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCH, "sh"]).arg(program).args(arguments).envs(env.iter().cloned()).current_dir(root());
        let mut shell =
            command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("sh starts");
        let (output, pipe) = (Arc::new(Mutex::new(Vec::new())), shell.stdout.take().expect("output is piped"));
        let lines = output.clone();
        std::thread::spawn(move || {
            BufReader::new(pipe).lines().map_while(Result::ok).for_each(|line| lines.lock().unwrap().push(line))
        });
        Self { shell, output }
    }

    /// The program's process id, which is also the group's.
    pub fn id(&self) -> u32 {
        self.shell.id()
    }

    pub fn output(&self) -> Vec<String> {
        self.output.lock().unwrap().clone()
    }

    pub fn has_ended(&mut self) -> bool {
        // `try_wait` leaves our end of the input open, so it does not set off the kill.
        self.shell.try_wait().is_ok_and(|status| status.is_some())
    }

    /// What follows `marker` on the first line that has it.
    pub fn wait_for(&mut self, marker: &str) -> String {
        let start = Instant::now();
        loop {
            let ended = self.has_ended();
            std::thread::sleep(Duration::from_millis(25));
            let output = self.output();
            if let Some((_, rest)) = output.iter().find_map(|line| line.split_once(marker)) {
                return rest.trim().to_owned();
            }
            assert!(!ended && start.elapsed() < Duration::from_secs(300), "no `{marker}` in:\n{}", output.join("\n"));
        }
    }

    /// `name` is such as `TERM`. Only the program gets it, and not its group.
    pub fn signal(&self, name: &str) {
        signal(self.id(), name);
    }

    /// The process that the program has started under this name.
    pub fn child(&self, name: &str) -> Option<u32> {
        let found =
            Command::new("pgrep").args(["-P", &self.id().to_string(), "-x", name]).output().expect("pgrep runs");
        String::from_utf8_lossy(&found.stdout).trim().parse().ok()
    }

    /// `None` until it has ended.
    pub fn succeeded(&mut self) -> Option<bool> {
        self.shell.try_wait().ok()?.map(|status| status.success())
    }

    pub fn kill(&mut self) {
        // Waiting closes the input first.
        self.shell.wait().ok();
        let start = Instant::now();
        // The reader lets go once every process that shared the output is gone.
        while Arc::strong_count(&self.output) > 1 && start.elapsed() < Duration::from_secs(10) {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn signal(process_id: u32, name: &str) {
    let sent = Command::new("sh").args(["-c", &format!("kill -{name} {process_id}")]).status().expect("sh starts");
    assert!(sent.success(), "there is no process {process_id}");
}

/// The checkout's own Node.
pub fn node() -> PathBuf {
    root().join("node_modules/node/bin/node")
}

pub fn cli() -> PathBuf {
    xtask().with_file_name("toolbooth")
}

/// Runs a command to its end without holding up the test's other tasks.
pub async fn finished(mut command: Command) -> Finished {
    let output = tokio::task::spawn_blocking(move || command.output()).await.unwrap().expect("the program starts");
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Finished { code: output.status.code(), out, err }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Finished {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}\n{}", self.out, self.err);
        self
    }

    /// Its last line of output.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        self.out.lines().last().unwrap_or_default().parse().unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }
}

/// Runs `cargo xtask` with these arguments, in at most 2 GB.
pub async fn task(arguments: &[&str]) -> Finished {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 2000000; exec "$@""#, "sh"]).arg(xtask()).args(arguments).current_dir(root());
    finished(command).await
}

/// Waits until something listens on a loopback port.
pub async fn until_listening(port: u16) {
    crate::eventually("the server to listen", 120, async || std::net::TcpStream::connect(("127.0.0.1", port)).ok())
        .await;
}

pub fn text(path: &Path) -> &str {
    path.to_str().expect("the path is UTF-8")
}
