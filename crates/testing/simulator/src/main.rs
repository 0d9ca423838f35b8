use std::{
    process::ExitCode,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use clap::Parser;
use toolbooth_simulator::{Tally, simulate};

#[derive(Parser)]
#[command(bin_name = "cargo xtask simulate --")]
struct Options {
    /// Run seeds until this many invocations have been made
    #[arg(long, default_value_t = 1_000_000)]
    invocations: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let started = Instant::now();
    let next_seed = AtomicU64::new(options.seed);
    let outcome = Mutex::new((Tally::default(), Vec::new()));
    let work = || {
        loop {
            let seed = next_seed.fetch_add(1, Ordering::Relaxed);
            let result = simulate(seed);
            let (all, findings) = &mut *outcome.lock().unwrap();
            match result {
                Ok(tally) => all.add(tally),
                Err(finding) => findings.push((seed, finding)),
            }
            if !findings.is_empty() || all.of("invocations") >= options.invocations {
                return;
            }
            if seed % 500 == 499 {
                eprintln!("{} invocations", all.of("invocations"));
            }
        }
    };
    let threads = if options.invocations > 1 { std::thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));

    let (tally, findings) = outcome.into_inner().unwrap();
    if let Some((seed, finding)) = findings.into_iter().min() {
        eprintln!("seed {seed}: {finding}\nReplay it: cargo xtask simulate -- --seed {seed} --invocations 1");
        return ExitCode::FAILURE;
    }
    tally.0.iter().for_each(|(what, count)| println!("{count:>10}  {what}"));
    println!("Nothing found, in {} s.", started.elapsed().as_secs());
    ExitCode::SUCCESS
}
