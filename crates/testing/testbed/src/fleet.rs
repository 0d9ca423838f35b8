//! Durable Objects. An object's storage and alarm outlast its instances.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use futures::{
    channel::oneshot,
    future::{AbortHandle, Abortable},
};
use toolbooth_objects::Object;
use toolbooth_platform::{
    Env, Pending, Response,
    runtime::{Address, Background, ObjectState},
};
use toolbooth_sql::{Sql, SqlError};
use toolbooth_wire::Millis;

use crate::{
    bytes::TestRequest,
    outside::{Instance, Outside},
    scheduler::{Process, Scheduler},
};

pub struct Hosted {
    pub address: Address,
    pub sql: Rc<dyn Sql>,
    scheduler: Rc<Scheduler>,
    outside: Rc<dyn Outside>,
    env: Env,
    instance: RefCell<Option<(Process, Instance)>>,
    down_until: Cell<Millis>,
    alarm: Cell<Option<AbortHandle>>,
}

/// An instance that has crashed can change nothing.
struct State(Weak<Hosted>, Process);

impl State {
    fn hosted(&self) -> Rc<Hosted> {
        self.0.upgrade().expect("the testbed outlives its objects")
    }
}

impl Background for State {
    fn spawn(&self, task: Pending<'static, ()>) {
        self.hosted().scheduler.spawn(self.1, task);
    }
}

impl ObjectState for State {
    fn id(&self) -> String {
        self.hosted().address.name.clone()
    }

    fn sql(&self) -> Rc<dyn Sql> {
        self.hosted().sql.clone()
    }

    fn set_alarm(&self, at: Option<Millis>) -> Result<(), SqlError> {
        let hosted = self.hosted();
        if hosted.runs_as(self.1) {
            hosted.set_alarm(at);
        }
        Ok(())
    }
}

impl Hosted {
    pub(crate) fn new(address: Address, scheduler: Rc<Scheduler>, outside: Rc<dyn Outside>, env: Env) -> Rc<Self> {
        let sql = outside.storage(&address);
        let (instance, down_until, alarm) = Default::default();
        Rc::new(Self { address, sql, scheduler, outside, env, instance, down_until, alarm })
    }

    fn runs_as(&self, process: Process) -> bool {
        self.instance.borrow().as_ref().is_some_and(|(own, _)| *own == process)
    }

    /// Nothing of what it has under way goes on, and it cannot be reached for `down_ms`.
    pub fn crash(&self, down_ms: i64) {
        self.down_until.set(self.down_until.get().max(self.scheduler.now().plus(down_ms)));
        if let Some((process, _)) = self.instance.take() {
            self.scheduler.kill(process);
        }
    }

    fn instance(self: &Rc<Self>) -> (Process, Instance) {
        let open = || {
            let process = Process(self.scheduler.new_id());
            let state: Rc<dyn ObjectState> = Rc::new(State(Rc::downgrade(self), process));
            let is_account = self.address.binding == "ACCOUNTS";
            let watched =
                is_account.then(|| self.outside.clone().watch(&self.address.name, &self.env, &state)).flatten();
            let plain =
                || Rc::new(Object::open(self.address.binding, self.env.clone(), state).expect("the class exists"));
            (process, watched.map_or_else(|| Instance::Plain(plain()), Instance::Watched))
        };
        self.instance.borrow_mut().get_or_insert_with(open).clone()
    }

    /// `None` if it is down, or crashes before it has answered.
    pub(crate) async fn serve(self: &Rc<Self>, request: TestRequest) -> Option<Response> {
        if self.scheduler.now() < self.down_until.get() {
            return None;
        }
        let (process, instance) = self.instance();
        let (answer, answered) = oneshot::channel();
        let this = self.clone();
        self.scheduler.spawn(process, async move {
            let response = match instance {
                Instance::Watched(account) => account.serve(&request).await,
                Instance::Plain(object) => object.serve(&request).await,
            };
            if this.runs_as(process) {
                answer.send(response).ok();
            }
        });
        answered.await.ok()
    }

    fn set_alarm(self: &Rc<Self>, at: Option<Millis>) {
        self.alarm.take().inspect(AbortHandle::abort);
        let Some(at) = at else { return };
        let (handle, registration) = AbortHandle::new_pair();
        self.alarm.set(Some(handle));
        let ringing = Abortable::new(self.clone().ring(at), registration);
        self.scheduler.spawn(Process::default(), async { ringing.await.unwrap_or_default() });
    }

    async fn ring(self: Rc<Self>, at: Millis) {
        self.scheduler.sleep(at.since(self.scheduler.now()).max(1)).await;
        let Some(delay_ms) = self.outside.alarm_delay_ms(&self.address.name) else { return };
        self.scheduler.sleep(delay_ms).await;
        while self.scheduler.now() < self.down_until.get() {
            self.scheduler.sleep(self.down_until.get().since(self.scheduler.now())).await;
        }
        self.alarm.take();
        self.ring_now();
    }

    /// The runtime may ring when nothing is due. It rings again if the object crashes in its handler.
    pub fn ring_now(self: &Rc<Self>) {
        if self.scheduler.now() < self.down_until.get() {
            return;
        }
        let (process, instance) = self.instance();
        let (done, is_done) = oneshot::channel();
        let this = self.clone();
        self.scheduler.spawn(process, async move {
            match instance {
                Instance::Watched(account) => account.alarm(),
                Instance::Plain(object) => object.alarm().await,
            }
            done.send(this.runs_as(process)).ok();
        });
        let this = self.clone();
        self.scheduler.spawn(Process::default(), async move {
            if is_done.await != Ok(true) {
                this.set_alarm(Some(this.scheduler.now()));
            }
        });
    }
}
