//! Buffers and streams in JavaScript's memory.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::StreamExt;
use toolbooth_platform::{Body, Buffer, Fault, PIECE_BYTES_MAX, Pending, Stream};
use wasm_bindgen::prelude::*;
use worker::{
    js_sys::{Array, Promise, Uint8Array},
    web_sys::{self, AbortController, ReadableStream, ReadableStreamDefaultReader},
};

use crate::js::{fault, settled};

#[wasm_bindgen]
extern "C" {
    /// A request, a response or an object in R2.
    pub type Source;
    #[wasm_bindgen(method, getter)]
    fn body(this: &Source) -> Option<ReadableStream>;
    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    fn array_buffer(this: &Source) -> Result<Promise, JsValue>;

    type Piece;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Piece) -> Option<Uint8Array>;

    /// See `index.js`.
    #[wasm_bindgen(catch, js_namespace = globalThis, js_name = joinToolboothBody)]
    fn join(parts: &Array, length: f64) -> Result<JsValue, JsValue>;
}

pub struct JsBuffer {
    bytes: RefCell<Uint8Array>,
    capacity: Cell<u32>,
    size: Cell<u32>,
}

impl JsBuffer {
    pub fn with_capacity(capacity: usize) -> Self {
        let buffer = Self::whole(Uint8Array::new_with_length(capacity as u32));
        buffer.clear();
        buffer
    }

    fn whole(bytes: Uint8Array) -> Self {
        let size = Cell::new(bytes.length());
        Self { bytes: RefCell::new(bytes), capacity: size.clone(), size }
    }

    fn filled(&self) -> Uint8Array {
        let bytes = self.bytes.borrow();
        if self.size == self.capacity { bytes.clone() } else { bytes.subarray(0, self.size.get()) }
    }
}

impl Buffer for JsBuffer {
    fn size(&self) -> usize {
        self.size.get() as usize
    }

    fn append(&self, bytes: &[u8]) {
        let end = self.size.get().saturating_add(bytes.len() as u32);
        if end > self.capacity.get() {
            let larger = Uint8Array::new_with_length(end.next_power_of_two());
            larger.set(&self.filled(), 0);
            self.capacity.set(larger.length());
            self.bytes.replace(larger);
        }
        self.bytes.borrow().subarray(self.size.replace(end), end).copy_from(bytes);
    }

    fn clear(&self) {
        self.size.set(0);
    }

    fn to_vec(&self) -> Vec<u8> {
        self.filled().to_vec()
    }
}

/// Ends a call when it is dropped, unless the controller has been taken.
#[derive(Default)]
pub struct Connection(pub Option<AbortController>);

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}

pub struct JsStream {
    source: Source,
    connection: Connection,
    reader: Option<ReadableStreamDefaultReader>,
    /// What the runtime has handed over, and [`Stream::read`] has not.
    unread: Option<Uint8Array>,
}

impl JsStream {
    pub fn of(source: &JsValue, connection: Connection) -> Box<dyn Stream> {
        Box::new(Self { source: source.clone().unchecked_into(), connection, reader: None, unread: None })
    }

    async fn next_piece(&mut self) -> Result<Option<Uint8Array>, Fault> {
        if self.reader.is_none() {
            self.reader = self.source.body().map(|body| body.get_reader().unchecked_into());
        }
        match (self.unread.take(), &self.reader) {
            (None, Some(reader)) => Ok(settled::<Piece>(Ok(reader.read())).await?.value()),
            (unread, _) => Ok(unread),
        }
    }
}

impl Stream for JsStream {
    fn read(&mut self) -> Pending<'_, Result<Option<Vec<u8>>, Fault>> {
        Box::pin(async {
            let Some(piece) = self.next_piece().await? else {
                self.connection.0 = None;
                return Ok(None);
            };
            let (length, most) = (piece.length(), PIECE_BYTES_MAX as u32);
            if length <= most {
                return Ok(Some(piece.to_vec()));
            }
            self.unread = Some(piece.subarray(most, length));
            Ok(Some(piece.subarray(0, most).to_vec()))
        })
    }

    fn read_whole(&mut self) -> Pending<'_, Result<Rc<dyn Buffer>, Fault>> {
        Box::pin(async {
            let bytes = Uint8Array::new(&settled::<JsValue>(self.source.array_buffer()).await?);
            self.connection.0 = None;
            Ok(Rc::new(JsBuffer::whole(bytes)) as Rc<dyn Buffer>)
        })
    }
}

/// As `fetch`, `Response` and R2 take it.
pub fn into_js(body: Body) -> Result<JsValue, Fault> {
    let foreign = || Fault("the body is another runtime's".to_owned());
    Ok(match body {
        Body::Empty => JsValue::NULL,
        Body::Bytes(bytes) => Uint8Array::from(bytes.as_slice()).into(),
        Body::Buffer(buffer) => (&*buffer as &dyn Any).downcast_ref::<JsBuffer>().ok_or_else(foreign)?.filled().into(),
        Body::Stream(stream) => {
            (&*stream as &dyn Any).downcast_ref::<JsStream>().ok_or_else(foreign)?.source.body().into()
        }
        Body::Joined(parts, length) => {
            join(&parts.into_iter().map(into_js).collect::<Result<_, _>>()?, length as f64).map_err(fault)?
        }
        Body::Channel(pieces) => {
            let response = worker::Response::from_stream(pieces.map(Ok::<_, worker::Error>));
            web_sys::Response::from(response.map_err(|error| fault(error.into()))?).body().into()
        }
    })
}
