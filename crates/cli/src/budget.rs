//! The flags that set a budget: of the account, a key or a member.

use clap::Args;
use serde::Serialize;

#[derive(Args, Default, PartialEq, Serialize)]
pub struct Budget {
    #[arg(long, value_name = "USD")]
    day_usd: Option<String>,
    #[arg(long, value_name = "USD")]
    month_usd: Option<String>,
    #[arg(long, value_name = "USD")]
    total_usd: Option<String>,
    #[arg(long, value_name = "USD")]
    per_call_usd: Option<String>,
    #[arg(long, value_name = "USD")]
    per_session_usd: Option<String>,
}

impl Budget {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
