//! `/connections/{provider}/…`: where a provider sends a browser back to, and reads about the gateway as its client.

use toolbooth_dispatch::grants::{Server, client_document_url};
use toolbooth_terms::authorizer::{client_metadata, redirect_uri};
use toolbooth_wire::{ApiError, Code, Hint, HintCode};

use crate::{
    auth::rates,
    gateway::Gateway,
    operations::connections::{self, Problem},
    reply::Reply,
};

pub async fn serve(gateway: &Gateway) -> Result<Reply, ApiError> {
    gateway.request.require_method("GET")?;
    rates::limit_address(gateway).await?;
    match gateway.request.url.path().trim_start_matches("/connections/").split_once('/') {
        Some((provider, "callback")) => Ok(come_back(gateway, provider).await),
        Some((provider, "client.json")) if Server::of(&gateway.env, provider).is_ok() => {
            let mut document = client_metadata(&redirect_uri(&gateway.origin, provider));
            document.insert("client_id".to_owned(), client_document_url(&gateway.origin, provider).into());
            Ok(Reply::json(200, &document))
        }
        _ => {
            let hint = Hint::new(HintCode::FixRequest, "The console's page for connections is at /#/connections.");
            Err(ApiError::new(Code::NotFound, "There is no such route.", hint))
        }
    }
}

async fn come_back(gateway: &Gateway, provider: &str) -> Reply {
    let query = match connections::finish(gateway, provider).await {
        Ok(connection) => format!("connected={}", connection.connection_id),
        Err(Problem::OtherBrowser) => "problem=other_browser".to_owned(),
        Err(Problem::Expired) => "problem=expired".to_owned(),
        Err(Problem::Denied) => "problem=denied".to_owned(),
        Err(Problem::Failed(cause)) => {
            gateway.env.log_failure("connection_failed", format!("{provider}: {cause}"));
            "problem=failed".to_owned()
        }
    };
    Reply::empty(303).with("location", format!("/#/connections?{query}")).with("cache-control", "no-store")
}
