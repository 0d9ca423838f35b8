//! The runtime's floors. A GET returns a constant. A POST hops to an object, which writes a row, posts the body to the
//! provider and writes another.

use worker::{
    Context, DurableObject, Env, Fetch, Method, Request, RequestInit, Response, Result, SqlStorage, State,
    durable_object, event,
};

#[event(fetch)]
async fn fetch(request: Request, env: Env, _: Context) -> Result<Response> {
    match request.method() {
        Method::Get => Response::ok("ok"),
        _ => env.durable_object("FLOOR")?.get_by_name("one")?.fetch_with_request(request).await,
    }
}

#[durable_object]
pub struct FloorObject {
    sql: SqlStorage,
    provider: String,
}

impl DurableObject for FloorObject {
    fn new(state: State, env: Env) -> Self {
        let sql = state.storage().sql();
        sql.exec("CREATE TABLE IF NOT EXISTS steps (id INTEGER PRIMARY KEY, text TEXT)", None).ok();
        Self { sql, provider: env.var("PROVIDER").map(|url| url.to_string()).unwrap_or_default() }
    }

    async fn fetch(&self, mut request: Request) -> Result<Response> {
        let insert = |text: String| self.sql.exec("INSERT INTO steps (text) VALUES (?)", vec![text.into()]);
        let body = request.text().await?;
        insert(body.clone())?;
        let mut post = RequestInit::new();
        post.with_method(Method::Post).with_body(Some(body.into()));
        let reply = Fetch::Request(Request::new_with_init(&self.provider, &post)?).send().await?.text().await?;
        insert(reply.clone())?;
        Response::ok(reply)
    }
}
