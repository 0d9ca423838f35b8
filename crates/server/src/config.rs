//! workerd's configuration, in Cap'n Proto's text form. It has no secret: each comes from the environment.

use anyhow::Result;
use serde_json::json;
use toolbooth_builder::files::files_in;
use toolbooth_upkeep::ranges::not_public;

use crate::{
    options::Choices,
    package::{Deployment, Package},
    traces::Relay,
};

/// Before the name of each of the Worker's variables, in the runtime's environment.
pub const VARIABLE_PREFIX: &str = "TOOLBOOTH_WORKER_";
/// Each is a folder of that name in the data folder.
pub const DISKS: [(&str, &str); 2] = [("do-storage", "objects"), ("blob-storage", "blobs")];
/// workerd gives the calls under way half of this.
const CLUSTER_STOP_MS: u32 = 600_000;

/// A JSON string is a Cap'n Proto string too, as long as it has no control character.
fn quoted(text: impl ToString) -> String {
    json!(text.to_string()).to_string()
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(",\n    "))
}

/// The main one comes first. A path with a leading slash is looked for in the package, and the catalog beside this file.
fn modules(package: &Package, deployment: &Deployment) -> Result<String> {
    let mut names: Vec<String> = files_in(&package.worker().join("build"))?.into_iter().map(|(name, _)| name).collect();
    names.sort_by_key(|name| format!("build/{name}") != deployment.main);
    let module = |name: String| {
        let kind = if name.ends_with(".wasm") { "wasm" } else { "esModule" };
        format!("(name = {}, {kind} = embed {})", quoted(&name), quoted(format!("/build/{name}")))
    };
    let catalog = r#"(name = "catalog.bin", data = embed "catalog.bin")"#.to_owned();
    Ok(list(names.into_iter().map(module).chain([catalog])))
}

fn bindings<'a>(
    deployment: &Deployment,
    rate_limit: Option<u32>,
    variables: impl Iterator<Item = &'a String>,
) -> String {
    let binding = |name: &str, kind: &str, value: String| format!("(name = {}, {kind} = {value})", quoted(name));
    let mut all = vec![binding("PRIVATE_NETWORK", "service", quoted("private-network"))];
    for class in &deployment.durable_objects.bindings {
        all.push(binding(&class.name, "durableObjectNamespace", quoted(&class.class_name)));
    }
    for bucket in &deployment.r2_buckets {
        let props = quoted(json!({"bucket": bucket.bucket_name}));
        all.push(binding(&bucket.binding, "r2Bucket", format!(r#"(name = "r2", props = (json = {props}))"#)));
    }
    for limiter in deployment.ratelimits.iter().filter(|_| rate_limit != Some(0)) {
        let limit = rate_limit.unwrap_or(limiter.simple.limit);
        let props = quoted(json!({"namespace": limiter.name, "limit": limit, "period": limiter.simple.period}));
        let service = format!(r#"(name = "rate-limits", entrypoint = "RateLimit", props = (json = {props}))"#);
        all.push(binding(&limiter.name, "service", service));
    }
    all.extend(variables.map(|name| binding(name, "fromEnvironment", quoted(format!("{VARIABLE_PREFIX}{name}")))));
    list(all)
}

fn cluster(choices: &Choices) -> String {
    let Some(cluster) = &choices.cluster else { return String::new() };
    let advertise = cluster.advertised.as_ref().map(|address| format!(", advertise = {}", quoted(address)));
    format!(
        "cluster = (bucket = {}, address = {}{}, stopTimeoutMs = {CLUSTER_STOP_MS}),",
        quoted(&cluster.bucket),
        quoted(&cluster.address),
        advertise.unwrap_or_default()
    )
}

/// The part of the whole configuration, and a service.
fn tracing(relay: Option<&Relay>) -> (String, String) {
    let Some(Relay { address, path, sample_ratio }) = relay else { return Default::default() };
    (
        format!(
            r#"tracing = (otlp = "traces", protocol = httpJson, otlpPath = {}, sampleRatio = {sample_ratio:?}, batchDelay = 500),"#,
            quoted(path)
        ),
        format!(r#"(name = "traces", external = (address = {}, http = ())),"#, quoted(address)),
    )
}

/// `variables` are the names of the Worker's.
pub fn text<'a>(
    package: &Package,
    choices: &Choices,
    relay: Option<&Relay>,
    variables: impl Iterator<Item = &'a String>,
) -> Result<String> {
    let deployment = package.deployment()?;
    let date = quoted(&deployment.compatibility_date);
    let flags = list(deployment.compatibility_flags.iter().map(quoted));
    let modules = modules(package, &deployment)?;
    let bindings = bindings(&deployment, choices.rate_limit, variables);
    // A class's key names the folder of its objects, so it must never change.
    let classes =
        list(
            deployment.durable_objects.bindings.iter().map(|class| {
                format!("(className = {0}, uniqueKey = {0}, enableSql = true)", quoted(&class.class_name))
            }),
        );
    let not_public = list(not_public().iter().map(quoted));
    let cluster = cluster(choices);
    let (tracing, trace_service) = tracing(relay);
    Ok(format!(
        r#"# Written anew by each start of toolbooth-server.
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  {cluster}
  {tracing}
  sockets = [
    # Only Cloudflare can vouch for this header, so it is removed.
    (name = "http", service = "toolbooth", http = (injectRequestHeaders = [(name = "cf-connecting-ip")])),
    (name = "control", service = (name = "toolbooth", entrypoint = "control"), http = ()),
  ],
  services = [
    (name = "toolbooth", worker = (compatibilityDate = {date}, compatibilityFlags = {flags},
      modules = {modules},
      bindings = {bindings},
      durableObjectNamespaces = {classes},
      durableObjectStorage = (localDisk = "do-storage"))),
    (name = "internet", network = (allow = ["public"], deny = {not_public}, tlsOptions = (trustBrowserCas = true))),
    (name = "private-network", network = (allow = ["0.0.0.0/0", "::/0"], tlsOptions = (trustBrowserCas = true))),
    (name = "r2", worker = (compatibilityDate = {date}, modules = [(name = "r2.js", bundled = "/workerd/r2.js")],
      bindings = [(name = "BLOBS", service = "blobs")])),
    (name = "blobs", bucket = (path = "r2", localDisk = "blob-storage")),
    (name = "rate-limits", worker = (compatibilityDate = {date},
      modules = [(name = "ratelimit.js", bundled = "/workerd/ratelimit.js")])),
    (name = "do-storage", disk = (writable = true)),
    (name = "blob-storage", disk = (writable = true)),
    {trace_service}
  ],
);
"#
    ))
}
