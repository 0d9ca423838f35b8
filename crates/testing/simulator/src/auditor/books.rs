//! Keeps its own books from the requests and from what the provider saw, and holds the account to them.

use std::collections::{BTreeMap, HashMap, HashSet};

use toolbooth_protocol::{Credential, ProviderCall};
use toolbooth_wire::{
    Millis, RunStatus, Usd,
    account::{Budget, BudgetScope},
    admin::AccountInfo,
    rule::Otherwise,
    run::{BillingReason, Origin, Outcome, PaymentStatus, Run},
};

use super::{
    approvals::{self, Approvals, Claim},
    batches::{Batches, OVER_TOTAL},
    cards::Cards,
    connections::{self, Connection, Connections},
    liability::{self, Liability},
    losses::{LIMIT_REACHED, Losses},
    retries::Retries,
    switches::Switches,
};
use crate::{
    Checked, Pico,
    acts::{Act, Agent, Order},
    grantor::Grantor,
    pico,
    provider::{ABSURD_USAGE, Job},
    tools::{PROMOTED_CALLS, Tool},
};

pub struct Entry {
    pub order: Order,
    pub accepted_at: Millis,
    /// `YYYY-MM-DD`, whose first seven characters are the month.
    pub(super) date: String,
    /// For one unit, at the operator's multiplier or a promotion's.
    rate: Pico,
    promoted: bool,
    pub(super) own_key: bool,
    pub connection: Option<Connection>,
    is_approved: bool,
    /// The status, reason and charge.
    pub(super) end: Option<(RunStatus, BillingReason, Pico)>,
    /// Against budgets: the hold while it is open, then the charge or list price, less refunds.
    spend: Pico,
    refunded: Pico,
    pub(super) is_sent: bool,
    pub(super) is_stopping: bool,
    /// The provider did no work, or the operator paid for it.
    is_waived: bool,
    /// What the operator lost by the account, and by the gateway, unless the chain has since shown otherwise.
    pub(super) loss: Pico,
    platforms_loss: Pico,
    pub ended_at: Option<Millis>,
    pub is_erased: bool,
}

impl Entry {
    fn hold(&self) -> Pico {
        self.rate * Pico::from(self.order.units)
    }

    /// What the operator could lose by it. What a promotion gives away does not count.
    pub(super) fn risk(&self) -> Pico {
        self.hold().min(self.cost(None))
    }

    /// At the provider's price.
    pub(super) fn cost(&self, usage: Option<i64>) -> Pico {
        let units = i64::from(self.order.units);
        let counted = if usage == Some(ABSURD_USAGE) { 2 * units } else { usage.unwrap_or(units) };
        self.order.rate * Pico::from(counted)
    }

    /// What counts against budgets, and what the operator loses.
    fn spend_and_loss(&self, liability: Liability) -> (Pico, Pico) {
        match liability {
            Liability::Nobody => (0, 0),
            Liability::Customer(usage) if self.own_key => (self.cost(Some(usage)).min(self.hold()), 0),
            Liability::Operator(usage) if self.own_key => (self.cost(usage).min(self.hold()), 0),
            Liability::Customer(usage) => {
                let beyond_ceiling = (self.cost(Some(usage)) - self.cost(None)).max(0);
                ((self.rate * Pico::from(usage)).min(self.hold()), beyond_ceiling)
            }
            Liability::Operator(usage) => (0, self.cost(usage)),
        }
    }
}

#[derive(Default)]
pub struct Auditor {
    pub runs: HashMap<String, Entry>,
    /// In order.
    pub run_ids: Vec<String>,
    run_by_key: HashMap<String, String>,
    pub(super) open: BTreeMap<String, Pico>,
    references: HashSet<String>,
    /// Less what adjustments have taken away.
    pub(super) credits: Pico,
    pub cards: Cards,
    pub charges: Pico,
    pub refunds: Pico,
    pub(super) budgets: Vec<(BudgetScope, Option<&'static str>, Budget)>,
    connections: Connections,
    /// The operator's multiplier.
    pub percent: Pico,
    /// The totals that agents have put on their sessions.
    session_caps: HashMap<(Agent, String), Pico>,
    pub batches: Batches,
    pub approvals: Approvals,
    pub switches: Switches,
    pub losses: Losses,
    pub retries: Retries,
}

/// Whether a budget covers the order.
pub(super) fn binds(scope: BudgetScope, id: Option<&str>, order: &Order) -> bool {
    match scope {
        BudgetScope::Account => true,
        BudgetScope::Member => order.is_members(),
        BudgetScope::App => id == order.app,
        BudgetScope::Key => id == Some(order.key),
        BudgetScope::Session => id == Some(order.session),
    }
}

impl Auditor {
    fn held(&self) -> Pico {
        self.open.values().sum()
    }

