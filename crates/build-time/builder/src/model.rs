//! Which model the build embeds with, and what it does when there is none.

use anyhow::{Context, Result};
pub use toolbooth_embedder::DEFAULT_MODEL;
use toolbooth_embedder::Embedder;
use toolbooth_search::vector::{Embedded, Passage};

use crate::Home;

#[derive(Clone, clap::Args)]
pub struct Model {
    /// The sentence transformer: a name on Hugging Face, or a folder
    #[arg(long, value_name = "NAME|DIR", env = "TOOLBOOTH_MODEL", default_value = DEFAULT_MODEL)]
    model: String,
    /// Build without the model, so that search has only keywords
    #[arg(long, env = "TOOLBOOTH_KEYWORDS_ONLY", value_parser = clap::builder::BoolishValueParser::new())]
    pub keywords_only: bool,
}

impl Model {
    pub fn new(model: String, keywords_only: bool) -> Self {
        Self { model, keywords_only }
    }

    pub fn embed(&self, passages: &[Passage], is_required: bool, home: &Home) -> Result<Option<Embedded>> {
        self.open(is_required, home)?.map(|embedder| embedder.embed(passages)).transpose()
    }

    pub fn open(&self, is_required: bool, home: &Home) -> Result<Option<Embedder>> {
        if self.keywords_only {
            return Ok(None);
        }
        match Embedder::open(&self.model, &home.models) {
            Ok(embedder) => Ok(Some(embedder)),
            Err(error) if is_required => {
                Err(error).context("the model is not available; give its folder with --model, or pass --keywords-only")
            }
            Err(error) => {
                eprintln!("warning: the model is not available, so search has keywords only: {error:#}");
                Ok(None)
            }
        }
    }
}
