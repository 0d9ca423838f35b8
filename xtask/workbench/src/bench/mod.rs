//! `cargo xtask bench`: Toolbooth beside the runtime's own floors. `docs/performance.md` explains each measure.

mod calls;
mod catalogs;
mod cost;
mod footprint;
mod load;
mod offline;
mod paid;
mod report;
mod server;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde_json::json;
use toolbooth_builder::{model::Model, progress, variables::Variables};
use toolbooth_wire::limits::TOOLS_MAX;

use self::{
    catalogs::{Material, Sample},
    load::{Load, request, side_by_side},
    report::{
        Comparison, Figure,
        Target::{AtLeast, AtMost},
    },
    server::Program,
};
use crate::{
    build,
    setup::{self, root},
    wasm,
};

const OBJECTS: [(&str, &str); 7] = [
    ("ACCOUNTS", "AccountObject"),
    ("SENDERS", "SenderObject"),
    ("TOKEN_KEEPERS", "TokenKeeperObject"),
    ("PACERS", "PacerObject"),
    ("HEALTH", "HealthObject"),
    ("RELAYS", "RelayObject"),
    ("DIRECTORY", "DirectoryObject"),
];

const RATE: &str = "a second";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Reads,
    Invoke,
    Company,
    Mcp,
    History,
    Cost,
    Rebuild,
    Large,
    Search,
    Footprint,
}

#[derive(clap::Args)]
pub struct Options {
    /// Labelled search benchmarks, as for `eval`, to make the catalogs from [default: the shipped tools]
    #[arg(value_name = "DIR")]
    material: Option<PathBuf>,
    /// Measure only these
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Use the quick development build of the Worker, as `dev` does
    #[arg(long)]
    unoptimized: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: Model,
}

struct Bench<'a> {
    options: &'a Options,
    material: Material,
    provider: String,
    variables: Variables,
    floor: Program,
    finds: Vec<String>,
    figures: Vec<Figure>,
}

fn constant(_: u64) -> String {
    request("GET", "/", "", "")
}

fn folder(name: &str) -> PathBuf {
    root().join(".toolbooth/bench").join(name)
}

fn floor(name: &str, bundle: Option<&Path>, variables: &Variables) -> Result<Program> {
    let out = folder(name).join("build");
    build::install(&wasm::build_package("toolbooth-bench-floor", true)?, "bench/floor/index.js", &out)?;
    if let Some(bundle) = bundle {
        fs::copy(bundle, out.join("catalog.bin"))?;
    }
    Program::compile(&folder(name), &[("FLOOR", "FloorObject")], variables)
}

