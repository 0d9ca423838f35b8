//! `import x402`, `apify` and `mcp-registry`: many sellers at once, with a count of what is left out.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Result, anyhow, ensure};
use rayon::{ThreadPoolBuilder, prelude::*};
use serde_json::Value;
use toolbooth_builder::{
    progress,
    repeats::{self, Warning},
};
use toolbooth_importer::{
    Draft, Imported,
    lists::{self, Dropped, Reach, Reason, UNBUILDABLE, apify, bazaar, registry},
};
use toolbooth_terms::network::PrivateHosts;
use toolbooth_wire::{Usd, limits::TOOLS_MAX};
use ureq::Agent;
use url::Url;

use super::{
    fetch::address,
    guard, mcp_server,
    output::{open_folder, printable, write_folder},
    pages::{Paging, fetch_json},
};

const REQUESTS_AT_ONCE: usize = 16;

#[derive(clap::Subcommand)]
pub enum List {
    /// From an x402 Bazaar's discovery list, with prices
    X402 {
        #[command(flatten)]
        shelf: Shelf,
        /// The chain that the wallet pays on: `base` or `base-sepolia`
        #[arg(long, value_name = "NAME", default_value = "base")]
        network: String,
        /// Leave out calls that cost more dollars than this
        #[arg(long, value_name = "USD", default_value = "100", value_parser = |text: &str| text.parse::<Usd>().map_err(|cause| cause.to_string()))]
        max_price: Usd,
    },
    /// From the Apify store, with each actor's price and input schema
    Apify {
        #[command(flatten)]
        shelf: Shelf,
        /// Apify's API, which has the input schemas [default: the one that the list is read from]
        #[arg(long, value_name = "URL")]
        base_url: Option<String>,
    },
    /// From the remote servers of the MCP Registry, whose prices stay pending
    McpRegistry {
        #[command(flatten)]
        shelf: Shelf,
    },
}

#[derive(clap::Args)]
pub struct Shelf {
    #[arg(value_name = "FILE|URL")]
    source: String,
    /// The catalog to write into. Give it to `dev` and `deploy` as one more --catalog
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Let every account run the tools [default: an account needs a grant]
    #[arg(long)]
    shared: bool,
    /// Read only the first entries
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print every note, not one line for each kind
    #[arg(long)]
    all_warnings: bool,
}

type Drafts = BTreeMap<String, Draft>;

/// These mostly wait for the network.
fn ask_each<T: Sync, U: Send>(subjects: &[T], ask: impl Fn(&T) -> U + Sync + Send) -> Result<Vec<U>> {
    let pool = ThreadPoolBuilder::new().num_threads(REQUESTS_AT_ONCE).build()?;
    Ok(pool.install(|| subjects.par_iter().with_max_len(1).map(ask).collect()))
}

fn actors(
    http: &Agent,
    entries: &[Value],
    source: &Url,
    base_url: Option<&str>,
    dropped: &mut Dropped,
) -> Result<Drafts> {
    let beside_list = source.join(".").ok().filter(|url| url.scheme() != "file").map(String::from);
    let api = base_url.map(String::from).or(beside_list).map(|url| url.trim_end_matches('/').to_owned());
    progress(&format!("Reading the input schemas of {} actors", entries.len()));
    let schemas = ask_each(entries, |item| {
        let id = apify::actor_id(item)?;
        let fetched = || fetch_json(http, &format!("{}/actors/{id}/builds/default", api.as_ref()?).parse().ok()?).ok();
        let schema = apify::input_schema_in(item).or_else(|| apify::input_schema_in(&fetched()?))?;
        Some((id, schema))
    })?;
    let missing = schemas.iter().filter(|schema| schema.is_none()).count();
    if missing > 0 {
        let advice =
            if api.is_none() { format!(" Pass --base-url {} to fetch them.", apify::API_URL) } else { String::new() };
        println!("note: {missing} actors have no input schema, and take any input.{advice}");
    }
    let schemas = schemas.into_iter().flatten().collect();
    let draft = apify::draft(entries, &schemas, api.as_deref().unwrap_or(apify::API_URL), dropped);
    Ok(Drafts::from([(apify::PROVIDER_ID.to_owned(), draft)]))
}