    /// Below zero, it is the debt.
    fn free(&self) -> Pico {
        self.losses.welcome.unwrap_or(0) + self.credits + self.cards.worth() - self.charges + self.refunds - self.held()
    }

    pub fn is_in_debt(&self) -> bool {
        self.free() < 0
    }

    fn over_balance(&self, run: &Entry) -> Option<&'static str> {
        (self.is_in_debt() && !run.own_key).then_some("INSUFFICIENT_BALANCE")
    }

    /// Books an act of the owner or operator that took effect.
    pub fn applied(&mut self, act: &Act, now: Millis) {
        self.switches.applied(act, now);
        self.connections.applied(act, now);
        match act {
            Act::Credit(reference, amount) if self.references.insert(format!("credit {reference}")) => {
                self.credits += amount
            }
            Act::Adjust(reference, amount) if self.references.insert(format!("adjustment {reference}")) => {
                self.credits += amount
            }
            Act::Refund(reference, run_id, amount) if self.references.insert(format!("refund {reference}")) => {
                let entry = self.runs.get_mut(run_id).expect("only accepted runs are refunded");
                let amount = amount.unwrap_or(entry.end.map_or(0, |end| end.2) - entry.refunded);
                entry.refunded += amount;
                entry.spend -= amount;
                self.refunds += amount;
            }
            Act::SetBudget(scope, id, budget) => {
                self.budgets.retain(|(other, other_id, _)| (other, other_id) != (scope, id));
                self.budgets.push((*scope, *id, *budget));
                if *scope == BudgetScope::Session && budget.is_empty() {
                    self.session_caps.retain(|(_, session), _| Some(session.as_str()) != *id);
                }
            }

            Act::Decide(id, verdict) => self.approvals.decided(id, *verdict, now),
            Act::Erase(run_id) => self.runs.get_mut(run_id).expect("it was accepted").is_erased = true,
            Act::StopBatch(id) => self.batches.stopped(id),
            _ => {}
        }
    }

    /// Books a total that an agent was allowed to put on its session.
    pub fn capped(&mut self, agent: Agent, session: &str, total: Pico) -> Checked {
        let earlier = self.session_caps.insert((agent, session.to_owned()), total);
        require!(earlier.is_none_or(|earlier| total <= earlier), "{agent:?} raised its cap on {session}");
        Ok(())
    }

    /// The run that an order's idempotency key is bound to, and whether the order is the same.
    pub fn original(&self, order: &Order) -> Option<(&str, bool)> {
        self.run_by_key.get(&order.scoped_key()).map(|id| (id.as_str(), self.runs[id].order == *order))
    }

