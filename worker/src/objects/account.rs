//! The object that holds one account. The same class also serves as a [`Sender`], a [`TokenKeeper`] and a [`PacerObject`].

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use futures::channel::oneshot;

use toolbooth_account::{
    Account, Handled, Segments, Shipment, Update,
    effect::{Awaited, Effect, READ_DISABLED_MS, Ticket},
    message::{Answer, Message},
};
use toolbooth_auth::{Holder, ResultLink};
use toolbooth_health::{Delivery, SHARDS, shard_of};
use toolbooth_room::{Claim, Lease};
use toolbooth_run::Report;
use toolbooth_wire::{ApiError, Millis, file::FileKind, run::Run, time::SECOND_MS};
use worker::{DurableObject, Env, Request, Response, State, durable_object, js_sys::Uint8Array};

use super::{
    connections::{Connections, News},
    directory,
    pacer::{self, PacerObject},
    sender::{self, Sender},
    token_keeper::TokenKeeper,
};
use crate::runtime::{
    blobs::Blobs,
    disabled,
    hop::{self, DEADLINE_MS},
    log_failure, now,
    rooms::{self, LARGE_MESSAGES, MIB, SMALL_BYTES_MAX},
    settings,
    sql::ObjectSql,
    stripe, within,
};

/// Set before an alarm does any work, so that there is another even if this one dies.
const FALLBACK_ALARM_MS: i64 = 10 * SECOND_MS;
const LARGE_MESSAGES_SHARE: usize = 11 * MIB;
/// For one message, and about what that many take.
const SEGMENTS_MAX: usize = 5;
const SEGMENTS_BYTES: usize = 3 * MIB;

/// The segments of the archive that one message has needed so far.
#[derive(Default)]
struct Fetched {
    segments: Segments,
    room: Option<Lease>,
}

/// What a waiting request is woken with when a credential may have ended.
struct CheckAccess;

#[durable_object]
pub struct AccountObject {
    shell: Rc<Shell>,
    sender: Sender,
    token_keeper: TokenKeeper,
    pacer: PacerObject,
}

struct Shell {
    state: State,
    env: Env,
    sql: Rc<ObjectSql>,
    /// Never borrowed across an `await`.
    account: RefCell<Account>,
    /// The time of the alarm that this instance set.
    alarm: Cell<Option<Millis>>,
    waiters: RefCell<HashMap<Awaited, Vec<oneshot::Sender<CheckAccess>>>>,
    connections: Connections,
}

impl DurableObject for AccountObject {
    fn new(state: State, env: Env) -> Self {
        let sql = ObjectSql::of(&state);
        // Open runs must still settle when a setting is wrong. New requests are refused below.
        let account = RefCell::new(Account::new(sql.clone(), settings::account(&env).unwrap_or_default()));
        let connections = Connections::default();
        let shell =
            Shell { state, env, sql, account, alarm: Cell::new(None), waiters: RefCell::default(), connections };
        Self {
            shell: Rc::new(shell),
            sender: Sender::default(),
            token_keeper: TokenKeeper::default(),
            pacer: PacerObject::default(),
        }
    }

    async fn fetch(&self, request: Request) -> worker::Result<Response> {
        let Shell { state, env, .. } = &*self.shell;
        match request.inner().url().as_str() {
            sender::ADDRESS => self.sender.take(state, env, &request).await,
            hop::TOKEN_KEEPER_ADDRESS => hop::answer(&self.token_keeper.serve(state, env, &request).await),
            hop::PACER_ADDRESS => hop::answer(&self.pacer.serve(state, &request).await),
            _ => hop::answer(&self.shell.serve(request).await),
        }
    }

    async fn alarm(&self) -> worker::Result<Response> {
        // The alarm that has fired is no longer set.
        self.shell.alarm.set(None);
        if !self.shell.account.borrow().is_idle(now()) {
            self.shell.arm(Some(now().plus(FALLBACK_ALARM_MS)));
        }
        let due = self.shell.turn(|account, now| {
            account.tick(now);
            account.next_due(now)
        });
        self.shell.arm(due);
        Response::empty()
    }
}

impl Shell {
    fn arm(&self, at: Option<Millis>) {
        // Each setting is billed as a row.
        if at == self.alarm.get() {
            return;
        }
        match self.sql.set_alarm(at) {
            Ok(()) => self.alarm.set(at),
            Err(error) => {
                log_failure("alarm_failed", error);
                self.alarm.set(None);
            }
        }
    }

    /// Acts on the account, does what that made due, and starts the effects. It has no `await`, so the writes
    /// and the alarm commit together, and the runtime holds each outgoing request until they have.
    fn turn<T>(self: &Rc<Self>, action: impl FnOnce(&mut Account, Millis) -> T) -> T {
        self.turn_with_room(None, action)
    }