fn servers(
    http: &Agent,
    entries: &[Value],
    reach: Reach,
    shelf: &Shelf,
    dropped: &mut Dropped,
    notes: &mut Vec<Warning>,
) -> Result<Drafts> {
    let remotes = registry::remotes(entries, reach, dropped);
    progress(&format!("Asking {} servers for their tools", remotes.len()));
    let answers = ask_each(&remotes, |remote| {
        let mut server = remote.server();
        let tools = mcp_server::list(http, remote.url().clone(), &mut server, None)?;
        remote.draft(&tools, &server, &open_folder(&shelf.out, remote.provider_id())?).map_err(|cause| anyhow!(cause))
    })?;
    let mut drafts = Drafts::new();
    for (remote, answer) in remotes.iter().zip(answers) {
        match answer {
            Ok(draft) => drop(drafts.insert(remote.provider_id().to_owned(), draft)),
            Err(error) => {
                let reason: Reason = if remote.server().auth.is_some() {
                    "needs a key to list its tools"
                } else {
                    "did not list its tools"
                };
                dropped.count(reason, 1);
                notes.push(Warning { subject: format!("skipped {}: ", remote.url()), message: format!("{error:#}") });
            }
        }
    }
    Ok(drafts)
}

impl Shelf {
    fn write(&self, provider: &str, mut draft: Draft) -> Result<Imported> {
        if self.shared {
            draft.share();
        }
        let imported =
            open_folder(&self.out, provider)?.import_listed(draft).map_err(|cause| anyhow!("{provider}: {cause}"))?;
        if !imported.files.is_empty() {
            write_folder(&self.out.join(provider), &imported)?;
        }
        Ok(imported)
    }
}

/// `allowed` are the private hosts that the list may be read from, and its servers asked at.
pub fn import(list: &List, allowed: PrivateHosts) -> Result<()> {
    let (shelf, paging) = match list {
        List::X402 { shelf, .. } => (shelf, Paging::Bazaar),
        List::Apify { shelf, .. } => (shelf, Paging::Apify),
        List::McpRegistry { shelf } => (shelf, Paging::Registry),
    };
    let source = address(&shelf.source)?;
    let is_local = source.scheme() == "file" || lists::is_loopback(&source);
    let reach = if is_local { Reach::PublicOrLoopback } else { Reach::Public };
    let api = if let List::Apify { base_url: Some(api), .. } = list { api.parse().ok() } else { None };
    let http = guard::agent([source.clone()].into_iter().chain(api).collect(), allowed);
    let entries = paging.read(&http, &source, shelf.limit.unwrap_or(usize::MAX))?;
    let mut dropped = Dropped::default();
    let mut notes = Vec::new();
    let drafts = match list {
        List::X402 { network, max_price, .. } => {
            let options = bazaar::Options::new(network, *max_price, reach).map_err(|cause| anyhow!(cause))?;
            bazaar::drafts(&entries, &options, &mut dropped)
        }
        List::Apify { base_url, .. } => actors(&http, &entries, &source, base_url.as_deref(), &mut dropped)?,
        List::McpRegistry { .. } => servers(&http, &entries, reach, shelf, &mut dropped, &mut notes)?,
    };

    let written = drafts.into_par_iter().map(|(provider, draft)| Ok((shelf.write(&provider, draft)?, provider)));
    let mut total = Imported::default();
    for (imported, provider) in written.collect::<Result<Vec<_>>>()? {
        total.added += imported.added;
        total.updated += imported.updated;
        total.unchanged += imported.unchanged;
        dropped.count(UNBUILDABLE, imported.skipped.len());
        let skips = imported
            .skipped
            .into_iter()
            .map(|(operation, message)| Warning { subject: format!("skipped {provider} {operation}: "), message });
        notes.extend(skips);
        notes.extend(
            imported.notes.into_iter().map(|message| Warning { subject: format!("note: {provider}/"), message }),
        );
    }
    repeats::lines(&notes, shelf.all_warnings).iter().for_each(|line| println!("{}", printable(line)));
    dropped.reasons().for_each(|(reason, count)| println!("dropped {count}: {reason}"));
    let Imported { added, updated, unchanged, .. } = total;
    println!(
        "{}: {added} added, {updated} updated, {unchanged} unchanged, from {} entries",
        shelf.out.display(),
        entries.len()
    );
    let kept = added + updated + unchanged;
    if kept > TOOLS_MAX {
        println!("note: a catalog builds with at most {TOOLS_MAX} tools. Pass --limit to import fewer.");
    }
    ensure!(kept > 0, "no entry can be imported");
    Ok(())
}
