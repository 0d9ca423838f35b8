//! One deployment, which implements the runtime's traits for each of its isolates.

use std::{
    any::Any,
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    ops::Range,
    pin::pin,
    rc::Rc,
};

use futures::{
    future::{Either, select},
    stream,
};
use toolbooth_catalog::Catalog;
use toolbooth_platform::Network;
use toolbooth_platform::{
    Body, Buffer, Env, Exchange, Fault, Outgoing, Pending, Request,
    runtime::{
        Address, Background, Blob, Blobs, Cache, Clock, Host, Http, Listing, Objects, Runtime, Unanswered, Upload,
    },
};
use toolbooth_wire::{ApiError, Millis};

use crate::{
    bucket::{Bucket, Parts},
    bytes::{TestBuffer, TestRequest, exchange, stream_of},
    fleet::Hosted,
    outside::{Fate, Link, Outside},
    scheduler::{Process, Scheduler},
};

pub struct Testbed {
    pub scheduler: Rc<Scheduler>,
    outside: Rc<dyn Outside>,
    bucket: Rc<Bucket>,
    catalog: RefCell<Rc<Catalog>>,
    variables: BTreeMap<String, String>,
    random: RefCell<fastrand::Rng>,
    cache: RefCell<BTreeMap<String, String>>,
    /// All objects share one isolate.
    objects_env: RefCell<OnceCell<Env>>,
    objects: RefCell<BTreeMap<(&'static str, String), Rc<Hosted>>>,
}

impl Testbed {
    pub fn new(
        scheduler: Rc<Scheduler>,
        outside: Rc<dyn Outside>,
        catalog: Rc<Catalog>,
        variables: &[(&str, &str)],
    ) -> Rc<Self> {
        let bucket =
            Rc::new(Bucket { blobs: RefCell::default(), scheduler: scheduler.clone(), outside: outside.clone() });
        Rc::new(Self {
            scheduler,
            outside,
            bucket,
            catalog: RefCell::new(catalog),
            variables: variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect(),
            random: RefCell::new(fastrand::Rng::with_seed(0)),
            cache: RefCell::default(),
            objects_env: RefCell::default(),
            objects: RefCell::default(),
        })
    }

    /// One that remembers nothing yet.
    pub fn new_isolate(self: &Rc<Self>) -> Env {
        Env::new(Rc::new(Isolate(self.clone())), Rc::default())
    }

    pub fn objects_isolate(self: &Rc<Self>) -> Env {
        self.objects_env.borrow().get_or_init(|| self.new_isolate()).clone()
    }

    pub fn deploy(&self, catalog: Rc<Catalog>) {
        self.catalog.replace(catalog);
    }

    /// Those that have been called.
    pub fn objects(&self) -> Vec<Rc<Hosted>> {
        self.objects.borrow().values().cloned().collect()
    }

    pub fn object(self: &Rc<Self>, address: Address) -> Rc<Hosted> {
        let name = (address.binding, address.name.clone());
        let new = || Hosted::new(address, self.scheduler.clone(), self.outside.clone(), self.objects_isolate());
        self.objects.borrow_mut().entry(name).or_insert_with(new).clone()
    }

    pub fn blobs(&self) -> std::cell::Ref<'_, BTreeMap<String, Vec<u8>>> {
        self.bucket.blobs.borrow()
    }

    /// For a request to the edge.
    pub fn background(&self) -> Box<dyn Background> {
        Box::new(Edge(self.scheduler.clone()))
    }

    /// Objects and isolates refer back to it, so it is freed only after this.
    pub fn shut_down(&self) {
        self.scheduler.clear();
        self.objects.take().values().for_each(|object| object.crash(0));
        self.objects_env.take();
    }

    async fn post(self: &Rc<Self>, to: Address, mut url: String, message: String) -> Result<Exchange, Fault> {
        let broken = || Fault("the connection to the object broke".to_owned());
        let Link { delay_ms, fate } = self.outside.link(&to, &message);
        let travel = async || {
            if delay_ms > 0 {
                self.scheduler.sleep(delay_ms).await;
            }
        };
        travel().await;
        match fate {
            Fate::Lost => return Err(broken()),
            Fate::OtherRelease => url.push('+'),
            Fate::Answered | Fate::AnswerLost | Fate::AnswerCut => {}
        }
        let response = self.object(to).serve(TestRequest::new("POST", &url, message)).await.ok_or_else(broken)?;
        travel().await;
        match fate {
            Fate::AnswerLost => Err(broken()),
            Fate::AnswerCut => {
                Ok(exchange(response.status, &[], Body::Stream(stream_of(stream::iter([Err(broken())])))))
            }
            _ => Ok(exchange(response.status, &[], response.body)),
        }
    }
}

