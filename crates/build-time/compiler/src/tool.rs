//! Checks one tool and turns it into its records.

use serde_json::{Value, json};
use toolbooth_catalog::{
    credentials::ProviderSettings,
    records::{Entry, ListedPrice, Offer, Timeline},
};
use toolbooth_terms::{
    Terms,
    connector::{Auth, Connector, Method, RequestSpec},
    defaults::Defaults,
    network::MayBePrivate,
    pointer::Pointer,
    request::placeholders,
    x402::Seller,
};
use toolbooth_wire::{
    Millis,
    contract::{Access, Contract, Effects, Eligibility, Execution, Mode, Provider},
    health::Measured,
    json,
    limits::INVOKE_WAIT_S_MAX,
    text::digest,
};

use crate::{
    address, checks, credentials,
    document::Document,
    dollars,
    fields::Fields,
    price::{self, Stretch, proof::Prover, source::PricingSource},
    report::{Findings, suggestion},
    schema::{Schema, defaults::only_along},
    seller,
    source::{Overrides, ProviderSource, SentDefaults, TaxonomySource, ToolSource},
};

const DURATION_MS_DEFAULT: u32 = 30_000;
const VERSION_CHARS: usize = 16;

pub struct Context<'a> {
    pub tool_id: &'a str,
    pub provider_id: &'a str,
    pub provider: &'a ProviderSource,
    /// `None` when there is no taxonomy.yaml, and any category is accepted.
    pub taxonomy: Option<&'a TaxonomySource>,
    pub overrides: Overrides,
    /// The pace is the tool's own, not its provider's.
    pub has_own_pace: bool,
    pub hides_base_price: bool,
    pub may_be_private: MayBePrivate,
}

impl Context<'_> {
    fn eligibility(&self) -> Eligibility {
        let default = if self.provider.all_auth().next().is_some() || self.provider.x402.is_some() {
            Eligibility::Byok
        } else {
            Eligibility::InternalValidation
        };
        self.overrides.eligibility.or(self.provider.eligibility).unwrap_or(default)
    }
}

pub struct Compiled {
    pub entry: Entry,
    pub required_inputs: Vec<String>,
    pub prices: Timeline<ListedPrice>,
    pub fields: Fields,
    pub method: Method,
    pub path: String,
    /// Its server, and where its key goes, are for a review.
    pub server: String,
    pub key_place: String,
    /// `None` if the tool takes none of them.
    pub provider_settings: Option<ProviderSettings>,
    /// Each query with its line in `file`.
    pub found_by: Vec<(String, usize)>,
    pub file: String,
}

