//! Sends one request to the edge.

use serde_json::Value;
use toolbooth_platform::Header;
use toolbooth_testbed::{TestRequest, into_bytes};
use url::Url;

use super::state::World;
use crate::provider::SECRET_TRACE;

/// The tag of what no fault may touch, and nothing need follow.
pub const SHELTERED: u64 = 0;

pub struct Answer {
    pub status: u16,
    headers: Vec<Header>,
    pub body: Value,
}

impl Answer {
    pub fn header(&self, name: &str, part: &str) -> String {
        let found = self.headers.iter().find(|(own, value)| *own == name && value.contains(part));
        found.map(|(_, value)| value.to_string()).unwrap_or_default()
    }

    pub fn cookie(&self, role: &str) -> String {
        self.header("set-cookie", &format!("-{role}=")).split(';').next().unwrap_or_default().to_owned()
    }
}

pub async fn send(world: &World, request: TestRequest) -> Answer {
    let edge = world.state().edge.clone().expect("it has been deployed");
    // Unoptimized, each caller would otherwise have a copy of this future on its stack.
    let response = Box::pin(toolbooth_gateway::serve(edge, Box::new(request), world.testbed().background())).await;
    let bytes = into_bytes(response.body).await.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    if text.contains(SECRET_TRACE) || response.status == 500 {
        world.judge::<()>(Err(format!("a caller was told {text}")));
    }
    Answer { status: response.status, headers: response.headers, body: text.parse().unwrap_or_default() }
}

pub fn parameter(url: &str, name: &str) -> String {
    let url = Url::parse(url).expect("it is an address");
    url.query_pairs().find(|(own, _)| own == name).expect("it has the parameter").1.into_owned()
}
