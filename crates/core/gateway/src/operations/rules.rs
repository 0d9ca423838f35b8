//! Checks rules before their account stores them, and says where they may not do what was meant.

use serde_json::Value;
use toolbooth_catalog::Catalog;
use toolbooth_protocol::{Arguments, Command};
use toolbooth_rules::Tools;
use toolbooth_wire::{
    ApiError, json,
    rule::{Rule, RuleList},
};

use super::{call::Call, output::Output};
use crate::gateway::Gateway;

struct InCatalog<'a>(&'a Catalog);

impl Tools for InCatalog<'_> {
    fn ids_like(&self, pattern: &str, most: usize) -> Vec<String> {
        self.0.ids_like(pattern, most)
    }

    fn input_schema(&self, tool_id: &str) -> Option<Value> {
        json::parse(self.0.tool(tool_id).ok()?.input_schema().get()).ok()
    }
}

/// Refuses the body's `rules` unless they can be kept, and returns their warnings. Every operation that takes rules must
/// call it, since the account takes them on trust.
pub async fn check(gateway: &Gateway, call: &Call) -> Result<Vec<String>, ApiError> {
    #[derive(serde::Deserialize)]
    struct WithRules {
        rules: Vec<Rule>,
    }

    let Arguments::Body(body) = &call.arguments else { return Ok(Vec::new()) };
    // serde would read a list as the fields in their order.
    if body.is_array() {
        return Err(ApiError::invalid("body", "must be a JSON object"));
    }
    if body.get("rules").is_none_or(Value::is_null) {
        return Ok(Vec::new());
    }
    // Compiling them is work that only someone who may save them can cause.
    call.ask::<()>(gateway, Command::Check).await?;
    let WithRules { rules } = call.arguments()?;
    toolbooth_rules::check(&rules)?;
    Ok(toolbooth_rules::warnings(&rules, &InCatalog(&*gateway.env.catalog()?)))
}

pub async fn replace(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let mut warnings = check(gateway, call).await?;
    let saved: RuleList = call.ask(gateway, call.as_command()).await?;
    warnings.extend(saved.warnings);
    Ok(Output::of(&RuleList { warnings, ..saved }))
}
