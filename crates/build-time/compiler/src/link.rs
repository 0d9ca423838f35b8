//! Joins compiled tools into a bundle: alternatives, indexes and records.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use toolbooth_catalog::{
    bundle::{self, Section},
    record::Record,
    records::{Listing, Manifest, Row, Settings},
    rivals::{Rival, Rivals, TypicalPrice},
};
use toolbooth_search::{cards, keywords, postings::Postings, vector::Embedded};
use toolbooth_wire::connection::add_scopes;
use toolbooth_wire::{
    Usd,
    find::{Candidate, Topic},
    health::Measured,
    json,
    text::shorten,
};

use crate::{index, source::TaxonomySource, tool::Compiled};

const ALTERNATIVES_MAX: usize = 5;
const LISTED_DESCRIPTION_CHARS_MAX: usize = 140;

/// `tools` are sorted by id. `None` when the bundle would pass 4 GiB.
pub fn link(
    tools: &[Compiled],
    taxonomy: Option<&TaxonomySource>,
    development: bool,
    embedded: Option<Embedded>,
) -> Option<Vec<u8>> {
    let jobs = by_job(tools);
    let manifest = manifest(tools, taxonomy, development);
    let documents = index::documents(tools, &manifest);
    let index_words = || Postings::build(&keywords::build(&documents));
    let index_facets = || Postings::build(&index::facets(tools));
    let write_records =
        || crate::compress::compress(tools.par_iter().map(|tool| record(tool, &jobs).into_bytes()).collect());
    let (keywords, (facets, compressed)) = rayon::join(index_words, || (index_facets(), write_records()));
    let (words, word_lists) = keywords.ok()?;
    let (facets, facet_lists) = facets.ok()?;
    let (dictionary, records) = compressed;
    let ids = fst::Map::from_iter(tools.iter().map(|tool| &tool.entry.contract.tool_id).zip(0..)).ok()?;

    let cards = cards::write(&documents, embedded.as_ref().map(|embedded| &embedded.pieces));
    let mut pieces = Vec::new();
    let mut table = Vec::new();
    let mut vectors = Vec::new();
    if let Some(embedded) = embedded {
        pieces = embedded.pieces.as_bytes().to_vec();
        table = embedded.table;
        vectors = embedded.tools;
    }
    bundle::write(vec![
        (Section::Manifest, json::text(&manifest).into_bytes()),
        (Section::Settings, json::text(&settings(tools)).into_bytes()),
        (Section::Ids, ids.into_fst().into_inner()),
        (Section::Words, words),
        (Section::WordLists, word_lists),
        (Section::Facets, facets),
        (Section::FacetLists, facet_lists),
        (Section::Rows, rows(tools, &manifest.requirements)),
        (Section::Cards, cards),
        (Section::Dictionary, dictionary),
        (Section::Records, bundle::pack(&records)?),
        (Section::Pieces, pieces),
        (Section::PieceVectors, table),
        (Section::ToolVectors, vectors.iter().flat_map(|vector| vector.0).collect()),
        (Section::ToolSigns, toolbooth_search::signs::write(&vectors)),
    ])
}

type Jobs<'a> = BTreeMap<&'a str, Vec<Rival>>;

fn typical_price(tool: &Compiled) -> TypicalPrice {
    tool.prices.map(|price| price.estimate)
}

fn by_job(tools: &[Compiled]) -> Jobs<'_> {
    let mut jobs = Jobs::new();
    for tool in tools {
        let contract = &tool.entry.contract;
        if let (Some(job), false) = (&contract.capability, contract.sandbox) {
            jobs.entry(job).or_default().push(Rival {
                tool_id: contract.tool_id.clone(),
                title: contract.title.clone(),
                provider: contract.provider.id.clone(),
                price: typical_price(tool),
            });
        }
    }
    // Only a few are listed, so those should be the cheapest. The build does not know the date.
    for rivals in jobs.values_mut() {
        rivals.sort_by_key(|rival| rival.price.values().last().copied().flatten().unwrap_or(Usd::MAX));
    }
    jobs
}

fn rivals(tool: &Compiled, jobs: &Jobs<'_>) -> Rivals {
    let contract = &tool.entry.contract;
    let same_job = contract.capability.iter().filter_map(|job| jobs.get(job.as_str())).flatten();
    let others = same_job.filter(|other| other.tool_id != contract.tool_id).take(ALTERNATIVES_MAX).cloned().collect();
    Rivals { own_price: typical_price(tool), others }
}

