//! Three nodes over SeaweedFS, all on loopback.

use std::{io::Write, net::TcpStream, path::PathBuf, time::Duration};

use serde_json::json;

use crate::{
    Client, Runner, Setup, eventually,
    process::{Group, free_port, scratch, signal, text},
    store_proxy,
};

const BUCKET: &str = "toolbooth";
const ACCESS_KEY: &str = "made-up";
const SECRET_KEY: &str = "made-up-too";

pub struct Store {
    arguments: Vec<String>,
    url: String,
    pub process: Group,
}

impl Store {
    fn spawn(arguments: &[String]) -> Group {
        let program: PathBuf = std::env::var_os("TEST_SEAWEEDFS").expect("run `cargo xtask soak --cluster`").into();
        Group::start(&program, arguments, &[])
    }

    pub async fn start() -> Self {
        let folder = scratch("cluster-store");
        let fixed = "server -ip=127.0.0.1 -ip.bind=127.0.0.1 -filer -s3 -s3.port.iceberg=0 -master.telemetry=false \
            -master.volumeSizeLimitMB=256 -volume.max=100";
        let mut arguments: Vec<String> = fixed.split(' ').map(String::from).collect();
        let s3_port = free_port();
        let ports = "master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc";
        arguments.extend(ports.split(' ').map(|name| format!("-{name}={}", free_port())));
        arguments.extend([format!("-s3.port={s3_port}"), format!("-dir={}", text(&folder))]);
        // The harness itself signs nothing.
        let keys = json!([{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]);
        let identities = json!([{"name": "anonymous", "actions": ["Admin"]}, {"name": "nodes", "credentials": keys, "actions": ["Admin"]}]);
        let config = folder.join("s3.json");
        std::fs::write(&config, json!({"identities": identities}).to_string()).unwrap();
        arguments.push(format!("-s3.config={}", text(&config)));
        let store = Self { process: Self::spawn(&arguments), arguments, url: store_proxy::start(s3_port) };
        store.until_writable().await;
        store.assert_keeps_no_cut_write().await;
        store
    }

    /// A node that is killed can leave such a write, and workerd cannot take an object over past an empty part of its log.
    async fn assert_keeps_no_cut_write(&self) {
        let mut socket = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        socket
            .write_all(format!("PUT /{BUCKET}/cut HTTP/1.1\r\nhost: s3\r\ncontent-length: 9\r\n\r\n").as_bytes())
            .unwrap();
        crate::pause(200).await;
        drop(socket);
        crate::pause(500).await;
        assert_eq!(Client::new(&self.url, "").get(&format!("/{BUCKET}/cut")).await.status, 404);
    }

    /// It answers some seconds before it can store anything.
    async fn until_writable(&self) {
        let client = Client::with_patience(&self.url, "", Duration::from_secs(5));
        let write = async || {
            client.request("PUT", &format!("/{BUCKET}")).send().await.ok()?;
            let written =
                client.request("PUT", &format!("/{BUCKET}/trial")).json(&json!(["a trial"])).send().await.ok()?;
            written.status().is_success().then_some(())
        };
        eventually("SeaweedFS to take a write", 120, write).await;
    }

    pub async fn crash_and_restart(&mut self) {
        self.process.kill();
        self.process = Self::spawn(&self.arguments);
        self.until_writable().await;
    }
}

pub struct Node {
    setup: Setup,
    pub process: Group,
}

impl Node {
    /// `setup` has what all the nodes share.
    pub async fn start(setup: Setup, store: &Store) -> Self {
        let setup = setup
            .run_by(Runner::Package)
            .on_port(free_port())
            .flag("--cluster-bucket", format!("s3://{BUCKET}/cluster"))
            .flag("--cluster-addr", format!("127.0.0.1:{}", free_port()))
            .env("AWS_ENDPOINT_URL", &store.url)
            .env("AWS_REGION", "us-east-1")
            .env("AWS_ACCESS_KEY_ID", ACCESS_KEY)
            .env("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
        let node = Self { process: setup.spawn(), setup };
        node.until_serving().await;
        node
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.setup.port)
    }

    pub async fn until_serving(&self) {
        let client = Client::with_patience(&self.url(), "", Duration::from_secs(2));
        eventually("a node to serve", 180, async || client.request("GET", "/healthz").send().await.ok()).await;
    }

    /// For a node that has ended.
    pub async fn start_again(&mut self) {
        let log = self.process.output().join("\n");
        std::fs::write(self.setup.folder.join(format!("{}.log", self.process.id())), log).unwrap();
        self.process = self.setup.spawn();
        self.until_serving().await;
    }

    /// Returns once it has ended.
    pub async fn stop(&mut self) {
        self.process.signal("TERM");
        while self.process.succeeded().is_none() {
            crate::pause(50).await;
        }
        assert_eq!(self.process.succeeded(), Some(true));
    }

    /// As if its whole machine stood still.
    pub async fn pause(&self, seconds: u64) {
        let processes = [self.process.id(), self.process.child("workerd").expect("it has a runtime")];
        processes.iter().for_each(|id| signal(*id, "STOP"));
        crate::pause(seconds * 1_000).await;
        processes.iter().rev().for_each(|id| signal(*id, "CONT"));
    }
}
