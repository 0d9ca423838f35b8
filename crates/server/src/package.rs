//! The files that lie beside this program, where `cargo xtask package` has put them.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use toolbooth_builder::release::Release;

pub struct Package {
    folder: PathBuf,
}

/// What is needed of the `wrangler.toml` that the Worker has on Cloudflare too.
#[derive(Deserialize)]
pub struct Deployment {
    pub main: String,
    pub compatibility_date: String,
    pub compatibility_flags: Vec<String>,
    pub durable_objects: Objects,
    pub r2_buckets: Vec<Bucket>,
    pub ratelimits: Vec<RateLimit>,
}

#[derive(Deserialize)]
pub struct Objects {
    pub bindings: Vec<Class>,
}

#[derive(Deserialize)]
pub struct Class {
    pub name: String,
    pub class_name: String,
}

#[derive(Deserialize)]
pub struct Bucket {
    pub binding: String,
    pub bucket_name: String,
}

#[derive(Deserialize)]
pub struct RateLimit {
    pub name: String,
    pub simple: Rate,
}

#[derive(Deserialize)]
pub struct Rate {
    pub limit: u32,
    pub period: u32,
}

impl Package {
    pub fn of_this_program() -> Result<Self> {
        let program = std::env::current_exe()?.canonicalize()?;
        Ok(Self { folder: program.parent().context("this program is in no folder")?.to_owned() })
    }

    pub fn server(&self) -> PathBuf {
        self.folder.join("toolbooth-server")
    }

    pub fn workerd(&self) -> PathBuf {
        self.folder.join("workerd")
    }

    pub fn catalog(&self) -> PathBuf {
        self.folder.join("catalog-src")
    }

    pub fn model(&self) -> PathBuf {
        self.folder.join("model")
    }

    /// It has the Worker's modules in `build`.
    pub fn worker(&self) -> PathBuf {
        self.folder.join("worker")
    }

    fn read(&self, name: &str) -> Result<String> {
        let missing = || format!("{} has no {name}; keep this program in its package", self.folder.display());
        fs::read_to_string(self.folder.join(name)).with_context(missing)
    }

    pub fn release(&self) -> Result<Release> {
        Ok(serde_json::from_str(&self.read(Release::FILE)?)?)
    }

    pub fn deployment(&self) -> Result<Deployment> {
        Ok(toml::from_str(&self.read("worker/wrangler.toml")?)?)
    }
}
