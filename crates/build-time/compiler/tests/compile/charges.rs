//! Generated prices, inputs and replies, against arithmetic in whole numbers.

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_terms::{
    bill::{Deal, Ending, Hold, settle},
    reply::Intake,
};
use toolbooth_wire::{Usd, invoke::InvokeRequest, run::BillingReason};

use crate::{at, open, priced, pricing_at};

/// Every `per` divides this.
const COMMON: u128 = 21_000;

struct Meter {
    /// In units of 1e-13 dollars, by tier.
    rates: [u128; 2],
    per: u128,
    round_up: bool,
    min: u128,
    included: u128,
    only_when_deep: bool,
}

impl Meter {
    fn random(random: &mut Rng) -> Self {
        Self {
            rates: [(); 2].map(|()| random.u128(..1_000_000_000_000) >> random.u32(..40)),
            per: random.choice([1, 3, 7, 10, 1000]).unwrap(),
            round_up: random.bool(),
            min: random.choice([0, 0, 5]).unwrap(),
            included: random.choice([0, 0, 10]).unwrap(),
            only_when_deep: random.u8(..4) == 0,
        }
    }

    fn source(&self) -> Value {
        let [basic, deep] = self.rates.map(|rate| format!("{rate}e-13"));
        json!({
            "unit": "unit",
            "usd": {"by": "/depth", "cases": {"basic": basic, "deep": deep}},
            "per": self.per,
            "round": self.round_up.then_some("up"),
            "min": self.min,
            "included": self.included,
            "when": self.only_when_deep.then(|| json!({"at": "/depth", "in": ["deep"]})),
            "used": {"reply": "/units"},
            "max": {"product": [{"input": "/limit"}, {"input_count": "/urls"}]},
        })
    }

    /// Times [`COMMON`].
    fn cost(&self, deep: bool, quantity: u128) -> u128 {
        let counted = quantity.max(self.min).saturating_sub(self.included);
        let blocks = if self.round_up { counted.div_ceil(self.per) * COMMON } else { counted * COMMON / self.per };
        if self.only_when_deep && !deep { 0 } else { blocks * self.rates[usize::from(deep)] }
    }
}

fn expected(meters: &[Meter], percent: u128, deep: bool, quantity: u128) -> Usd {
    let scaled = meters.iter().map(|m| m.cost(deep, quantity)).sum::<u128>() * percent;
    let divisor = COMMON * 1_000;
    let pico = scaled / divisor;
    let twice_the_rest = scaled % divisor * 2;
    let up = twice_the_rest > divisor || (twice_the_rest == divisor && pico % 2 == 1);
    format!("{}e-12", pico + u128::from(up)).parse().unwrap()
}

#[test]
fn a_charge_is_exact_and_at_most_its_hold_which_is_at_most_the_ceiling() {
    let inputs = json!({
        "depth": {"enum": ["basic", "deep"], "default": "basic"},
        "limit": {"type": "integer", "minimum": 0, "maximum": 50, "default": 10},
        "urls": {"type": "array", "maxItems": 4},
    });
    let mut capped = 0;
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let meters: Vec<Meter> = (0..random.u8(1..4)).map(|_| Meter::random(random)).collect();
        let percent = random.choice([0, 33, 100, 100, 120]).unwrap();
        let sources: Vec<Value> = meters.iter().map(Meter::source).collect();
        let catalog = open(priced(inputs.clone(), json!({"multiplier": format!("{percent}e-2"), "meters": sources})));
        let pricing = pricing_at(&catalog, "2027-01-01");
        let ceiling: Usd = pricing["max_per_call_usd"].as_str().unwrap().parse().unwrap();
        for _ in 0..30 {
            let deep = random.bool();
            let limit = random.u128(..=50);
            let urls = random.usize(..=4);
            let input = json!({"depth": if deep { "deep" } else { "basic" }, "limit": limit, "urls": vec!["u"; urls]});
            let call = json!({"tool_id": "p.t", "pricing_version": pricing["pricing_version"], "input": input});
            let request = InvokeRequest::from_body(&call).unwrap();
            let admitted = at("2027-01-01", |live| catalog.tool("p.t").unwrap().admit(request, &[], live)).unwrap();
            let terms = &admitted.priced.terms;
            let tariff = &admitted.plan.tariff;
            let hold = Hold::new(&terms.price, tariff, Deal::Standard).unwrap();
            assert_eq!(hold.amount, expected(&meters, percent, deep, limit * urls as u128), "seed {seed}");
            assert!(hold.amount <= ceiling && hold.amount == admitted.maximum, "seed {seed}");

            let bill = |units: &str, ending| {
                let mut intake = Intake::new(terms, &[], 200, |_| Some("application/json".to_owned()));
                intake.push(format!(r#"{{"units":{units}}}"#).as_bytes()).unwrap();
                settle(&terms.price, tariff, &hold, ending, &tariff.measure(Some(&intake.finish().unwrap().0)))
            };
            let used = random.u128(..250);
            let honest = bill(&used.to_string(), Ending::Success);
            assert_eq!(honest.charge(), expected(&meters, percent, deep, used).min(hold.amount), "seed {seed}");
            capped += usize::from(honest.reason == BillingReason::ChargedCapped);
            let odd = random.choice(["1e300", "1e99999", "-3", "null", "\"x\"", "[]", "1e-400", "0.5"]).unwrap();
            assert!(bill(odd, Ending::Success).charge() <= hold.amount, "seed {seed}");
            let waived = random.choice([Ending::Empty, Ending::Error, Ending::Timeout, Ending::Stop]).unwrap();
            assert!(bill(odd, waived).charge().is_zero(), "seed {seed}");
        }
    }
    assert!((500..4_000).contains(&capped), "both sides of the cap must be reached: {capped}");
}
