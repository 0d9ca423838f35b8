//! `import`: reads or fetches a description, and writes the importer's files.

mod command;
mod exchange;
mod fetch;
mod guard;
mod lists;
mod mcp;
mod mcp_server;
mod output;
mod pages;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use toolbooth_builder::{
    Home,
    repeats::{self, Warning},
};
use toolbooth_importer::{Connect, Imported, openapi};
use toolbooth_terms::network::PrivateHosts;

pub use self::{command::parse_with_advice, output::printable};
use self::{
    command::refuse_command,
    fetch::{address, fetch, fetch_referenced},
    output::{open_folder, write_folder},
};

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    kind: Kind,
    /// Follow the description to this host, though it has a private address. Repeat it for several
    #[arg(long, value_name = "HOST[:PORT]", global = true)]
    allow_private: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Kind {
    #[command(flatten)]
    Provider(Description),
    #[command(flatten)]
    List(lists::List),
}

#[derive(clap::Subcommand)]
pub enum Description {
    /// From an OpenAPI 2.0, 3.0 or 3.1 document, in JSON or YAML
    Openapi {
        #[command(flatten)]
        target: Target,
        /// Only operations with this tag
        #[arg(long)]
        tag: Vec<String>,
        /// Only this path and those below it
        #[arg(long)]
        path: Vec<String>,
        /// Only operations with this method
        #[arg(long, value_delimiter = ',')]
        method: Vec<String>,
        /// The scheme that the provider's key is sent by [default: the one that serves the most operations]
        #[arg(long, value_name = "NAME")]
        security_scheme: Option<String>,
        /// Each person connects their own account [default: where the document has no other way]
        #[arg(long)]
        oauth: bool,
        /// Send the operator's own token, and let nobody connect
        #[arg(long, conflicts_with = "oauth")]
        no_oauth: bool,
        /// The seller's address, for operations that have a price in `x-payment-info`
        #[arg(long, value_name = "0x…")]
        pay_to: Option<String>,
    },
    /// From an MCP server's address, or its saved `tools/list`
    Mcp {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        options: mcp::Options,
    },
}

#[derive(clap::Args)]
pub struct Target {
    #[arg(value_name = "FILE|URL")]
    source: String,
    /// The provider's id, and its folder's name
    #[arg(long, value_name = "ID")]
    provider: String,
    /// The catalog to write into [default in a checkout: catalog-src]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where the tools are called, in place of any address that the description has
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The tools cost nothing [default: their prices are pending]
    #[arg(long)]
    free: bool,
    /// Let every account run the tools [default: those that take a key or a payment need a grant]
    #[arg(long)]
    shared: bool,
    /// Print every skipped operation and note, not one line for each kind
    #[arg(long)]
    all_warnings: bool,
}

/// Whose command it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Importer {
    /// On a developer's machine, where loopback has only what is being developed.
    Xtask,
    /// Inside the network that the gateway serves.
    Server,
}

pub fn import(options: &Options, home: &Home, importer: Importer) -> Result<()> {
    let own_machine = (importer == Importer::Xtask).then(|| "localhost,127.0.0.1,::1".to_owned());
    let allowed: Vec<String> = options.allow_private.iter().cloned().chain(own_machine).collect();
    let allowed = allowed.join(",").parse().map_err(|cause| anyhow!("--allow-private: {cause}"))?;
    match &options.kind {
        Kind::Provider(description) => import_provider(description, home, importer, allowed),
        Kind::List(list) => lists::import(list, allowed),
    }
}

fn import_provider(description: &Description, home: &Home, importer: Importer, allowed: PrivateHosts) -> Result<()> {
    let (Description::Openapi { target, .. } | Description::Mcp { target, .. }) = description;
    if let Description::Mcp { .. } = description {
        refuse_command(&target.source)?;
    }
    // An upgrade replaces the catalog in a package.
    let default_out = (importer == Importer::Xtask).then_some(home.catalog.as_path());
    let catalog = target.out.as_deref().or(default_out).context("name a folder of your own with --out")?;
    let place = catalog.join(&target.provider);
    let folder = open_folder(catalog, &target.provider)?;
    let source = address(&target.source)?;
    let draft = match description {
        Description::Openapi { tag, path, method, security_scheme, oauth, no_oauth, pay_to, .. } => {
            let options = openapi::Options {
                base_url: target.base_url.clone(),
                doubts_private_server: importer == Importer::Server,
                security_scheme: security_scheme.clone(),
                connect: oauth.then_some(Connect::Always).or(no_oauth.then_some(Connect::Never)),
                pay_to: pay_to.clone(),
                tags: tag.clone(),
                paths: path.clone(),
                methods: method.clone(),
            };
            let http = guard::agent(vec![source.clone()], allowed);
            let document = fetch(&http, &source).with_context(|| format!("reading {}", target.source))?;
            openapi::draft(&document, Box::new(move |url| fetch_referenced(&http, url)), &options, &folder)
        }
        Description::Mcp { options, .. } => {
            let called_at = target.base_url.as_deref().or(folder.base_url()).and_then(|url| url.parse().ok());
            let http = guard::agent([source.clone()].into_iter().chain(called_at).collect(), allowed);
            let import = mcp::Import { http: &http, home, folder: &folder, options };
            import.draft(&source, target.base_url.clone()).map_err(|failure| format!("{failure:#}"))
        }
    };
    let mut draft = draft.map_err(|cause| anyhow!(printable(&cause)))?;
    if target.shared {
        draft.share();
    }
    let imported = folder.import(draft, target.free).map_err(|cause| anyhow!(printable(&cause)))?;
    write_folder(&place, &imported)?;

    let Imported { added, updated, unchanged, skipped, notes, .. } = imported;
    let skips = skipped
        .iter()
        .map(|(operation, reason)| Warning { subject: format!("skipped {operation}: "), message: reason.clone() });
    let notes = notes.into_iter().map(|message| Warning { subject: "note: ".to_owned(), message });
    for line in repeats::lines(&skips.chain(notes).collect::<Vec<_>>(), target.all_warnings) {
        println!("{}", printable(&line));
    }
    println!("{}: {added} added, {updated} updated, {unchanged} unchanged, {} skipped", place.display(), skipped.len());
    if added > 0 && !target.free {
        println!(
            "A tool runs once it has `pricing`, in its own file or under `defaults` in provider.yaml. See docs/catalog.md."
        );
    }
    Ok(())
}