/// `None` when a fault stops it. The fault is in `findings`, or was reported when the file was read.
pub fn compile(document: &Document<ToolSource>, context: &Context<'_>, findings: &mut Findings) -> Option<Compiled> {
    let source = &document.value;
    check_keys(document, context, findings);
    let schema_value = source.input_schema.as_ref()?;
    let schema = Schema::new(schema_value);
    let validator = schema.check(findings)?;
    let request = match &source.request {
        Some(request) if !document.is_damaged("request") => request.clone(),
        _ => Default::default(),
    };
    let connector = connector(source, request, schema.defaults(findings), context, findings);
    checks::connector(&connector, &schema, findings);
    dollars::check(&connector, findings);
    let file_limits = schema.file_limits(&connector.request);
    let widened = schema.with_every_form_of_file(&connector.request);
    // A reference into a file input's own schema no longer leads anywhere, and then the source's stands.
    let widened = widened.as_ref().and_then(|wide| Some((wide, Schema::new(wide).check(&mut Findings::default())?)));
    let (shown_schema, validator) = widened.unwrap_or((schema_value, validator));

    let mut rates = context.provider.rates.clone();
    rates.extend(context.overrides.rates.iter().map(|(name, rate)| (name.clone(), Some(rate.clone()))));
    let pricing = price::Context {
        provider: context.provider_id,
        prover: Prover { schema: &schema, defaults: &connector.defaults, request: &connector.request },
        connector: &connector,
        rates: &rates,
        multiplier: context.overrides.multiplier.as_ref(),
    };
    let written = if document.is_damaged("pricing") { None } else { source.pricing.as_ref() };
    let stretches = price::timeline(written, &pricing, findings);
    let tool_version = version("tv", &json!([without_wording(&schema), connector]));
    let terms_of = |stretch: &Stretch<'_>| Terms {
        file_limits: file_limits.clone(),
        ..terms(source, context, &connector, &tool_version, stretch)
    };

    let can_price =
        !findings.has_errors() && document.is_whole() && address::base_url(&connector.base_url, false).is_ok();
    for (index, example) in source.examples.iter().enumerate() {
        let at = format!("/examples/{index}/input");
        if let Some(fault) = validator.check(&example.input).err().into_iter().flatten().next() {
            let message = format!("The example does not fit the schema: `input{}` {}.", fault.pointer, fault.message);
            findings.error(&format!("{at}{}", fault.pointer), message);
            continue;
        }
        if !can_price {
            continue;
        }
        let plans = stretches
            .values()
            .map(|stretch| toolbooth_catalog::plan(&terms_of(stretch), &validator, example.input.clone(), &[]));
        if let Some(fault) = plans.filter_map(Result::err).flatten().next() {
            findings.error(&at, format!("The example cannot be run: `input{}` {}.", fault.pointer, fault.message));
        }
    }

    if can_price && let Some(replies) = &source.replies {
        let mut rates = context.provider.rates.clone();
        rates.extend(replies.rates.iter().map(|(name, rate)| (name.clone(), Some(rate.clone()))));
        let listed = price::timeline(
            source.pricing.as_ref(),
            &price::Context { rates: &rates, multiplier: None, ..pricing },
            &mut Findings::default(),
        );
        let terms_at = |at: Option<Millis>| {
            let stretch =
                at.map(|at| listed.at(at)).or_else(|| listed.values().find(|stretch| stretch.pending.is_none()));
            stretch
                .filter(|stretch| stretch.pending.is_none())
                .map(terms_of)
                .ok_or("there is no price; give each null rate under `replies.rates`".to_owned())
        };
        replies.check(terms_at, &validator, source.examples.first().map(|example| &example.input), findings);
    }

    let offers = stretches.map(|stretch| {
        let terms = terms_of(stretch);
        let mut pricing =
            price::describe::pricing(stretch, stretch.pending.is_none().then(|| terms.pricing_version.clone()));
        if context.hides_base_price {
            price::describe::hide_base(&mut pricing, &stretch.price.multiplier);
        }
        let lacks_payee = connector.x402.as_ref().is_some_and(|seller| seller.pay_to.is_empty());
        let barred = context.eligibility().bar().or(lacks_payee.then_some(seller::NO_PAYEE));
        let obstacle = barred.map(String::from).or(stretch.pending.clone());
        let terms = match obstacle {
            Some(reason) => Err(reason),
            None => Ok(json::raw(&terms)),
        };
        Offer { pricing, terms }
    });
    let prices = stretches.map(|stretch| {
        let example = if can_price && stretch.pending.is_none() { source.examples.first() } else { None };
        let ceiling = example.and_then(|example| {
            toolbooth_catalog::plan(&terms_of(stretch), &validator, example.input.clone(), &[]).ok()
        });
        price::describe::listed(stretch, &offers.at(stretch.start).pricing, ceiling.map(|(_, ceiling)| ceiling))
    });
    let contract = contract(source, shown_schema, context, &terms_of(&stretches.first), &offers.first)?;
    let entry = Entry { contract, settings: connector.required_settings().map(String::from).collect(), offers };
    let connection =
        credentials::connection_settings(&connector, context.provider, &context.overrides, context.may_be_private);
    let takes_settings = connector.auth.is_some() || !connector.variables.is_empty();
    let queries = source
        .found_by
        .iter()
        .enumerate()
        .map(|(index, query)| (query.clone(), document.line(&format!("/found_by/{index}"))));
    let fields = Fields::of(&schema, source.output.schema.as_deref());
    Some(Compiled {
        entry,
        required_inputs: schema.required_inputs(),
        prices,
        fields,
        method: connector.request.method,
        path: connector.request.path.clone(),
        server: connector.base_url.clone(),
        key_place: key_place(&connector),
        provider_settings: takes_settings.then(|| context.provider.settings(connection)),
        found_by: queries.collect(),
        file: document.file.clone(),
    })
}

