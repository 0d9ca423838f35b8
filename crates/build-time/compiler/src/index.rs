//! What of a tool is searched: its keywords, its facets and the text that the model reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use toolbooth_catalog::records::{Facet, Manifest};
use toolbooth_search::{Ordinal, keywords::Document, vector::Passage};
use toolbooth_wire::{find::Topic, json, text::shorten};

use crate::tool::Compiled;

type Lists = BTreeMap<String, Vec<(Ordinal, u8)>>;

fn lines(texts: impl Iterator<Item = impl AsRef<str>>) -> String {
    texts.fold(String::new(), |all, text| all + text.as_ref() + "\n")
}

/// The model reads only the start of a long text, so a long description is cut to leave room for the rest. The
/// provider's name is left out: it would set apart tools that do the same.
pub fn passage(Compiled { entry, fields, .. }: &Compiled) -> Passage {
    const DESCRIPTION_CHARS_MAX: usize = 400;
    let contract = &entry.contract;
    let mut summary = format!("{}: {}", contract.title, shorten(&contract.description, DESCRIPTION_CHARS_MAX));
    let labels = [&contract.tags[..], &fields.names].concat();
    if !labels.is_empty() {
        summary = format!("{summary} ({})", labels.join(", "));
    }
    Passage { summary, title: contract.title.clone(), use_cases: contract.use_cases.clone() }
}

pub fn documents(tools: &[Compiled], manifest: &Manifest) -> Vec<Document> {
    let names = |topics: &[Topic]| -> HashMap<String, String> {
        topics.iter().map(|topic| (topic.id.clone(), lines([&topic.name].into_iter().chain(&topic.aliases)))).collect()
    };
    let categories = names(&manifest.categories);
    let groups = names(&manifest.groups);
    let document = |Compiled { entry, fields, method, path, .. }: &Compiled| {
        let contract = &entry.contract;
        let topics = contract
            .category_ids
            .iter()
            .filter_map(|id| categories.get(id))
            .chain(contract.group_ids.iter().filter_map(|id| groups.get(id)));
        Document {
            id: contract.tool_id.clone(),
            title: contract.title.clone(),
            description: contract.description.clone(),
            labels: lines(contract.tags.iter().chain(&contract.capability)),
            use_cases: lines(contract.use_cases.iter()),
            method: json::name(method),
            path: path.clone(),
            is_listed: contract.provider.listed_in.is_some(),
            provider_name: contract.provider.name.clone(),
            job: contract
                .capability
                .clone()
                .unwrap_or_else(|| lines([&contract.title, &contract.description].into_iter())),
            topics: lines(topics.chain([&contract.provider.name])),
            parameter_names: lines(fields.names.iter()),
            parameter_descriptions: lines(fields.descriptions.iter()),
        }
    };
    tools.iter().map(document).collect()
}

pub fn facets(tools: &[Compiled]) -> Lists {
    let mut lists = Lists::new();
    for (ordinal, Compiled { entry, fields, .. }) in (0..).zip(tools) {
        let contract = &entry.contract;
        let provider = &entry.contract.provider;
        let single = [
            (Facet::Provider, Some(provider.id.clone())),
            (Facet::ProviderName, Some(provider.name.clone())),
            (Facet::Capability, contract.capability.clone()),
            (Facet::Eligibility, Some(json::name(&provider.eligibility))),
            (Facet::Mode, Some(json::name(&contract.execution.mode))),
            (Facet::General, contract.general.then(String::new)),
            (Facet::Sandbox, contract.sandbox.then(String::new)),
        ];
        let mut terms: BTreeSet<String> =
            single.into_iter().filter_map(|(facet, value)| Some(facet.term(&value?))).collect();
        for (facet, values) in [
            (Facet::Category, &contract.category_ids),
            (Facet::Group, &contract.group_ids),
            (Facet::Tag, &contract.tags),
        ] {
            terms.extend(values.iter().map(|value| facet.term(value)));
        }
        terms.extend(fields.terms.iter().cloned());
        terms.into_iter().for_each(|term| lists.entry(term).or_default().push((ordinal, 0)));
    }
    lists
}