    /// `room` is held until the input that came with the message is in R2.
    fn turn_with_room<T>(self: &Rc<Self>, room: Option<Lease>, action: impl FnOnce(&mut Account, Millis) -> T) -> T {
        let now = now();
        let mut account = self.account.borrow_mut();
        account.limit_departures(self.connections.room_in_queue());
        let value = action(&mut account, now);
        account.tick(now);
        let effects = account.take_effects();
        let due = account.next_due(now);
        drop(account);
        if let Some(due) = due
            && self.alarm.get().is_none_or(|alarm| due < alarm)
        {
            self.arm(Some(due));
        }
        for effect in effects {
            match effect {
                Effect::Log(line) => worker::console_log!("{line}"),
                Effect::AccessEnded => {
                    for waiter in self.waiters.take().into_values().flatten() {
                        waiter.send(CheckAccess).ok();
                    }
                }
                // Dropping the senders wakes the waiters.
                Effect::Changed(awaited) => drop(self.waiters.borrow_mut().remove(&awaited)),
                Effect::StoreInput { ticket, blob, text } => {
                    let bytes = Uint8Array::from(text.as_bytes());
                    self.state.wait_until(self.clone().store_input(ticket, blob, bytes, room.clone()));
                }
                call @ Effect::Call(_) => {
                    self.connections.join_queue();
                    self.state.wait_until(self.clone().carry_out(call));
                }
                slow => self.state.wait_until(self.clone().carry_out(slow)),
            }
        }
        value
    }

    async fn carry_out(self: Rc<Self>, effect: Effect) {
        match effect {
            Effect::Call(mut call) => {
                let ticket = call.ticket;
                let tell = |news: News| {
                    self.turn(|account, now| match news {
                        News::QueueMoved => {}
                        News::Report(report) => account.report(ticket, report, now),
                        News::Lost => account.lose(ticket),
                    });
                };
                self.connections.call(&self.env, &mut call, tell).await;
            }
            Effect::ReadDisabled => {
                let ids = self.connections.errand(disabled::read(&self.env, READ_DISABLED_MS)).await;
                self.turn(|account, now| account.read_disabled(ids, now));
            }
            Effect::AskPacer(ask) => {
                let grant = self.connections.errand(pacer::ask(&self.env, &ask)).await;
                self.turn(|account, now| account.pacer_answered(&ask, grant, now));
            }
            Effect::AskStripe(enquiry) => {
                let news = self.connections.chore(stripe::enquire(&self.env, enquiry)).await;
                self.turn(|account, now| account.stripe_answered(&news, now));
            }
            Effect::StoreSegment { parcel, text } => {
                let (blobs, bytes) = (Blobs::of(&self.env), Uint8Array::from(text.as_bytes()));
                drop(text);
                let is_stored = self.connections.chore(storage_worked(blobs.put(&parcel.blob, &bytes))).await;
                self.turn(|account, now| account.segment_stored(&parcel, is_stored, now));
            }
            Effect::Delete(blobs) => {
                let gone = self.connections.chore(storage_worked(Blobs::of(&self.env).delete(&blobs))).await;
                self.turn(|account, now| account.deleted(&blobs, gone, now));
            }
            Effect::Ship(shipment) => {
                let arrived = self.connections.chore(ship(&self.env, &shipment)).await;
                self.turn(|account, now| account.shipped(&shipment, arrived, now));
            }
            Effect::AccessEnded | Effect::Changed(_) | Effect::Log(_) | Effect::StoreInput { .. } => {}
        }
    }

    async fn store_input(self: Rc<Self>, ticket: Ticket, blob: String, bytes: Uint8Array, _room: Option<Lease>) {
        let is_stored = self.connections.errand(storage_worked(Blobs::of(&self.env).put(&blob, &bytes))).await;
        let report = if is_stored { Report::InputStored } else { Report::NotStored };
        self.turn(|account, now| account.report(ticket, report, now));
    }

    /// Edges all over the world can send to one object, and none of them knows what the others have under way.
    async fn room_for(&self, request: &Request) -> Result<Option<Lease>, ApiError> {
        let length = request.inner().headers().get("content-length").ok().flatten();
        let amount: usize = length.and_then(|length| length.parse().ok()).unwrap_or(0);
        if amount <= SMALL_BYTES_MAX {
            return Ok(None);
        }
        let holder = self.state.id().to_string();
        let claim = Claim { holder: &holder, amount, share: LARGE_MESSAGES_SHARE, until: now().plus(2 * DEADLINE_MS) };
        rooms::enter(&LARGE_MESSAGES, claim).await.map(Some)
    }