fn manifest(tools: &[Compiled], taxonomy: Option<&TaxonomySource>, development: bool) -> Manifest {
    let topic = |id: &String, name: &String, aliases: &[String], parents: &[String]| Topic {
        id: id.clone(),
        name: name.clone(),
        aliases: aliases.to_vec(),
        parent_ids: parents.to_vec(),
        tool_count: 0,
    };
    let requirements: BTreeSet<_> = tools.iter().map(|tool| &tool.entry.settings).collect();
    let used: BTreeSet<_> = tools.iter().flat_map(|tool| &tool.entry.contract.category_ids).collect();
    let category = |id: &String| match taxonomy.and_then(|taxonomy| taxonomy.categories.get(id)) {
        Some(category) => topic(id, &category.name, &category.aliases, &category.groups),
        None => topic(id, id, &[], &[]),
    };
    let groups = taxonomy.iter().flat_map(|taxonomy| &taxonomy.groups);
    Manifest {
        development,
        requirements: requirements.into_iter().filter(|names| !names.is_empty()).cloned().collect(),
        groups: groups.map(|(id, group)| topic(id, &group.name, &group.aliases, &[])).collect(),
        categories: used.into_iter().map(category).collect(),
    }
}

fn settings(tools: &[Compiled]) -> Settings {
    let mut all = Settings::new();
    for tool in tools {
        let Some(own) = &tool.provider_settings else { continue };
        let known = all.entry(tool.entry.contract.provider.id.clone()).or_insert_with(|| own.clone());
        if let Some(connection) = &own.connection {
            add_scopes(
                &mut known.connection.get_or_insert_with(|| connection.clone()).other_scopes,
                &connection.other_scopes,
            );
        }
    }
    all
}

fn rows(tools: &[Compiled], requirements: &[Vec<String>]) -> Vec<u8> {
    // The build does not know the date, so a tool ranks by the last price that it will have.
    let cost = |tool: &Compiled| {
        let offer = tool.entry.offers.values().filter(|offer| offer.terms.is_ok()).last()?;
        Some(offer.pricing.max_per_call_usd.unwrap_or(Usd::MAX))
    };
    let costs: Vec<Usd> = tools.iter().filter_map(cost).collect::<BTreeSet<_>>().into_iter().collect();
    let row = |tool: &Compiled| Row {
        requirement: requirements.binary_search(&tool.entry.settings).map_or(0, |index| index as u16 + 1),
        price_rank: cost(tool)
            .and_then(|cost| costs.binary_search(&cost).ok())
            .map_or(Row::UNPRICED, |rank| rank as u16),
    };
    tools.iter().flat_map(|tool| row(tool).to_bytes()).collect()
}

fn record(tool: &Compiled, jobs: &Jobs<'_>) -> String {
    let Compiled { entry, required_inputs, prices, .. } = tool;
    let contract = &entry.contract;
    let description = contract.description.split_whitespace().collect::<Vec<_>>().join(" ");
    let candidate = Candidate {
        can_run: None,
        cannot_run_reason: None,
        needs_connection: contract.needs_connection,
        connection: None,
        not_executable_reason: None,
        tool_id: contract.tool_id.clone(),
        title: contract.title.clone(),
        description: shorten(&description, LISTED_DESCRIPTION_CHARS_MAX),
        provider: contract.provider.id.clone(),
        category_ids: contract.category_ids.clone(),
        group_ids: contract.group_ids.clone(),
        score: None,
        matched_words: None,
        general: contract.general,
        required_inputs: required_inputs.clone(),
        effects: contract.effects,
        executable: false,
        price: contract.pricing.brief(),
        health: Measured::default().brief(),
        cost_per_success_usd: None,
        alternatives: Vec::new(),
        contract: None,
    };
    let listing = Listing {
        tool_id: contract.tool_id.clone(),
        title: contract.title.clone(),
        category: contract.category_ids.first().cloned(),
        settings: entry.settings.clone(),
        provider_name: contract.provider.name.clone(),
        eligibility: contract.provider.eligibility,
        capability: contract.capability.clone(),
        mode: contract.execution.mode,
        prices: prices.map(Clone::clone),
    };
    Record::write(&candidate, &listing, &rivals(tool, jobs), entry)
}
