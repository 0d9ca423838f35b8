//! Checks catalog sources and compiles them into a bundle. It reads no file and no clock, so the same sources
//! give the same bytes.

mod address;
mod advice;
mod checks;
mod compress;
mod credentials;
pub mod diff;
mod document;
mod dollars;
mod expected;
mod fields;
mod index;
mod layout;
mod link;
mod price;
mod reach;
mod replies;
mod report;
mod schema;
mod seller;
mod settings;
mod source;
mod tool;
pub mod use_cases;
pub mod yaml;

use std::collections::BTreeMap;

use rayon::prelude::*;
use toolbooth_catalog::records::Entry;
use toolbooth_search::vector::{Embedded, Passage};
use toolbooth_wire::{contract::Contract, text::provider_of};

pub use self::{
    address::{base_url as check_base_url, is_local, is_unreachable_from_cloudflare, token_url as check_token_url},
    checks::is_id,
    document::SourceFile,
    layout::source_stem,
    replies::expectation,
    report::{Diagnostic, Severity},
    settings::Options,
    source::editor_schemas,
};
use self::{
    document::Document,
    layout::Layout,
    reach::Addresses,
    report::Findings,
    settings::Providers,
    source::{OperatorSource, ProviderSource, TaxonomySource, ToolSource},
    use_cases::Written,
};

pub struct Build {
    /// `None` when there are errors.
    pub bundle: Option<Vec<u8>>,
    /// By file and line.
    pub diagnostics: Vec<Diagnostic>,
}

/// Sources that have been read and checked.
pub struct Checked {
    tools: Vec<tool::Compiled>,
    taxonomy: Option<TaxonomySource>,
    development: bool,
    diagnostics: Vec<Diagnostic>,
}

/// What the files other than tools say.
struct Surroundings<'a> {
    taxonomy: Option<&'a TaxonomySource>,
    providers: &'a Providers,
    /// By provider.
    use_cases: &'a BTreeMap<String, Written>,
    operator: &'a OperatorSource,
    options: &'a Options,
}

/// The JSON Pointers of the subschemas that reject their own default.
pub fn invalid_defaults(input_schema: &serde_json::Value) -> Vec<String> {
    let schema = schema::Schema::new(input_schema);
    // A schema that would never finish validating must not be tried.
    if schema.check(&mut Findings::default()).is_none() {
        return Vec::new();
    }
    schema.invalid_defaults().into_iter().map(|(at, _)| at).collect()
}

/// A bundle that searches by keywords only.
pub fn compile(files: &[SourceFile], options: &Options) -> Build {
    check(files, options).link(None)
}

pub fn check(files: &[SourceFile], options: &Options) -> Checked {
    let mut diagnostics = Vec::new();
    let out = &mut diagnostics;
    let layout = Layout::of(files, out);
    let taxonomy = settings::read_taxonomy(&layout.taxonomies, out);
    let providers: Providers =
        layout.providers.iter().map(|(id, file)| (id.clone(), read_provider(id, file, options, out))).collect();
    let operators =
        layout.operators.iter().filter_map(|file| settings::read_operator(file, &layout, &providers, options, out));
    let operator = operators.reduce(OperatorSource::overlaid).unwrap_or_default();
    let use_cases = layout.use_cases.iter().map(|(id, file)| (id.clone(), Written::read(file, out))).collect();
    let around = Surroundings {
        taxonomy: taxonomy.as_ref(),
        providers: &providers,
        use_cases: &use_cases,
        operator: &operator,
        options,
    };
    let read = layout.tools.par_iter().map(|(tool_id, file)| {
        let mut diagnostics = Vec::new();
        (read_tool(tool_id, file, &around, &mut diagnostics), diagnostics)
    });
    let (tools, found): (Vec<_>, Vec<_>) = read.unzip();
    diagnostics.extend(found.into_iter().flatten());
    Checked { tools: tools.into_iter().flatten().collect(), taxonomy, development: !options.production, diagnostics }
}

impl Checked {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// A tool's `found_by` may hold only with the model and with its use cases.
    pub fn without_expectations(mut self) -> Self {
        self.tools.iter_mut().for_each(|tool| tool.found_by.clear());
        self
    }

    pub fn contracts(&self) -> impl Iterator<Item = &Contract> {
        self.tools.iter().map(|tool| &tool.entry.contract)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.tools.iter().map(|tool| &tool.entry)
    }

    /// The text to embed for each tool.
    pub fn passages(&self) -> Vec<Passage> {
        self.tools.iter().map(index::passage).collect()
    }

