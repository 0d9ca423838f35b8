//! `cargo xtask bench`: Toolbooth beside the runtime's own floors. `docs/performance.md` explains each measure.

mod calls;
mod catalogs;
mod footprint;
mod load;
mod offline;
mod report;
mod server;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde_json::json;

use self::{
    calls::Caller,
    catalogs::{Material, Sample},
    load::{drive, request, side_by_side},
    report::{
        Figure,
        Target::{AtLeast, AtMost},
    },
    server::Program,
};
use crate::{
    build,
    model::Model,
    setup::{self, progress, root},
    site::Variables,
    wasm,
};

const OBJECTS: [(&str, &str); 3] =
    [("ACCOUNTS", "AccountObject"), ("DIRECTORY", "DirectoryObject"), ("HEALTH", "HealthObject")];
const EARLIER_RUNS: u64 = 200_000;
const RATE: &str = "a second";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Reads,
    Invoke,
    History,
    Rebuild,
    Large,
    Search,
    Footprint,
}

#[derive(clap::Args)]
pub struct Options {
    /// Labelled search benchmarks, as for `eval`, whose tools and queries the catalogs are made from
    #[arg(value_name = "DIR", default_value = "../shared/retrieval")]
    material: PathBuf,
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
        if self.wants(Part::Rebuild) {
            self.record(Figure::amount(
                "rebuild after one edit, 5,000 tools",
                "s",
                offline::rebuild(&folder("rebuild"), &sample, &self.provider)?,
                AtMost(3.0),
            ));
        }
        let floor = self.floor.start(&constant(0))?;
        let (_, program) = self.site(&sample)?;
        let ours = program.start(&self.find(0))?;
        if self.wants(Part::Reads) {
            let rates = side_by_side([(ours.port, &|number| self.find(number)), (floor.port, &constant)])?;
            self.record(Figure::ratio("find, 5,000 tools", RATE, rates, AtLeast(0.25)));
            let describe = |number| sample.describe(number);
            self.record(Figure::ratio(
                "describe",
                RATE,
                side_by_side([(ours.port, &describe), (floor.port, &constant)])?,
                AtLeast(0.5),
            ));
        }
        if self.wants(Part::Invoke) {
            let caller = Caller::new(ours.port)?;
            let invoke = |number| caller.invoke(number);
            self.record(Figure::ratio(
                "invoke, one account",
                RATE,
                side_by_side([(ours.port, &invoke), (floor.port, &invoke)])?,
                AtLeast(0.5),
            ));
            caller.check_all_completed()?;
        }
        if self.wants(Part::History) {
            progress(&format!("Making {EARLIER_RUNS} runs"));
            let old = Caller::new(ours.port)?;
            let new = Caller::new(ours.port)?;
            drive(ours.port, &|number| old.invoke(number), |count, _| count >= EARLIER_RUNS)?;
            let rates = side_by_side([(ours.port, &|_| old.wallet()), (ours.port, &|_| new.wallet())])?;
            self.record(Figure::ratio("wallet after 200,000 runs, against a new account", RATE, rates, AtLeast(0.8)));
            let rates =
                side_by_side([(ours.port, &|number| old.invoke(number)), (ours.port, &|number| new.invoke(number))])?;
            self.record(Figure::ratio("invoke after 200,000 runs, against a new account", RATE, rates, AtLeast(0.8)));
            old.check_all_completed().and(new.check_all_completed())?;
        }
        Ok(())
    }

    fn large(&mut self) -> Result<()> {
        let sample = self.material.sample(toolbooth_wire::limits::TOOLS_MAX);
        let (site, program) = self.site(&sample)?;
        let bundle = site.join("build/catalog.bin");
        if self.wants(Part::Large) {
            let upload = build::files_in(&site.join("build"))?
                .iter()
                .map(|(_, path)| Ok(fs::metadata(path)?.len()))
                .sum::<Result<u64>>()?;
            self.record(Figure::amount(
                "upload, 50,000 tools",
                "MiB",
                upload as f64 / f64::from(1 << 20),
                AtMost(56.0),
            ));
            self.start(&program, &bundle)?;
            let floor = self.floor.start(&constant(0))?;
            let ours = program.start(&self.find(0))?;
            let rates = side_by_side([(ours.port, &|number| self.find(number)), (floor.port, &constant)])?;
            self.record(Figure::ratio("find, 50,000 tools", RATE, rates, AtLeast(0.08)));
        }
        if self.wants(Part::Footprint) {
            self.footprint(&site, &sample)?;
        }
        if self.wants(Part::Search) {
            let times = offline::native_search(&bundle, &sample, &self.material.queries)?;
            self.record(Figure::ratio("search alone, 50,000 tools, against tantivy", "µs", times, AtMost(2.0)));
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
        let mut times = [const { Vec::new() }; 3];
        for number in 0..9 {
            let firsts = [(program, self.find(number)), (&self.floor, constant(0)), (&laden, constant(0))];
            for (times, (program, request)) in times.iter_mut().zip(firsts) {
                times.push(program.start(&request)?.start_ms);
            }
        }
        let [ours, floor, laden] = times.map(load::median);
        progress(&format!("Given the same bundle, which it never reads, the floor starts in {laden:.0} ms"));
        self.record(Figure::ratio("start to first find, 50,000 tools", "ms", [ours, floor], AtMost(3.0)));
        Ok(())
    }
}

pub fn bench(options: &Options) -> Result<()> {
    let material = Material::read(&options.material)?;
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
    if [Part::Reads, Part::Invoke, Part::History, Part::Rebuild].into_iter().any(|part| bench.wants(part)) {
        bench.small()?;
    }
    if [Part::Large, Part::Search, Part::Footprint].into_iter().any(|part| bench.wants(part)) {
        bench.large()?;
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
