//! Where a command finds what its flags do not name. That is the checkout for the xtask, and the package for the server.

use std::path::PathBuf;

use anyhow::Result;

use crate::variables::{self, Variables};

/// These are for clients and tests, and no gateway should be given them.
const NOT_SETTINGS: [&str; 3] = ["TOOLBOOTH_API_KEY", "TOOLBOOTH_URL", "TOOLBOOTH_XTASK"];

#[derive(Clone)]
pub struct Home {
    /// The shipped sources.
    pub catalog: PathBuf,
    /// Where models and their vectors are kept.
    pub models: PathBuf,
    /// A later one wins, and one that is not there is passed over.
    pub variable_files: Vec<PathBuf>,
}

impl Home {
    /// The environment wins over the files.
    pub fn all_variables(&self) -> Result<Variables> {
        let mut all = Variables::new();
        for file in self.variable_files.iter().filter(|file| file.exists()) {
            all.extend(variables::read(file)?);
        }
        let environment = std::env::vars_os();
        all.extend(environment.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))));
        Ok(all)
    }

    /// The gateway's settings, and the secrets with these names.
    pub fn variables(&self, secret_names: &[String]) -> Result<Variables> {
        let is_setting = |name: &str| name.starts_with("TOOLBOOTH_") && !NOT_SETTINGS.contains(&name);
        let mut variables = self.all_variables()?;
        variables.retain(|name, _| is_setting(name) || secret_names.contains(name));
        Ok(variables)
    }

    /// A value for each name, which is empty if it is not set. The gateway's own settings are left out, because they
    /// cannot change while it runs.
    pub fn provider_settings(&self, names: &[String]) -> Result<Variables> {
        let all = self.all_variables()?;
        let names = names.iter().filter(|name| !name.starts_with("TOOLBOOTH_"));
        Ok(names.map(|name| (name.clone(), all.get(name).cloned().unwrap_or_default())).collect())
    }
}