    pub fn link(mut self, embedded: Option<Embedded>) -> Build {
        let mut bundle = None;
        if !self.has_errors() {
            bundle = link::link(&self.tools, self.taxonomy.as_ref(), self.development, embedded);
            match &bundle {
                Some(bundle) => expected::check(&self.tools, bundle, &mut self.diagnostics),
                None => {
                    let message = "The bundle would be larger than 4 GiB.".to_owned();
                    self.diagnostics.push(Diagnostic {
                        file: ".".to_owned(),
                        line: 1,
                        severity: Severity::Error,
                        message,
                    });
                }
            }
        }
        self.diagnostics.sort();
        self.diagnostics.dedup();
        if self.has_errors() {
            bundle = None;
        }
        Build { bundle, diagnostics: self.diagnostics }
    }
}

/// `None` for a tool that has a fault or is left out.
fn read_tool(
    tool_id: &str,
    file: &SourceFile,
    around: &Surroundings<'_>,
    out: &mut Vec<Diagnostic>,
) -> Option<tool::Compiled> {
    let Surroundings { taxonomy, providers, use_cases, operator, options } = *around;
    let mut document = Document::<ToolSource>::read(file, out)?;
    let provider_id = provider_of(tool_id);
    let mut findings = Findings::default();
    let Some(provider) = providers.get(provider_id) else {
        findings.error("", format!("{provider_id}/provider.yaml is missing."));
        document.report(findings, out);
        return None;
    };
    let provider = &provider.as_ref()?.value;
    document.value.inherit(&provider.defaults);
    if let Some((written, (_, name))) = use_cases.get(provider_id).zip(tool_id.split_once('.')) {
        document.value.use_cases.extend_from_slice(written.of(name));
    }
    let overrides = operator.overrides(provider_id, tool_id);
    if let Some(pricing) = &overrides.pricing {
        document.value.pricing = Some(pricing.clone());
        // They were recorded for the price that is replaced.
        document.value.replies = None;
    }
    let is_sandbox = provider.sandbox || document.value.sandbox;
    let wanted = overrides.enabled.unwrap_or(!(options.production && provider.non_commercial));
    // Lists have entries on a developer's own machine, which must not stop a deploy.
    let is_local_listing = provider.listed_in.is_some()
        && overrides.base_url.is_none()
        && provider.base_url.as_ref().is_some_and(|url| address::base_url(url, true).is_err());
    let included = wanted && !(options.production && (is_sandbox || is_local_listing));
    let has_own_pace =
        document.value.pace.is_some() || operator.tools.get(tool_id).is_some_and(|own| own.pace.is_some());
    let addresses = Addresses { tool: &document.value, provider, overrides: &overrides, options };
    addresses.check(included, &mut findings);
    let may_be_private = addresses.may_be_private();
    let hides_base_price = operator.hide_base_prices.unwrap_or_default();
    let context = tool::Context {
        tool_id,
        provider_id,
        provider,
        taxonomy,
        overrides,
        has_own_pace,
        hides_base_price,
        may_be_private,
    };
    let compiled = tool::compile(&document, &context, &mut findings);
    if included && let Some(doubt) = compiled.as_ref().and_then(|compiled| options.doubt_about(&compiled.server)) {
        findings.warn("/base_url", doubt);
    }
    if included
        && document.is_whole()
        && provider.listed_in.is_none()
        && let Some(today) = options.today
    {
        advice::weak_spots(&document.value, today, &mut findings);
    }
    document.report(findings, out);
    if included { compiled } else { None }
}

fn read_provider(
    id: &str,
    file: &SourceFile,
    options: &Options,
    out: &mut Vec<Diagnostic>,
) -> Option<Document<ProviderSource>> {
    let mut document = Document::<ProviderSource>::read(file, out)?;
    if id == "sandbox" && document.value.sandbox && options.sandbox_url.is_some() {
        document.value.base_url.clone_from(&options.sandbox_url);
    }
    let provider = &document.value;
    let mut findings = Findings::default();
    for (key, value) in [("name", &provider.name), ("base_url", &provider.base_url)] {
        if value.is_none() && !document.is_damaged(key) {
            findings.error("", format!("The key `{key}` is required."));
        }
    }
    if let Some(Err(cause)) = provider.base_url.as_ref().map(|url| address::base_url(url, false)) {
        findings.error("/base_url", cause);
    }
    credentials::check(provider, &mut findings);
    document.report(findings, out);
    Some(document)
}
