//! Each figure beside what it is compared with, and its target.

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Serialize)]
pub struct Figure {
    measure: &'static str,
    unit: &'static str,
    toolbooth: f64,
    /// The floor, or whatever else `result` is a ratio to.
    against: Option<f64>,
    result: f64,
    target: Target,
    met: bool,
}

impl Figure {
    pub fn amount(measure: &'static str, unit: &'static str, result: f64, target: Target) -> Self {
        let met = match target {
            Target::AtLeast(least) => result >= least,
            Target::AtMost(most) => result <= most,
        };
        Self { measure, unit, toolbooth: result, against: None, result, target, met }
    }

    pub fn ratio(measure: &'static str, unit: &'static str, [toolbooth, against]: [f64; 2], target: Target) -> Self {
        Self { toolbooth, against: Some(against), ..Self::amount(measure, unit, toolbooth / against, target) }
    }

    pub fn line(&self) -> String {
        let target = match self.target {
            Target::AtLeast(least) => format!("≥ {least}"),
            Target::AtMost(most) => format!("≤ {most}"),
        };
        let detail =
            self.against.map(|against| format!("× ({:.0} against {against:.0} {})", self.toolbooth, self.unit));
        let result = format!("{:.2} {}", self.result, detail.as_deref().unwrap_or(self.unit));
        format!("{:46} {result:42} {target:8} {}", self.measure, if self.met { "met" } else { "MISSED" })
    }
}