fn connector(
    source: &ToolSource,
    request: RequestSpec,
    defaults: Defaults,
    context: &Context<'_>,
    findings: &mut Findings,
) -> Connector {
    let Context { provider, overrides, .. } = context;
    let reads = matches!(request.method, Method::Get | Method::Head);
    let base_url = [&overrides.base_url, &source.base_url, &provider.base_url].into_iter().flatten().next();
    let base_url = base_url.cloned().unwrap_or_default();
    if let Err(cause) = address::declared(&base_url, &provider.variables) {
        findings.error("/base_url", cause);
    }
    let mut response = source.response.clone();
    if request.mcp.is_some() {
        toolbooth_terms::mcp::add_failures(&mut response);
    }
    let all_auth = credentials::of_tool(source, provider, overrides, findings);
    let variables = credentials::variables(&base_url, &all_auth, provider);
    let firsts = all_auth.first().zip(provider.all_auth().next());
    let starts_with_other_secret = firsts.is_some_and(|(own, providers)| own.secret != providers.secret);
    let x402 = seller::of_tool(source, provider, !all_auth.is_empty(), findings);
    let mut all_auth = all_auth.into_iter();
    Connector {
        base_url,
        variables,
        auth: all_auth.next(),
        more_auth: all_auth.collect(),
        starts_with_other_secret,
        x402,
        needs_contact: provider.needs_contact,
        request,
        response,
        task: source.task.clone(),
        pagination: source.pagination.clone(),
        defaults: sent_defaults(source, defaults),
        max_duration_ms: source.max_duration_ms.unwrap_or(DURATION_MS_DEFAULT),
        effects: source.effects.unwrap_or(if reads { Effects::Read } else { Effects::Write }),
    }
}

fn key_place(connector: &Connector) -> String {
    let describe = |auth: &Auth| match (&auth.oauth2, auth.header.as_ref().or(auth.query.as_ref())) {
        (Some(oauth), _) => format!("{} and {} to {}", oauth.client_id, auth.secret, oauth.token_url),
        (None, Some(place)) => format!("{} in {place}", auth.secret),
        (None, None) => format!("{} under `set`", auth.secret),
    };
    let payment =
        |seller: &Seller| format!("x402 to {} in {} on chain {}", seller.pay_to, seller.asset, seller.chain_id);
    let places: Vec<String> = connector.all_auth().map(describe).chain(connector.x402.iter().map(payment)).collect();
    if places.is_empty() { "none".to_owned() } else { places.join(", ") }
}

fn sent_defaults(source: &ToolSource, all: Defaults) -> Defaults {
    if let SentDefaults::All = source.send_defaults {
        return all;
    }
    let priced = source.pricing.iter().flat_map(PricingSource::input_pointers).map(Pointer::steps);
    let in_path = source.request.iter().flat_map(|request| placeholders(&request.path));
    let paging = source.pagination.iter().flat_map(|pages| [&pages.input].into_iter().chain(&pages.size_input));
    let named = in_path.chain(paging.map(String::as_str)).map(|name| vec![name.to_owned()]);
    only_along(all, &priced.chain(named).collect::<Vec<_>>())
}

fn check_keys(document: &Document<ToolSource>, context: &Context<'_>, findings: &mut Findings) {
    let source = &document.value;
    let present = [
        ("title", source.title.as_ref().is_some_and(|title| !title.trim().is_empty())),
        ("description", source.description.is_some()),
        ("input_schema", source.input_schema.is_some()),
        ("request", source.request.is_some()),
    ];
    for (key, _) in present.into_iter().filter(|(key, present)| !present && !document.is_damaged(key)) {
        findings.error(&format!("/{key}"), format!("The key `{key}` is required."));
    }
    for (index, media) in source.output.media.iter().enumerate() {
        if let Err(cause) = Pointer::try_from(media.at.clone()) {
            findings.error(&format!("/output/media/{index}/at"), format!("{cause}."));
        }
    }
    for (index, id) in source.categories.iter().enumerate() {
        if let Some(taxonomy) = context.taxonomy.filter(|taxonomy| !taxonomy.categories.contains_key(id)) {
            let near = suggestion(id, taxonomy.categories.keys().map(String::as_str));
            findings.error(&format!("/categories/{index}"), format!("taxonomy.yaml has no category `{id}`.{near}"));
        }
    }
}

fn version(prefix: &str, value: &Value) -> String {
    format!("{prefix}_{}", digest(json::canonical(value), VERSION_CHARS))
}

/// Rewording a schema changes nothing about what it accepts.
fn without_wording(schema: &Schema<'_>) -> Value {
    let mut bare = schema.root.clone();
    for (at, _) in &schema.places {
        if let Some(keywords) = bare.pointer_mut(at).and_then(Value::as_object_mut) {
            keywords.retain(|keyword, _| !["title", "description", "examples", "$comment"].contains(&keyword.as_str()));
        }
    }
    bare
}

