//! All that the simulation knows.

use std::{
    cell::{OnceCell, RefCell, RefMut},
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::{Rc, Weak},
};

use fastrand::Rng;
use toolbooth_account::MessageId;
use toolbooth_platform::{Env, runtime::Address};
use toolbooth_testbed::{Hosted, Scheduler, Testbed};
use toolbooth_wire::{DAY_MS, Millis};

use crate::{
    Checked, Pico, Tally,
    acts::Act,
    auditor::{Auditor, disabled::Disabled},
    bank::Bank,
    callers::Callers,
    client::Client,
    grantor::Grantor,
    provider::Job,
    seller::Chain,
    storage::Storage,
    tools::Prices,
};

pub struct World {
    pub scheduler: Rc<Scheduler>,
    this: Weak<Self>,
    pub testbed: OnceCell<Weak<Testbed>>,
    state: RefCell<State>,
    finding: RefCell<Option<String>>,
}

pub struct State {
    pub random: Rng,
    /// In thousandths, for the likeliest fault. Some seeds have no faults, so that deadlines are checked with no excuse.
    pub fault_rate: u32,
    pub percent: Pico,
    pub prices: Rc<Prices>,
    pub retention_ms: i64,
    pub allowance: Pico,
    pub edge: Option<Env>,
    pub accounts: BTreeMap<String, Customer>,
    /// Of every account that has an object.
    pub storages: HashMap<String, Rc<Storage>>,
    /// By the tag of its tasks.
    pub requests: HashMap<u64, Request>,
    /// By run.
    pub jobs: HashMap<String, Job>,
    pub bank: Bank,
    pub grantor: Grantor,
    pub chain: Chain,
    pub disabled: Disabled,
    /// What a provider's port says to the request that has just failed.
    pub is_listening: bool,
    /// The run and attempt that a provider has just answered.
    pub last_answered: Option<(String, u32)>,
    pub tally: Tally,
}

/// An account, and those who call it.
#[derive(Default)]
pub struct Customer {
    pub client: Client,
    pub callers: Callers,
    pub auditor: Auditor,
    /// When the runtime was last down, late or failing for it.
    pub disturbed_at: Millis,
    /// The messages that the present instance has yet to answer.
    pub asked: BTreeMap<MessageId, Asked>,
    /// The edge's ids of the requests whose callers have gone.
    pub gone: BTreeSet<String>,
    /// Apps' tokens that a renewal has replaced. An app goes on using one until it has the answer.
    pub replaced_tokens: BTreeSet<String>,
}

pub struct Request {
    pub account_id: String,
    pub act: Act,
    /// The credential that an agent sent it with.
    pub token: String,
    /// No fault may touch it.
    pub is_sheltered: bool,
    pub messages: u32,
    /// Whether the edge has asked to be able to take an answer back, and whether it has.
    pub may_deliver: bool,
    pub is_abandoned: bool,
}

/// One message of an agent's.
pub struct Asked {
    pub act: Act,
    pub request_id: Option<String>,
    pub at: Millis,
    pub wait_ms: u32,
    /// The edge must come back for its answer, and the wait ends early if it does not.
    pub is_deferrable: bool,
    /// For a known idempotency key: its run if the order is the same, and otherwise nothing.
    pub original: Option<Option<String>>,
}

impl World {
    pub fn new(seed: u64) -> Rc<Self> {
        let mut random = Rng::with_seed(seed);
        let start = "2027-01-30T23:58:30Z".parse::<Millis>().expect("it is a time").plus(DAY_MS * random.i64(0..2));
        let percent = random.choice([100, 150]).unwrap();
        let state = State {
            fault_rate: 0,
            percent,
            prices: Prices::of(0, percent),
            retention_ms: random.choice([60_000, 7 * DAY_MS]).unwrap(),
            allowance: random.choice([1_000_000, 1_000_000, 10, 4]).unwrap() * crate::CENT,
            random,
            edge: None,
            accounts: BTreeMap::new(),
            storages: HashMap::new(),
            requests: HashMap::new(),
            jobs: HashMap::new(),
            bank: Bank::default(),
            grantor: Grantor::default(),
            chain: Chain::default(),
            disabled: Disabled::default(),
            is_listening: true,
            last_answered: None,
            tally: Tally::default(),
        };
        let (testbed, finding) = Default::default();
        Rc::new_cyclic(|this| Self {
            this: this.clone(),
            scheduler: Scheduler::starting_at(start),
            testbed,
            state: RefCell::new(state),
            finding,
        })
    }

    /// Never held across an `await`.
    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    pub fn shared(&self) -> Rc<Self> {
        self.this.upgrade().expect("it is there")
    }

    pub fn now(&self) -> Millis {
        self.scheduler.now()
    }

    pub fn testbed(&self) -> Rc<Testbed> {
        self.testbed.get().and_then(Weak::upgrade).expect("it has been deployed")
    }

    pub fn object_of(&self, account_id: &str) -> Rc<Hosted> {
        self.testbed().object(Address { binding: "ACCOUNTS", name: account_id.to_owned(), location: None })
    }

    /// Keeps the first finding, which ends the simulation.
    pub fn judge<T>(&self, outcome: Checked<T>) -> Option<T> {
        let keep = |finding: &String| {
            self.finding.borrow_mut().get_or_insert_with(|| format!("{finding} (at {})", self.now()));
        };
        outcome.inspect_err(keep).ok()
    }

    pub fn check(&self) -> Checked {
        self.finding.take().map_or(Ok(()), Err)
    }

    pub fn crash(&self, state: &mut State, account_id: &str) {
        let down_ms = state.random.i64(0..60_000) >> state.random.u8(..16);
        self.object_of(account_id).crash(down_ms);
        state.tally.note("crashes");
        state.disturb(account_id, self.now().plus(down_ms));
        let customer = state.customer(account_id);
        customer.asked.clear();
        customer.gone.clear();
        customer.auditor.retries.restarted();
    }
}

impl State {
    pub fn customer(&mut self, account_id: &str) -> &mut Customer {
        self.accounts.get_mut(account_id).expect("the account is the simulation's")
    }

    /// `rarity` divides the seed's rate.
    pub fn fault(&mut self, what: &str, rarity: u32) -> bool {
        let happens = self.random.u32(..1_000 * rarity) < self.fault_rate;
        if happens {
            self.tally.note(&format!("fault: {what}"));
        }
        happens
    }

    /// `name` is of an object or a blob, and starts with its account's id if it has one.
    pub fn disturb(&mut self, name: &str, until: Millis) {
        if let Some(customer) = self.accounts.get_mut(name.split('/').next().unwrap_or(name)) {
            customer.disturbed_at = customer.disturbed_at.max(until);
        }
    }
}
