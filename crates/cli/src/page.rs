//! The flags that page through a list.

use clap::Args;
use serde::Serialize;

#[derive(Args, Default, Serialize)]
pub struct Page {
    #[arg(long)]
    limit: Option<u32>,
    #[arg(long)]
    cursor: Option<String>,
}