impl Bench<'_> {
    fn wants(&self, part: Part) -> bool {
        self.options.only.is_empty() || self.options.only.contains(&part)
    }

    fn record(&mut self, figure: Figure) {
        progress(&figure.line());
        self.figures.push(figure);
    }

    /// The catalog and the Worker, as a deploy makes them.
    fn site(&self, sample: &Sample) -> Result<(PathBuf, Program)> {
        let site = folder(&sample.tools.len().to_string());
        fs::remove_dir_all(&site).ok();
        let out = site.join("build");
        sample.build(&out, &self.provider, &self.options.model)?;
        build::worker(&out, !self.options.unoptimized)?;
        if !self.options.unoptimized {
            wasm::shrink(&out)?;
        }
        Program::compile(&site, &OBJECTS, &self.variables).map(|program| (site, program))
    }

    fn find(&self, number: u64) -> String {
        self.finds[number as usize % self.finds.len()].clone()
    }

    fn small(&mut self) -> Result<()> {
        let sample = self.material.sample(5_000);
        let floor = self.floor.start(&constant(0))?;
        let (site, program) = self.site(&sample)?;
        let ours = program.start(&self.find(0))?;
        if self.wants(Part::Reads) {
            let rates = side_by_side(
                Load::new(ours.port, &|number| self.find(number)),
                Load::new(floor.port, &constant),
                AtLeast(0.25),
            )?;
            self.record(Figure::ratio("find, 5,000 tools", RATE, &rates));
            let rates = side_by_side(
                Load::new(ours.port, &|number| sample.describe(number)),
                Load::new(floor.port, &constant),
                AtLeast(0.7),
            )?;
            self.record(Figure::ratio("describe", RATE, &rates));
        }
        if self.wants(Part::Company) {
            self.company(ours.port)?;
        }
        if self.wants(Part::Invoke) {
            self.invoke(ours.port, floor.port)?;
        }
        if self.wants(Part::Mcp) {
            self.mcp(ours.port)?;
        }
        if self.wants(Part::History) {
            self.history(ours.port)?;
        }
        if self.wants(Part::Cost) {
            self.rows_under_load(&site)?;
            self.lone_calls(&site)?;
        }
        Ok(())
    }

    fn large(&mut self) -> Result<()> {
        let sample = self.material.sample(TOOLS_MAX);
        let (site, program) = self.site(&sample)?;
        let bundle = site.join("build/catalog.bin");
        if self.wants(Part::Large) {
            let mebibytes = fs::metadata(&bundle)?.len() as f64 / f64::from(1 << 20);
            self.record(Figure::amount("bundle, 50,000 tools", "MiB", mebibytes, AtMost(32.0)));
            self.start(&program, &bundle)?;
            let floor = self.floor.start(&constant(0))?;
            let ours = program.start(&self.find(0))?;
            let rates = side_by_side(
                Load::new(ours.port, &|number| self.find(number)),
                Load::new(floor.port, &constant),
                AtLeast(0.12),
            )?;
            self.record(Figure::ratio("find, 50,000 tools", RATE, &rates));
        }
        if self.wants(Part::Footprint) {
            self.footprint(&site, &sample)?;
        }
        if self.wants(Part::Search) {
            let times = offline::native_search(&bundle, &sample, &self.material.queries)?;
            self.record(Figure::ratio(
                "search alone, 50,000 tools, against tantivy",
                "µs",
                &Comparison::once(times, AtMost(2.0)),
            ));
            self.record(Figure::amount(
                "nDCG@10 lost to the shortlist, 50,000 tools",
                "points",
                offline::shortlist_loss(&bundle, &self.material.queries)?,
                AtMost(0.5),
            ));
        }
        Ok(())
    }

    fn start(&mut self, program: &Program, bundle: &Path) -> Result<()> {
        let laden = floor("laden-floor", Some(bundle), &self.variables)?;
        let first_find = self.find(0);
        let times = Comparison::settle(AtMost(1.25), || {
            let ours = program.start(&first_find)?.start_ms;
            Ok([ours, laden.start(&constant(0))?.start_ms])
        })?;
        self.record(Figure::ratio("start to first find, 50,000 tools", "ms", &times));
        Ok(())
    }
}

pub fn bench(options: &Options) -> Result<()> {
    let material = options.material.as_deref().map_or_else(Material::shipped, Material::read)?;
    let provider = load::provider()?;
    setup::node_tools()?;
    let variables = [
        ("TOOLBOOTH_ADMIN_TOKEN", calls::ADMIN_TOKEN),
        (catalogs::SECRET, "bench-provider-key"),
        ("PROVIDER", &provider),
    ];
    let variables: Variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let floor = floor("floor", None, &variables)?;
    let finds = material
        .queries
        .iter()
        .map(|labelled| request("POST", "/v1/find", "", &json!({"query": labelled.query}).to_string()))
        .collect();
    let mut bench = Bench { options, material, provider, variables, floor, finds, figures: Vec::new() };
    if [Part::Reads, Part::Invoke, Part::Company, Part::Mcp, Part::History, Part::Cost]
        .into_iter()
        .any(|part| bench.wants(part))
    {
        bench.small()?;
    }
    if [Part::Large, Part::Search, Part::Footprint].into_iter().any(|part| bench.wants(part)) {
        bench.large()?;
    }
    if bench.wants(Part::Rebuild) {
        let seconds = offline::rebuild(&folder("rebuild"), &bench.material.copies(TOOLS_MAX), &bench.provider)?;
        bench.record(Figure::amount("rebuild after one edit, 50,000 tools", "s", seconds, AtMost(5.0)));
    }
    if options.json {
        println!("{:#}", json!(bench.figures));
    } else {
        for figure in &bench.figures {
            println!("{}", figure.line());
        }
    }
    Ok(())
}
