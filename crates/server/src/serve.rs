//! `toolbooth-server serve`: all that happens before the gateway is ready.

use std::{
    net::{Ipv4Addr, TcpListener},
    sync::mpsc,
};

use anyhow::{Context, Result};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};
use toolbooth_builder::{
    Home,
    control::{Control, TOKEN_VARIABLE},
    model::Model,
    recipe::Recipe,
    variables::{self, ADMIN_TOKEN, SECRET_KEY, Variables, setting},
    watch::Watcher,
};
use toolbooth_terms::network::ALLOW_PRIVATE_SETTING;
use toolbooth_wire::{
    proxies::{LISTEN_SETTING, PUBLIC_URL_SETTING, TRUST_PROXY_SETTING},
    text::digest,
};

use crate::{
    catalog,
    disk::Disk,
    folder::Folder,
    node::{Event, Node},
    options::{Choices, Options},
    package::Package,
    runtime::Plan,
    traces::Relay,
};

pub fn serve(options: &Options, package: Package, mut home: Home) -> Result<()> {
    let release = package.release()?;
    let folder = Folder::lock(&options.data)?;
    if home.variable_files.is_empty() {
        home.variable_files.push(folder.join("settings.env"));
    }
    home.variable_files.insert(0, folder.secrets_file());
    home.models = folder.join("vectors");

    let given = home.all_variables()?;
    let mut choices = options.choices(&given)?;
    let cluster_bucket = choices.cluster.as_ref().map(|cluster| cluster.bucket.clone());
    folder.check(&release, cluster_bucket.as_deref())?;
    let disk = Disk::new(&folder, &given)?;
    let relay = Relay::start(&given)?;
    let taken = || format!("{} is not free; choose another address with --listen", choices.listen);
    let listener = TcpListener::bind(choices.listen).with_context(taken)?;
    choices.listen = listener.local_addr()?;
    folder.make_secrets(&given, cluster_bucket.is_some())?;

    let watcher = Watcher::new(Recipe {
        home: home.clone(),
        sources: options.sources.clone(),
        out: folder.join("run"),
        options: catalog::compiler_options(choices.private_hosts.clone()),
        model: Model::new(package.model().display().to_string(), choices.keywords_only),
        all_warnings: false,
    });
    let built = catalog::build_or_last_good(&watcher.recipe, &release)?;
    let control_listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let control = Control::new(control_listener.local_addr()?)?;
    let mut variables = home.variables(&built.settings)?;
    variables.extend(own_variables(&choices, &control));
    let greeting = greeting(&choices, &folder, &variables);
    let environment = runtime_environment(home.all_variables()?);
    folder.claim(&release, cluster_bucket.as_deref())?;

    let (events, inbox) = mpsc::channel();
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let stops = events.clone();
    std::thread::spawn(move || signals.forever().try_for_each(|_| stops.send(Event::Stop)));
    watcher.start(move |built| {
        let settings = home.provider_settings(&built.settings)?;
        Ok(events.send(Event::Catalog { bundle: built.bundle, settings })?)
    });
    let plan = Plan { package, folder, choices, relay, control, control_listener, environment, variables };
    Node::new(plan, disk, inbox).run(listener, &greeting)
}

fn own_variables(choices: &Choices, control: &Control) -> Variables {
    let pairs = [
        (LISTEN_SETTING, choices.listen.to_string()),
        (PUBLIC_URL_SETTING, choices.public_url.clone().unwrap_or_default()),
        (ALLOW_PRIVATE_SETTING, choices.private_hosts.to_string()),
        (TRUST_PROXY_SETTING, choices.trusted_proxies.clone()),
        (TOKEN_VARIABLE, control.token().to_owned()),
    ];
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// workerd reads its bucket's keys and its certificates from there.
fn runtime_environment(mut all: Variables) -> Variables {
    let cluster_key = digest(format!("cluster key {}", setting(&all, SECRET_KEY).unwrap_or_default()), 64);
    if ["WORKERD_CLUSTER_KEY", "WORKERD_CLUSTER_KEY_FILE"].iter().all(|name| setting(&all, name).is_none()) {
        all.insert("WORKERD_CLUSTER_KEY".to_owned(), cluster_key);
    }
    // With the first two it would export spans that nobody has scrubbed, and with the last use another bucket.
    all.retain(|name, _| {
        !["OTEL_", "WORKERD_OTEL", "WORKERD_CLUSTER_BUCKET"].iter().any(|start| name.starts_with(start))
    });
    all
}

/// It names no secret, because a service's output is kept in logs.
fn greeting(choices: &Choices, folder: &Folder, variables: &Variables) -> String {
    let own_url = format!("http://{}", choices.listen);
    let url = choices.public_url.as_ref().unwrap_or(&own_url);
    let token = setting(variables, ADMIN_TOKEN);
    let stored = variables::read(&folder.secrets_file()).unwrap_or_default();
    let mut lines = vec![match token {
        None => format!("{ADMIN_TOKEN} is not set, so only named operators can sign in at {url}"),
        Some(_) if token == setting(&stored, ADMIN_TOKEN) => {
            format!(
                "Sign in at {url} with the admin token, which is {ADMIN_TOKEN} in {}",
                folder.secrets_file().display()
            )
        }
        Some(_) => format!("Sign in at {url} with the admin token that you set as {ADMIN_TOKEN}"),
    }];
    if choices.public_url.is_none() && !choices.listen.ip().is_loopback() {
        lines.push(format!("Links and sign-in work only at {url} and on loopback, until you give a --public-url."));
    }
    if choices.cluster.is_some() {
        lines.push("This is a node of a cluster, which workerd calls experimental.".to_owned());
    }
    lines.push(format!("Toolbooth is ready at {own_url}"));
    lines.join("\n")
}