    /// Why budgets do not cover `hold` more, beside the runs that `counted` picks.
    fn over_budget(
        &self,
        order: &Order,
        hold: Pico,
        date: &str,
        counted: impl Fn(&Entry) -> bool,
    ) -> Option<&'static str> {
        let binding = || self.budgets.iter().filter(|(scope, id, _)| binds(*scope, *id, order));
        let is_overrun = |(scope, id, budget): &(BudgetScope, Option<&'static str>, Budget)| {
            let over = |limit: Option<Usd>, is_in_period: &dyn Fn(&Entry) -> bool| {
                let runs = self.runs.values().filter(|run| binds(*scope, *id, &run.order) && is_in_period(run));
                limit.is_some_and(|limit| {
                    runs.filter(|run| counted(run)).map(|run| run.spend).sum::<Pico>() + hold > pico(limit)
                })
            };
            over(budget.day_usd, &|run| run.date == date)
                || over(budget.month_usd, &|run| run.date[..7] == date[..7])
                || over(budget.total_usd, &|_| true)
                || over(budget.per_session_usd, &|run| run.order.session == order.session)
        };
        let is_over_own_cap =
            self.session_caps.get(&((order.key, order.app), order.session.to_owned())).is_some_and(|cap| {
                let share =
                    self.runs.values().filter(|run| (run.order.key, run.order.session) == (order.key, order.session));
                share.filter(|run| counted(run)).map(|run| run.spend).sum::<Pico>() + hold > *cap
            });
        if is_over_own_cap || binding().any(is_overrun) { Some("BUDGET_EXCEEDED") } else { None }
    }

    fn over_cap(&self, order: &Order, hold: Pico) -> Option<&'static str> {
        let caps = self
            .budgets
            .iter()
            .filter(|(scope, id, _)| binds(*scope, *id, order))
            .filter_map(|(.., budget)| budget.per_call_usd);
        if caps.map(pico).chain([order.cap]).any(|cap| hold > cap) { Some("MAX_COST_EXCEEDED") } else { None }
    }

    /// Why the order must be blocked, if it must.
    fn obstacle(&self, order: &Order, hold: Pico, own_key: bool, date: &str) -> Option<&'static str> {
        let over_limit = self.over_cap(order, hold).or_else(|| self.over_budget(order, hold, date, |_| true));
        if over_limit.is_some() || own_key {
            over_limit
        } else if hold > self.free() {
            Some("INSUFFICIENT_BALANCE")
        } else if self.is_past_loss_bounds(order, hold.min(order.rate * Pico::from(order.units)), date)
            || self.is_stopping_too_much(date)
        {
            Some(LIMIT_REACHED)
        } else {
            None
        }
    }

    fn lacks_approval(&self, run: &Entry) -> Option<&'static str> {
        let is_lacking = match run.is_approved {
            true => self.connections.has_changed(run.connection, run.accepted_at),
            false => self.switches.breaks(&run.order, Otherwise::Approve),
        };
        is_lacking.then_some(approvals::REQUIRED)
    }

    /// Judges a request that leaves: it has the right key, and a run's first is still allowed.
    pub fn departs(&mut self, call: &ProviderCall, now: Millis) -> Checked {
        let id = &call.run_id;
        let entry = self.runs.get(id).ok_or("a run that was not stored was sent")?;
        let is_own = matches!(call.credential, Credential::Own(_) | Credential::Grant(_));
        require!(is_own == entry.own_key, "{id} was sent with the wrong key");
        if entry.is_sent {
            // A connection's request is sent again only after its token was refused.
            let is_resent = entry.order.tool == Tool::Connected;
            let switch = self.switches.against(&entry.order, now).or(self.lacks_approval(entry)).filter(|_| is_resent);
            require!(switch.is_none(), "{id} was sent again in spite of {switch:?}");
            return Ok(());
        }
        self.check_loss_bounds(id, &now.date())?;
        self.runs.get_mut(id).expect("it was there above").is_sent = true;
        let entry = &self.runs[id];
        let switch = self.switches.against(&entry.order, now).or(self.over_cap(&entry.order, entry.hold()));
        let switch = switch.or_else(|| self.over_budget(&entry.order, 0, &now.date(), |run| run.is_sent));
        let switch = switch.or(self.over_balance(entry)).or(self.connections.against(entry.connection));
        let switch = switch.or(self.lacks_approval(entry));
        require!(switch.is_none(), "{id} was sent in spite of {switch:?}");
        Ok(())
    }

    /// Judges the reason that a run was withdrawn for. Whether its tool was disabled is for the world to say.
    fn withdrawn(&self, id: &str, code: &str, now: Millis) -> Checked {
        let entry = &self.runs[id];
        let reasons = [
            self.switches.against(&entry.order, now),
            self.over_cap(&entry.order, entry.hold()),
            self.over_budget(&entry.order, 0, &now.date(), |_| true),
            self.over_balance(entry),
            self.is_past_loss_bounds(&entry.order, entry.risk(), &now.date()).then_some(LIMIT_REACHED),
            self.connections.against(entry.connection),
            self.lacks_approval(entry),
            self.switches.cannot_recheck(&entry.order, entry.accepted_at).then_some("FORBIDDEN"),
            Some("TOOL_NOT_EXECUTABLE"),
        ];
        let may_wait = !entry.is_sent || entry.order.tool == Tool::Connected;
        require!(reasons.contains(&Some(code)) && may_wait, "{id} was withdrawn for {code}, without cause");
        Ok(())
    }

    /// Judges a new run: that it was blocked exactly if it had to be, and otherwise holds the right amount.
    pub fn began(&mut self, run: &Run, order: &Order, grantor: &Grantor) -> Checked {
        let id = &run.run_id;
        let date = run.created_at.date();
        require!(self.original(order).is_none(), "{id} is a second run under one idempotency key");
        let switch = self.switches.against(order, run.created_at);
        require!(switch.is_none(), "{id} was accepted in spite of {switch:?}");
        let used_up = |run: &&Entry| run.promoted && run.date == date && !run.is_waived;
        let promoted = order.tool == Tool::Promoted && self.runs.values().filter(used_up).count() < PROMOTED_CALLS;
        let connection = self.connections.for_new(run, order);
        let own_key = connection.is_some();
        let percent = if own_key { 100 } else { self.percent };
        let rate = order.rate * if promoted { 50 } else { percent } / 100;
        let hold = rate * Pico::from(order.units);
        let blocked_by = match &run.error {
            Some(error) if run.status == RunStatus::Blocked => Some(&*error.code),
            _ => None,
        };
        let for_money = self.obstacle(order, hold, own_key, &date);
        let is_asked_for_by_rule = self.switches.breaks(order, Otherwise::Approve);
        let claim = Claim { order, hold, connection, connections: &self.connections, is_asked_for_by_rule };
        // The account learns that a grant has ended only when it next asks.
        let is_dead = |chosen: Connection| {
            let mut grants = self.connections.grants_for(order, chosen);
            blocked_by == Some(connections::REQUIRED) && grants.any(|grant| grantor.has_ended(grant))
        };
        let expected = if order.tool == Tool::Connected && connection.is_none_or(is_dead) {
            Some(connections::REQUIRED)
        } else if self.batches.never_fits(order, hold) && (for_money.is_none() || blocked_by != for_money) {
            Some(OVER_TOTAL)
        } else {
            for_money.or_else(|| self.approvals.obstacle(claim, run.created_at))
        };
        require!(blocked_by == expected, "{id} was blocked by {blocked_by:?}, where the books say {expected:?}");
        self.batches.began(id, order, hold, expected)?;
        self.approvals.began(run, claim, expected)?;
        let is_approved = claim.needs_approval();
        let reserved = if own_key || expected.is_some() { 0 } else { hold };
        require!(pico(run.billing.reserved_usd) == reserved, "{id} holds {}, not {reserved}", run.billing.reserved_usd);
        if expected.is_none() {
            let order = order.clone();
            let accepted_at = run.created_at;
            self.run_by_key.insert(order.scoped_key(), id.clone());
            let entry = Entry {
                order,
                accepted_at,
                date,
                rate,
                promoted,
                own_key,
                connection,
                is_approved,
                end: None,
                spend: hold,
                refunded: 0,
                is_sent: false,
                is_stopping: false,
                is_waived: false,
                loss: 0,
                platforms_loss: 0,
                ended_at: None,
                is_erased: false,
            };
            self.runs.insert(id.clone(), entry);
            self.run_ids.push(id.clone());
            self.open.insert(id.clone(), reserved);
        }
        Ok(())
    }

    /// Judges a receipt. Returns whether the run has just ended.
    pub fn read(&mut self, run: &Run, job: Option<&Job>, disturbed_at: Millis) -> Checked<bool> {
        let Run { run_id: id, billing, .. } = run;
        let Some(entry) = self.runs.get_mut(id) else { return Ok(false) };
        let charge = pico(billing.customer_charge_usd);
        let reserved = pico(billing.reserved_usd);
        require!(charge <= reserved && reserved <= pico(billing.max_cost_usd), "{id} breaks charge ≤ hold ≤ cap");
        require!(billing.pricing_version == entry.order.pricing_version, "{id} lost the price it was accepted under");
        require!(
            pico(billing.customer_refund_usd) == entry.refunded && entry.refunded <= charge,
            "{id} has a wrong refund"
        );
        let end = (!run.status.is_open()).then_some((run.status, billing.reason, charge));
        require!(entry.end.is_none() || entry.end == end, "{id} ended as {:?}, and is now {end:?}", entry.end);
        if billing.payment.as_ref().is_some_and(|payment| payment.status == PaymentStatus::Unspent) {
            require!(job.is_some_and(|job| !job.sale.is_collected), "{id} takes a collected payment for unspent");
            let ended_on = run.completed_at.unwrap_or_default().date();
            *self.losses.by_date.entry(ended_on).or_default() -= std::mem::take(&mut entry.loss);
            self.losses.platforms -= std::mem::take(&mut entry.platforms_loss);
        }
        entry.is_stopping = run.status == RunStatus::Stopping;
        let (Some(ended_at), None) = (run.completed_at, entry.end) else { return Ok(false) };
        if let (RunStatus::Stopped, Some(reason)) = (run.status, &run.error) {
            self.withdrawn(id, &reason.code, ended_at)?;
        }

        let entry = self.runs.get_mut(id).expect("it was there above");
        let Order { tool, units, .. } = entry.order;
        let mut liability = job.map_or(Liability::Nobody, |job| liability::of(job, tool, units, run.status));
        let owned_up_to =
            run.error.as_ref().filter(|error| error.origin == Origin::Platform && run.status != RunStatus::Stopped);
        let may_be_at_fault = disturbed_at >= entry.accepted_at || job.is_none_or(liability::met_a_platform_fault);
        require!(owned_up_to.is_none() || may_be_at_fault, "{id} blames the gateway without cause");
        let has_lost_the_send = run.status == RunStatus::Failed && job.is_some_and(liability::lost_its_last_send);
        require!(owned_up_to.is_some() || !has_lost_the_send, "{id} blames another for a send that the gateway lost");
        if owned_up_to.is_some_and(|error| error.code == "TIMEOUT") && tool != Tool::Sold {
            liability = Liability::Operator(None);
        }
        let (spend, loss) = entry.spend_and_loss(liability);
        let expected = if entry.own_key { 0 } else { spend };
        let story = job.map(|job| &job.exchanges);
        require!(
            charge == expected,
            "{id} ({tool:?}, {liability:?}) was charged {charge}, not {expected}, after {story:?}"
        );
        entry.spend = spend;
        (entry.loss, entry.platforms_loss) = if owned_up_to.is_some() { (0, loss) } else { (loss, 0) };
        entry.ended_at = Some(ended_at);
        self.batches.ended(id, &entry.order, spend, run.provider_response.outcome == Outcome::Success);
        entry.is_waived = !matches!(liability, Liability::Customer(_));
        entry.end = end;
        *self.losses.by_date.entry(ended_at.date()).or_default() += entry.loss;
        self.losses.platforms += entry.platforms_loss;
        self.charges += charge;
        self.open.remove(id);
        self.count_beyond_share(id, run.started_at, ended_at);
        Ok(true)
    }

    /// `disturbed_at` is when the runtime was last down, late or failing.
    pub fn check(&self, account: &AccountInfo, now: Millis, disturbed_at: Millis) -> Checked {
        let lost = *self.losses.by_date.get(&now.date()).unwrap_or(&0);
        require!(pico(account.loss_today_usd) == lost, "today's loss is {}, not {lost}", account.loss_today_usd);
        let wallet = &account.wallet;
        let available = self.free().max(0);
        let expected = [available + self.held(), available, available - self.free()];
        let found = [wallet.balance_usd, wallet.available_usd, wallet.debt_usd].map(pico);
        require!(found == expected, "the balance, what is available and the debt are {found:?}, not {expected:?}");
        for (id, entry) in self.open.keys().map(|id| (id, &self.runs[id])) {
            let age = now.since(entry.accepted_at.max(disturbed_at));
            require!(age <= entry.order.tool.duration_ms() + 60_000, "{id} is still open after {age} ms");
        }
        Ok(())
    }

    /// What the runs of a batch have been charged, less refunds.
    pub fn net_charge_of(&self, batch_id: &str) -> Pico {
        let runs = self
            .runs
            .values()
            .filter(|run| run.order.idempotency_key.split_once(':').is_some_and(|(id, _)| id == batch_id));
        runs.map(|run| run.end.map_or(0, |end| end.2) - run.refunded).sum()
    }

    pub fn open_runs(&self) -> usize {
        self.open.len()
    }
}
