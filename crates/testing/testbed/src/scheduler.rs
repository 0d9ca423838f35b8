//! Runs tasks one at a time. The clock moves only when all of them wait.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, VecDeque},
    rc::Rc,
    sync::{Arc, Mutex},
    task::{Context, Poll, Wake, Waker},
};

use toolbooth_platform::Pending;
use toolbooth_wire::Millis;

/// The tasks that die together: those of one object, or of the edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Process(pub u64);

struct Task {
    process: Process,
    tag: u64,
    waker: Waker,
    work: Pending<'static, ()>,
}

type Ready = Arc<Mutex<VecDeque<u64>>>;

struct Wakeup(u64, Ready);

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.1.lock().unwrap().push_back(self.0);
    }
}

#[derive(Default)]
pub struct Scheduler {
    now: Cell<Millis>,
    last_id: Cell<u64>,
    tasks: RefCell<BTreeMap<u64, Task>>,
    ready: Ready,
    timers: RefCell<BTreeMap<(Millis, u64), Waker>>,
    tag: Cell<u64>,
    doomed: RefCell<Vec<Process>>,
    interruptions: RefCell<Vec<Box<dyn FnOnce()>>>,
}

struct Timer(Rc<Scheduler>, (Millis, u64));

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.timers.borrow_mut().remove(&self.1);
    }
}

impl Scheduler {
    pub fn starting_at(now: Millis) -> Rc<Self> {
        Rc::new(Self { now: Cell::new(now), ..Self::default() })
    }

    pub fn now(&self) -> Millis {
        self.now.get()
    }

    pub fn new_id(&self) -> u64 {
        self.last_id.update(|id| id + 1);
        self.last_id.get()
    }

    /// A task has the tag of the one that spawned it, so a test can follow a request through the objects.
    pub fn tag(&self) -> u64 {
        self.tag.get()
    }

    pub fn set_tag(&self, tag: u64) {
        self.tag.set(tag);
    }

    pub fn spawn(&self, process: Process, work: impl Future<Output = ()> + 'static) {
        let id = self.new_id();
        let waker = Waker::from(Arc::new(Wakeup(id, self.ready.clone())));
        waker.wake_by_ref();
        self.tasks.borrow_mut().insert(id, Task { process, tag: self.tag(), waker, work: Box::pin(work) });
    }

    pub fn sleep(self: &Rc<Self>, ms: i64) -> Pending<'static, ()> {
        let timer = Timer(self.clone(), (self.now().plus(ms.max(0)), self.new_id()));
        let mut is_set = false;
        Box::pin(std::future::poll_fn(move |context| {
            let Timer(scheduler, place) = &timer;
            let mut timers = scheduler.timers.borrow_mut();
            if std::mem::replace(&mut is_set, true) && !timers.contains_key(place) {
                return Poll::Ready(());
            }
            timers.insert(*place, context.waker().clone());
            Poll::Pending
        }))
    }

    /// Its tasks never run again, once the present one has given way.
    pub fn kill(&self, process: Process) {
        self.doomed.borrow_mut().push(process);
    }

    /// It happens as soon as the present task has given way.
    pub fn next(&self, interruption: impl FnOnce() + 'static) {
        self.interruptions.borrow_mut().push(Box::new(interruption));
    }

    /// Runs one task as far as it can go. Returns false if nothing more will ever happen.
    pub fn advance(&self) -> bool {
        self.interruptions.take().into_iter().for_each(|interruption| interruption());
        let doomed = self.doomed.take();
        if !doomed.is_empty() {
            let dead: Vec<_> =
                self.tasks.borrow_mut().extract_if(.., |_, task| doomed.contains(&task.process)).collect();
            drop(dead);
        }
        let Some(id) = self.ready.lock().unwrap().pop_front() else {
            let Some(((at, _), waker)) = self.timers.borrow_mut().pop_first() else { return false };
            self.now.set(at.max(self.now()));
            waker.wake();
            return true;
        };
        let Some(mut task) = self.tasks.borrow_mut().remove(&id) else { return true };
        self.tag.set(task.tag);
        if task.work.as_mut().poll(&mut Context::from_waker(&task.waker)).is_pending() {
            self.tasks.borrow_mut().insert(id, Task { tag: self.tag(), ..task });
        }
        true
    }

    /// Runs all tasks until `work` is done.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let waker = Waker::from(Arc::new(Wakeup(0, self.ready.clone())));
        loop {
            self.tag.set(0);
            if let Poll::Ready(value) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return value;
            }
            assert!(self.advance(), "it waits for what will never happen");
        }
    }

    /// Drops the tasks that are left, which hold on to all else.
    pub fn clear(&self) {
        drop((self.tasks.take(), self.interruptions.take()));
    }
}
