//! Each figure beside what it is compared with, and its target.

use anyhow::Result;
use serde::Serialize;

const ROUNDS_MIN: usize = 9;
const ROUNDS_MAX: usize = 45;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    fn is_met_by(self, result: f64) -> bool {
        match self {
            Self::AtLeast(least) => result >= least,
            Self::AtMost(most) => result <= most,
        }
    }
}

/// Our measure and another's, taken in rounds so that both meet the same drift of the machine.
pub struct Comparison {
    rounds: Vec<[f64; 2]>,
    target: Target,
}

impl Comparison {
    pub fn once(round: [f64; 2], target: Target) -> Self {
        Self { rounds: vec![round], target }
    }

    /// Takes rounds until their spread says whether the target is met.
    pub fn settle(target: Target, mut round: impl FnMut() -> Result<[f64; 2]>) -> Result<Self> {
        let mut comparison = Self { rounds: Vec::new(), target };
        loop {
            comparison.rounds.push(round()?);
            let count = comparison.rounds.len();
            let [low, high] = comparison.spread();
            if count == ROUNDS_MAX || (count >= ROUNDS_MIN && target.is_met_by(low) == target.is_met_by(high)) {
                return Ok(comparison);
            }
        }
    }

    fn ratios(&self) -> Vec<f64> {
        let mut ratios: Vec<f64> = self.rounds.iter().map(|[ours, theirs]| ours / theirs).collect();
        ratios.sort_by(f64::total_cmp);
        ratios
    }

    /// About a 95% interval for the median ratio, by the sign test.
    fn spread(&self) -> [f64; 2] {
        let ratios = self.ratios();
        let count = ratios.len() as f64;
        let left_out = (count / 2.0 - count.sqrt()).max(0.0) as usize;
        [ratios[left_out], ratios[ratios.len() - 1 - left_out]]
    }
}

#[derive(Serialize)]
pub struct Figure {
    measure: &'static str,
    unit: &'static str,
    toolbooth: f64,
    /// The floor, or whatever else `result` is a ratio to.
    against: Option<f64>,
    result: f64,
    spread: Option<[f64; 2]>,
    target: Target,
    met: bool,
}

impl Figure {
    pub fn amount(measure: &'static str, unit: &'static str, result: f64, target: Target) -> Self {
        Self {
            measure,
            unit,
            toolbooth: result,
            against: None,
            result,
            spread: None,
            target,
            met: target.is_met_by(result),
        }
    }

    pub fn ratio(measure: &'static str, unit: &'static str, comparison: &Comparison) -> Self {
        let [toolbooth, against] =
            [0, 1].map(|side| median(comparison.rounds.iter().map(|round| round[side]).collect()));
        let figure = Self::amount(measure, unit, median(comparison.ratios()), comparison.target);
        Self { toolbooth, against: Some(against), spread: Some(comparison.spread()), ..figure }
    }

    pub fn line(&self) -> String {
        let target = match self.target {
            Target::AtLeast(least) => format!("≥ {least}"),
            Target::AtMost(most) => format!("≤ {most}"),
        };
        let detail = match self.against.zip(self.spread) {
            Some((against, [low, high])) => {
                format!("× ({low:.2} to {high:.2}; {:.1} against {against:.1} {})", self.toolbooth, self.unit)
            }
            None => self.unit.to_owned(),
        };
        let result = format!("{:.2} {detail}", self.result);
        format!("{:50} {result:60} {target:8} {}", self.measure, if self.met { "met" } else { "MISSED" })
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_close_measure_gets_more_rounds_than_a_clear_one() {
        let rounds_for = |middle: f64| {
            let mut random = fastrand::Rng::with_seed(1);
            Comparison::settle(Target::AtLeast(1.0), || Ok([middle + random.f64() - 0.5, 1.0])).unwrap().rounds.len()
        };
        assert_eq!([rounds_for(2.0), rounds_for(0.4)], [ROUNDS_MIN; 2]);
        assert!(rounds_for(1.0) > ROUNDS_MIN);
    }
}