    async fn serve(self: &Rc<Self>, request: Request) -> Result<Answer, ApiError> {
        let room = self.room_for(&request).await?;
        let mut message: Message = hop::receive(request).await?;
        settings::account(&self.env)?;
        let link_to = message.origin.clone().map(|origin| (origin, message.account_id.clone()));
        let holder = message.actor.holder();
        let request_id = message.request_id.clone();
        let check_access = || self.account.borrow_mut().check_holder(&holder, request_id.as_deref(), now());
        let mut fetched = Fetched::default();
        let waiting = loop {
            match self.turn_with_room(room.clone(), |account, now| account.handle(message, &fetched.segments, now))? {
                Handled::Done(answer) => return Ok(answer),
                Handled::Lacks { blob, message: again } => {
                    self.fetch_segment(blob, &again.account_id, &mut fetched).await?;
                    message = *again;
                }
                Handled::Delayed { answer, awaited, wait_ms } => {
                    drop((room, fetched));
                    self.wait_while(&awaited, wait_ms, check_access, |account| account.is_open(&awaited, now()))
                        .await?;
                    return Ok(answer);
                }
                Handled::Run(waiting) => break waiting,
            }
        };
        drop(room);
        let awaited = Awaited::Run(waiting.run);
        self.wait_while(&awaited, waiting.wait_ms, check_access, |account| account.is_pending(&waiting)).await?;
        let mut answer = self.turn(|account, now| account.answer(&waiting, &fetched.segments, now))?;
        if let (Answer::Run(receipt), Some((origin, account_id))) = (&mut answer, link_to) {
            self.add_link(&mut receipt.run, &origin, account_id, holder);
        }
        Ok(answer.written_out())
    }

    async fn fetch_segment(&self, blob: String, account_id: &str, fetched: &mut Fetched) -> Result<(), ApiError> {
        if fetched.segments.count() >= SEGMENTS_MAX {
            return Err(ApiError::unavailable("The request needs too much of the archive at once."));
        }
        if fetched.room.is_none() {
            fetched.room = Some(rooms::stored_read(account_id, SEGMENTS_BYTES).await?);
        }
        let blobs = Blobs::of(&self.env);
        match self.connections.errand(within(DEADLINE_MS, blobs.read_into_wasm(&blob))).await {
            Some(Ok(bytes)) => fetched.segments.add(blob, &bytes),
            _ => {
                log_failure("payload_storage_failed", format!("{blob} could not be read"));
                Err(ApiError::unavailable("The archive could not be read."))
            }
        }
    }

    async fn wait_while(
        &self,
        awaited: &Awaited,
        wait_ms: u32,
        check_access: impl Fn() -> Result<(), ApiError>,
        is_pending: impl Fn(&Account) -> bool,
    ) -> Result<(), ApiError> {
        let until = now().plus(wait_ms);
        while now() < until && is_pending(&self.account.borrow()) {
            let (sender, changed) = oneshot::channel();
            self.waiters.borrow_mut().entry(awaited.clone()).or_default().push(sender);
            match within(until.since(now()), changed).await {
                Some(Ok(CheckAccess)) => check_access()?,
                Some(Err(oneshot::Canceled)) => {}
                None => {
                    self.forget_gone_waiters(awaited);
                    break;
                }
            }
        }
        Ok(())
    }

    fn forget_gone_waiters(&self, awaited: &Awaited) {
        let mut waiters = self.waiters.borrow_mut();
        let mut senders = waiters.remove(awaited).unwrap_or_default();
        senders.retain(|sender| !sender.is_canceled());
        if !senders.is_empty() {
            waiters.insert(awaited.clone(), senders);
        }
    }

    /// It is done here so that the edge need not read a run only to add it.
    fn add_link(&self, run: &mut Run, origin: &str, account_id: String, holder: Holder) {
        if run.result.available
            && let Ok(secrets) = settings::secrets(&self.env)
        {
            let kind = FileKind::of(run.result.content_type.as_deref().unwrap_or_default());
            let link = ResultLink { account_id, run_id: run.run_id.clone(), holder: Some(holder) };
            run.result.link = Some(link.url(&secrets, origin, kind.extension, now()));
        }
    }
}

async fn storage_worked(work: impl Future<Output = worker::Result<()>>) -> bool {
    match within(DEADLINE_MS, work).await {
        Some(Ok(())) => true,
        Some(Err(error)) => {
            log_failure("payload_storage_failed", error);
            false
        }
        None => false,
    }
}

/// Receivers ignore updates that they have seen, so after any failure the whole shipment can go again.
async fn ship(env: &Env, shipment: &Shipment) -> bool {
    for shard in 0..SHARDS {
        if !ship_to_shard(env, shipment, shard).await {
            return false;
        }
    }
    let updates = || shipment.updates.iter().map(|(_, update)| update);
    let alerts = updates().flat_map(Update::all_alerts).cloned().collect();
    let changes = updates().flat_map(|update| &update.changes).cloned().collect();
    let sales = updates().flat_map(|update| &update.sales).cloned().collect();
    directory::raise(env, alerts).await
        && directory::log_changes(env, changes).await
        && directory::note_sales(env, &shipment.account_id, sales).await
}

/// Returns whether the shard has its share of the shipment, which may be nothing.
async fn ship_to_shard(env: &Env, shipment: &Shipment, shard: u8) -> bool {
    let mut updates = Vec::new();
    for (number, update) in &shipment.updates {
        let tools: BTreeMap<_, _> =
            update.tools.clone().into_iter().filter(|(tool_id, _)| shard_of(tool_id) == shard).collect();
        if !tools.is_empty() {
            updates.push((*number, tools));
        }
    }
    if updates.is_empty() {
        return true;
    }
    super::relay::deliver(env, shard, Delivery { account_id: shipment.account_id.clone(), updates }).await
}
