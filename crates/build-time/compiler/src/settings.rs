//! A build's settings: its options, `taxonomy.yaml` and `operator.yaml`. Each of a catalog's folders can have
//! its own files.

use std::collections::BTreeMap;

use toolbooth_terms::network::PrivateHosts;
use toolbooth_wire::{json::pointer_to, text::provider_of};

use crate::{
    Diagnostic, address, checks,
    document::{Document, SourceFile},
    layout::Layout,
    report::{Findings, suggestion},
    source::{OperatorSource, ProviderSource, TaxonomySource},
};

#[derive(Clone, Default)]
pub struct Options {
    pub production: bool,
    /// For a gateway on the operator's own machines. `None` for Cloudflare.
    pub private_hosts: Option<PrivateHosts>,
    /// Where the sandbox server is listening, for the provider named `sandbox`.
    pub sandbox_url: Option<String>,
    /// With it, weak entries get warnings. It has no effect on the bundle.
    pub today: Option<toolbooth_wire::Millis>,
}

impl Options {
    pub(crate) fn allows_private(&self, template: &str) -> bool {
        self.private_hosts.as_ref().is_some_and(|hosts| hosts.may_allow(template))
    }

    /// Whether the address must be HTTPS, and not loopback.
    pub(crate) fn is_strict_about(&self, template: &str) -> bool {
        self.production && !self.allows_private(template)
    }

    /// What to say of an address that passes the checks, and yet looks out of the gateway's reach.
    pub(crate) fn doubt_about(&self, template: &str) -> Option<String> {
        let is_doubtful = self.is_strict_about(template) && address::is_unreachable_from_cloudflare(template);
        is_doubtful.then(|| match self.private_hosts {
            None => format!("Cloudflare reaches only public host names, so calls to `{template}` will fail."),
            Some(_) => {
                format!("If `{template}` is a private address, its calls will fail until --allow-private names it.")
            }
        })
    }
}

pub type Providers = BTreeMap<String, Option<Document<ProviderSource>>>;

/// A later file adds to those before it. `None` if there is none, or one has a fault.
pub fn read_taxonomy(files: &[&SourceFile], out: &mut Vec<Diagnostic>) -> Option<TaxonomySource> {
    let mut all = TaxonomySource::default();
    let mut is_whole = !files.is_empty();
    for file in files {
        let mut document = Document::<TaxonomySource>::read(file, out)?;
        let TaxonomySource { groups, categories } = std::mem::take(&mut document.value);
        let mut findings = Findings::default();
        let ids = groups.keys().map(|id| ("/groups", id)).chain(categories.keys().map(|id| ("/categories", id)));
        for (at, id) in ids.filter(|(_, id)| !checks::is_id(id)) {
            findings.error(&pointer_to(at, id), format!("`{id}` is not an id: use a-z, 0-9, `_` and `-`."));
        }
        all.groups.extend(groups);
        for (id, category) in categories.iter().filter(|_| !document.is_damaged("groups")) {
            let at = format!("{}/groups", pointer_to("/categories", id));
            for group in category.groups.iter().filter(|group| !all.groups.contains_key(*group)) {
                let near = suggestion(group, all.groups.keys().map(String::as_str));
                findings.error(&at, format!("There is no group `{group}`.{near}"));
            }
        }
        all.categories.extend(categories);
        is_whole &= document.is_whole();
        document.report(findings, out);
    }
    is_whole.then_some(all)
}

pub fn read_operator(
    file: &SourceFile,
    layout: &Layout<'_>,
    providers: &Providers,
    options: &Options,
    out: &mut Vec<Diagnostic>,
) -> Option<OperatorSource> {
    let document = Document::<OperatorSource>::read(file, out)?;
    let mut findings = Findings::default();
    let sections = [
        ("/providers", &document.value.providers, &layout.providers),
        ("/tools", &document.value.tools, &layout.tools),
    ];
    for (section, entries, known) in sections {
        for (id, overrides) in entries {
            let at = pointer_to(section, id);
            if !known.contains_key(id) {
                findings.error(
                    &at,
                    format!("The catalog has no `{id}`.{}", suggestion(id, known.keys().map(String::as_str))),
                );
            }
            if let Some(Err(cause)) =
                overrides.base_url.as_ref().map(|url| address::base_url(url, options.is_strict_about(url)))
            {
                findings.error(&format!("{at}/base_url"), cause);
            }
            for (key, url) in overrides.oauth_urls() {
                if let Err(cause) = address::token_url(url, options.is_strict_about(url)) {
                    findings.error(&format!("{at}/{key}"), cause);
                }
            }
            if section == "/providers" && overrides.pricing.is_some() {
                findings.error(&format!("{at}/pricing"), "`pricing` is for one tool, so it goes under `tools`.");
            }
            if section == "/tools" && overrides.shared_pace.is_some() {
                findings.error(
                    &format!("{at}/shared_pace"),
                    "`shared_pace` is for a provider's key, so it goes under `providers`.",
                );
            }
            let Some(Some(Document { value: provider, .. })) = providers.get(provider_of(id)) else { continue };
            for (key, url) in overrides.oauth_urls() {
                if let Err(cause) = address::declared(url, &provider.variables) {
                    findings.error(&format!("{at}/{key}"), cause);
                }
                if section == "/tools" && provider.all_auth().any(|auth| auth.connection().is_some()) {
                    findings.error(
                        &format!("{at}/{key}"),
                        format!("People connect the provider as a whole, so `{key}` goes under `providers`."),
                    );
                }
            }
            for name in overrides.rates.keys().filter(|name| !provider.rates.contains_key(*name)) {
                let near = suggestion(name, provider.rates.keys().map(String::as_str));
                findings.error(
                    &pointer_to(&format!("{at}/rates"), name),
                    format!("The provider has no rate `{name}`.{near}"),
                );
            }
        }
    }
    document.report(findings, out);
    Some(document.value)
}