fn terms(
    source: &ToolSource,
    context: &Context<'_>,
    connector: &Connector,
    tool_version: &str,
    stretch: &Stretch<'_>,
) -> Terms {
    let response = &connector.response;
    let price = &stretch.price;
    let endings = connector
        .task
        .as_ref()
        .map(|task| json!([task.status, task.succeeded, task.failed, task.stopped, task.timed_out]));
    // A default decides the charge where a meter reads the input.
    let reads_input = |meter: &toolbooth_terms::price::Meter| {
        let quantities = [&meter.used, &meter.max].into_iter().flat_map(|quantity| quantity.leaves());
        meter.when.is_some()
            || meter.rate.tiers().len() > 1
            || quantities.filter_map(|leaf| leaf.input_pointer()).count() > 0
    };
    let defaults = price.meters.iter().any(reads_input).then_some(&connector.defaults);
    let decides = json!([
        price,
        response.empty_when,
        response.error_when,
        response.free_when,
        response.errors,
        endings,
        defaults
    ]);
    let spends_for_operator =
        (connector.auth.is_some() && connector.connection().is_none()) || connector.x402.is_some();
    let access = if spends_for_operator { Access::Granted } else { Access::Shared };
    Terms {
        tool_id: context.tool_id.to_owned(),
        provider: context.provider_id.to_owned(),
        tool_version: tool_version.to_owned(),
        pricing_version: version("pv", &decides),
        access: context.overrides.access.or(source.access).or(context.provider.access).unwrap_or(access),
        pace: context.overrides.pace.or(source.pace).unwrap_or(context.provider.pace),
        shared_pace: context.overrides.shared_pace.unwrap_or(context.provider.shared_pace),
        lane: if context.has_own_pace { context.tool_id } else { context.provider_id }.to_owned(),
        connector: connector.clone(),
        file_limits: Default::default(),
        price: price.clone(),
        hides_base_price: context.hides_base_price,
        may_be_private: context.may_be_private,
        takes_traceparent: context.overrides.traceparent.unwrap_or_default(),
    }
}

fn contract(
    source: &ToolSource,
    input_schema: &Value,
    context: &Context<'_>,
    terms: &Terms,
    offer: &Offer,
) -> Option<Contract> {
    let connector = &terms.connector;
    let provider = context.provider;
    let categories = source.categories.iter().filter_map(|id| context.taxonomy?.categories.get(id));
    let group_ids: std::collections::BTreeSet<_> = categories.flat_map(|category| category.groups.clone()).collect();
    let pagination = connector.pagination.as_ref().map(|pagination| {
        json!({"style": pagination.style, "cursor_input": pagination.input, "page_size_input": pagination.size_input})
    });
    Some(Contract {
        object: "tool".to_owned(),
        tool_id: terms.tool_id.clone(),
        tool_version: terms.tool_version.clone(),
        title: source.title.as_ref()?.trim().to_owned(),
        description: source.description.as_ref()?.trim().to_owned(),
        provider: Provider {
            id: terms.provider.clone(),
            name: provider.name.clone()?,
            homepage: provider.homepage.clone(),
            docs_url: provider.docs_url.clone(),
            attribution: provider.attribution.clone(),
            listed_in: provider.listed_in.clone(),
            eligibility: context.eligibility(),
        },
        capability: source.capability.clone(),
        category_ids: source.categories.clone(),
        group_ids: group_ids.into_iter().collect(),
        tags: source.tags.clone(),
        general: source.general,
        use_cases: source.use_cases.clone(),
        input_schema: json::raw(input_schema),
        examples: source.examples.clone(),
        output: source.output.clone(),
        execution: Execution {
            mode: if connector.task.is_some() { Mode::Async } else { Mode::Sync },
            stoppable: connector.task.as_ref().is_some_and(|task| task.cancel.is_some()),
            max_duration_ms: connector.max_duration_ms,
            long_running: connector.max_duration_ms > INVOKE_WAIT_S_MAX * 1_000,
        },
        effects: connector.effects,
        access: terms.access,
        needs_connection: connector.connection().is_some(),
        scopes: connector.connection().map(|oauth| oauth.scopes.clone()).unwrap_or_default(),
        connection: None,
        sandbox: source.sandbox || provider.sandbox,
        limits: source.limits.clone(),
        pagination: pagination.and_then(|value| value.as_object().cloned()),
        executable: false,
        not_executable_reason: None,
        pricing: offer.pricing.clone(),
        health: Measured::default().in_full(Millis(0)),
        cost_per_success_usd: None,
        alternatives: Vec::new(),
    })
}
