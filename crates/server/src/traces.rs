//! Passes workerd's traces on to the operator's collector, once they have been scrubbed.

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use axum::{Router, body::Bytes, extract::DefaultBodyLimit, routing::post};
use percent_encoding::percent_decode_str;
use toolbooth_builder::{
    loopback::random_text,
    variables::{Variables, setting},
};
use ureq::http::{HeaderMap, HeaderName};

use crate::spans::Export;

/// workerd gathers up to 1 MiB, and one invocation's spans can pass that.
const EXPORT_BYTES_MAX: usize = 16 * 1024 * 1024;
/// Less than workerd waits, so that its bound on requests under way holds here too.
const SEND_TIME_MAX: Duration = Duration::from_secs(8);

/// Where workerd is to send its spans.
pub struct Relay {
    pub address: SocketAddr,
    /// It is random, so that no other user of the machine can send under the collector's headers.
    pub path: String,
    pub sample_ratio: f64,
}

struct Collector {
    http: ureq::Agent,
    url: String,
    headers: HeaderMap,
    is_failing: AtomicBool,
}

/// The standard has a setting for traces win over the one for all signals.
fn exporter_setting(variables: &Variables, name: &str) -> Option<String> {
    setting(variables, &format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| setting(variables, &format!("OTEL_EXPORTER_OTLP_{name}")))
}

impl Collector {
    fn from_settings(variables: &Variables) -> Result<Option<Self>> {
        let for_all = setting(variables, "OTEL_EXPORTER_OTLP_ENDPOINT");
        let for_all = for_all.map(|base| format!("{}/v1/traces", base.trim_end_matches('/')));
        let Some(url) = setting(variables, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or(for_all) else { return Ok(None) };
        let is_http = url::Url::parse(&url).is_ok_and(|url| url.scheme().starts_with("http"))
            && exporter_setting(variables, "PROTOCOL").is_none_or(|protocol| protocol.starts_with("http/"));
        ensure!(is_http, "traces go by OTLP over HTTP, to an endpoint such as http://127.0.0.1:4318");

        let header = |pair: &str| {
            let (name, value) = pair.split_once('=')?;
            let value = percent_decode_str(value.trim()).decode_utf8().ok()?.parse().ok()?;
            Some((name.trim().parse::<HeaderName>().ok()?, value))
        };
        let pairs = exporter_setting(variables, "HEADERS").unwrap_or_default();
        let headers = pairs.split(',').filter(|pair| !pair.trim().is_empty()).map(header).collect::<Option<_>>();
        let headers = headers.context("OTEL_EXPORTER_OTLP_HEADERS is like name=value,other=value")?;
        Ok(Some(Self { http: toolbooth_embedder::http(), url, headers, is_failing: AtomicBool::new(false) }))
    }

    fn send(&self, export: &[u8]) -> Result<()> {
        let export: Export = serde_json::from_slice(export).ok().context("the runtime's spans cannot be read")?;
        let request = self.http.post(&self.url).header("content-type", "application/json");
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = request.config().max_redirects(0).timeout_global(Some(SEND_TIME_MAX)).build();
        request.send(serde_json::to_vec(&export.scrubbed())?)?.body_mut().read_to_vec()?;
        Ok(())
    }

    /// What cannot be sent is dropped, as workerd itself would drop it.
    fn pass_on(&self, export: &[u8]) {
        let failure = self.send(export).err();
        let was_failing = self.is_failing.swap(failure.is_some(), Ordering::Relaxed);
        if let Some(error) = failure.filter(|_| !was_failing) {
            eprintln!("warning: traces are not reaching the collector: {error:#}");
        }
    }
}

impl Relay {
    /// `None` if no collector is set.
    pub fn start(variables: &Variables) -> Result<Option<Self>> {
        let Some(collector) = Collector::from_settings(variables)?.map(Arc::new) else { return Ok(None) };
        let ratio = setting(variables, "OTEL_TRACES_SAMPLER_ARG").map_or(Some(1.0), |ratio| ratio.parse().ok());
        let sample_ratio =
            ratio.filter(|ratio| (0.0..=1.0).contains(ratio)).context("OTEL_TRACES_SAMPLER_ARG is from 0 to 1")?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let relay = Self { address: listener.local_addr()?, path: format!("/{}", random_text()?), sample_ratio };

        let take = async move |export: Bytes| {
            tokio::task::spawn_blocking(move || collector.pass_on(&export)).await.ok();
        };
        let router = Router::new().route(&format!("{}/v1/traces", relay.path), post(take));
        let router = router.layer(DefaultBodyLimit::max(EXPORT_BYTES_MAX));
        let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || {
            executor.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
        });
        Ok(Some(relay))
    }
}
