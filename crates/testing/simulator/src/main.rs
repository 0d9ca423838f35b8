use std::{process::ExitCode, time::Instant};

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
    let mut tally = Tally::default();
    for seed in options.seed.. {
        if let Err(finding) = simulate(seed, &mut tally) {
            eprintln!("seed {seed}: {finding}\nReplay it: cargo xtask simulate -- --seed {seed} --invocations 1");
            return ExitCode::FAILURE;
        }
        if tally.of("invocations") >= options.invocations {
            break;
        }
        if seed % 500 == 499 {
            eprintln!("{} invocations", tally.of("invocations"));
        }
    }
    tally.0.iter().for_each(|(what, count)| println!("{count:>10}  {what}"));
    println!("Nothing found, in {} s.", started.elapsed().as_secs());
    ExitCode::SUCCESS
}
