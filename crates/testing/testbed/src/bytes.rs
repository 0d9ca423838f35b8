//! Buffers, streams and requests in plain memory.

use std::{cell::RefCell, rc::Rc};

use futures::{
    FutureExt, StreamExt,
    channel::oneshot,
    future::Shared,
    stream::{self, LocalBoxStream},
};
use toolbooth_platform::{Body, Buffer, Exchange, Fault, PIECE_BYTES_MAX, Pending, Request, Stream};

#[derive(Default)]
pub struct TestBuffer(RefCell<Vec<u8>>);

impl Buffer for TestBuffer {
    fn size(&self) -> usize {
        self.0.borrow().len()
    }

    fn append(&self, bytes: &[u8]) {
        self.0.borrow_mut().extend_from_slice(bytes);
    }

    fn clear(&self) {
        self.0.borrow_mut().clear();
    }

    fn to_vec(&self) -> Vec<u8> {
        self.0.borrow().clone()
    }
}

struct TestStream(LocalBoxStream<'static, Result<Vec<u8>, Fault>>);

impl Stream for TestStream {
    fn read(&mut self) -> Pending<'_, Result<Option<Vec<u8>>, Fault>> {
        Box::pin(self.0.next().map(Option::transpose))
    }

    fn read_whole(&mut self) -> Pending<'_, Result<Rc<dyn Buffer>, Fault>> {
        Box::pin(async {
            let buffer = TestBuffer::default();
            while let Some(piece) = self.read().await? {
                buffer.append(&piece);
            }
            Ok(Rc::new(buffer) as Rc<dyn Buffer>)
        })
    }
}

pub fn stream_of(pieces: impl futures::Stream<Item = Result<Vec<u8>, Fault>> + 'static) -> Box<dyn Stream> {
    let cut = |piece: Result<Vec<u8>, Fault>| {
        stream::iter(match piece {
            Ok(bytes) => bytes.chunks(PIECE_BYTES_MAX).map(|part| Ok(part.to_vec())).collect(),
            Err(fault) => vec![Err(fault)],
        })
    };
    Box::new(TestStream(pieces.flat_map(cut).fuse().boxed_local()))
}

pub fn into_stream(body: Body) -> Box<dyn Stream> {
    match body {
        Body::Empty => stream_of(stream::empty()),
        Body::Bytes(bytes) => stream_of(stream::iter([Ok(bytes)])),
        Body::Buffer(buffer) => into_stream(Body::Bytes(buffer.to_vec())),
        Body::Stream(stream) => stream,
        Body::Joined(parts, _) => stream_of(stream::iter(parts).then(into_bytes)),
        Body::Channel(pieces) => stream_of(pieces.map(Ok)),
    }
}

pub async fn into_bytes(body: Body) -> Result<Vec<u8>, Fault> {
    match body {
        Body::Bytes(bytes) => Ok(bytes),
        other => Ok(into_stream(other).read_whole().await?.to_vec()),
    }
}

type Headers = Vec<(String, String)>;

fn header_in(headers: &Headers, name: &str) -> Option<String> {
    headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone())
}

/// Names are in lower case.
pub fn exchange(status: u16, headers: &[(&str, &str)], body: Body) -> Exchange {
    let headers: Headers = headers.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
    Exchange { status, headers: Box::new(move |name| header_in(&headers, name)), body: into_stream(body) }
}

pub struct TestRequest {
    method: String,
    url: String,
    headers: Headers,
    body: RefCell<Option<Body>>,
    hang_up: Option<Shared<oneshot::Receiver<()>>>,
}

/// Dropping it hangs up.
pub struct Caller {
    _line: oneshot::Sender<()>,
}

impl TestRequest {
    pub fn new(method: &str, url: &str, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        let headers = vec![("content-length".to_owned(), body.len().to_string())];
        Self { headers, ..Self::streaming(method, url, Body::Bytes(body)) }
    }

    /// It announces no length.
    pub fn streaming(method: &str, url: &str, body: Body) -> Self {
        let body = RefCell::new(Some(body));
        Self { method: method.to_owned(), url: url.to_owned(), headers: Vec::new(), body, hang_up: None }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(0, (name.to_owned(), value.to_owned()));
        self
    }

    pub fn caller(&mut self) -> Caller {
        let (line, hang_up) = oneshot::channel();
        self.hang_up = Some(hang_up.shared());
        Caller { _line: line }
    }

    pub(crate) async fn hung_up(&self) {
        match self.hang_up.clone() {
            Some(hang_up) => drop(hang_up.await),
            None => std::future::pending().await,
        }
    }
}

impl Request for TestRequest {
    fn peer(&self) -> Option<std::net::SocketAddr> {
        None
    }

    fn method(&self) -> String {
        self.method.clone()
    }

    fn url(&self) -> String {
        self.url.clone()
    }

    fn header(&self, name: &str) -> Option<String> {
        header_in(&self.headers, name)
    }

    fn body(&self) -> Box<dyn Stream> {
        into_stream(self.body.take().expect("a body is taken once"))
    }

    fn has_hung_up(&self) -> bool {
        self.hung_up().now_or_never().is_some()
    }
}