struct Edge(Rc<Scheduler>);

impl Background for Edge {
    fn spawn(&self, task: Pending<'static, ()>) {
        self.0.spawn(Process::default(), task);
    }
}

struct Isolate(Rc<Testbed>);

impl Runtime for Isolate {}

impl Clock for Isolate {
    fn now(&self) -> Millis {
        self.0.scheduler.now()
    }

    fn sleep(&self, ms: i64) -> Pending<'static, ()> {
        self.0.scheduler.sleep(if ms == 0 { self.0.outside.lag_ms() } else { ms })
    }
}

impl Host for Isolate {
    fn release(&self) -> String {
        "testbed".to_owned()
    }

    fn catalog(&self) -> Result<Rc<Catalog>, ApiError> {
        Ok(self.0.catalog.borrow().clone())
    }

    fn asset(&self, _path: &str) -> Option<&'static str> {
        None
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.0.variables.get(name).cloned()
    }

    fn fill_random(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.0.random.borrow_mut().fill(bytes);
        Ok(())
    }

    fn log(&self, line: &str) {
        self.0.outside.log(line);
    }

    fn log_error(&self, line: &str) {
        self.0.outside.log(line);
    }

    fn buffer(&self, _capacity: usize) -> Rc<dyn Buffer> {
        Rc::new(TestBuffer::default())
    }

    fn is_within_rate(&self, limiter: &str, key: &dyn Fn() -> String) -> Pending<'_, Result<bool, Fault>> {
        let verdict = self.0.outside.is_within_rate(limiter, key);
        Box::pin(async move { verdict.ok_or(Fault("the limiter is down".to_owned())) })
    }

    /// There is no Web Crypto here, so no ID token is good.
    fn is_signed(&self, _key: &str, _algorithm: &str, _text: &str, _signature: &[u8]) -> Pending<'_, bool> {
        Box::pin(async { false })
    }
}

impl Http for Isolate {
    fn send(&self, request: Outgoing) -> Pending<'_, Result<Exchange, Unanswered>> {
        Box::pin(async { self.0.outside.clone().answer(request).await })
    }

    fn is_listening<'a>(&'a self, _url: &'a str, _network: Network) -> Pending<'a, bool> {
        Box::pin(async { self.0.outside.is_listening() })
    }
}

impl Objects for Isolate {
    fn post<'a>(
        &'a self,
        to: Address,
        url: String,
        message: String,
        caller: Option<&'a dyn Request>,
    ) -> Pending<'a, Result<Exchange, Fault>> {
        Box::pin(async move {
            let posting = self.0.post(to, url, message);
            let Some(caller) = caller.and_then(|caller| (caller as &dyn Any).downcast_ref::<TestRequest>()) else {
                return posting.await;
            };
            match select(pin!(caller.hung_up()), pin!(posting)).await {
                Either::Left(_) => Err(Fault("the caller has hung up".to_owned())),
                Either::Right((answer, _)) => answer,
            }
        })
    }
}

impl Blobs for Isolate {
    fn put_blob<'a>(&'a self, key: &'a str, body: Body) -> Pending<'a, Result<(), Fault>> {
        Box::pin(self.0.bucket.put(key, body))
    }

    fn find_blob<'a>(&'a self, key: &'a str, part: Option<Range<usize>>) -> Pending<'a, Result<Option<Blob>, Fault>> {
        Box::pin(self.0.bucket.find(key, part))
    }

    fn begin_upload<'a>(&'a self, key: &'a str) -> Pending<'a, Result<Box<dyn Upload>, Fault>> {
        let parts = Parts { bucket: self.0.bucket.clone(), key: key.to_owned(), parts: RefCell::default() };
        Box::pin(async { Ok(Box::new(parts) as Box<dyn Upload>) })
    }

    fn list_blobs<'a>(&'a self, prefix: &'a str, _cursor: Option<String>) -> Pending<'a, Result<Listing, Fault>> {
        Box::pin(async { Ok(self.0.bucket.list(prefix)) })
    }

    fn delete_blobs(&self, keys: Vec<String>) -> Pending<'_, Result<(), Fault>> {
        Box::pin(self.0.bucket.delete(keys))
    }
}

impl Cache for Isolate {
    fn read_cached<'a>(&'a self, url: &'a str) -> Pending<'a, Option<String>> {
        Box::pin(async { self.0.cache.borrow().get(url).cloned() })
    }

    fn write_cached<'a>(&'a self, url: &'a str, text: String) -> Pending<'a, ()> {
        Box::pin(async { drop(self.0.cache.borrow_mut().insert(url.to_owned(), text)) })
    }
}
