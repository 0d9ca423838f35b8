//! Builds the catalog again when a source, or a file of settings, changes.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use anyhow::Result;

use crate::{
    files::files_in,
    recipe::{Built, Recipe},
};

/// Polling also sees edits on the mounted and synced folders that send no events.
const POLL: Duration = Duration::from_millis(400);

type Stamps = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

pub struct Watcher {
    pub recipe: Recipe,
    built: Stamps,
}

fn stamps(recipe: &Recipe) -> Stamps {
    let files =
        recipe.sources.folders(&recipe.home).into_iter().flat_map(|folder| files_in(&folder).unwrap_or_default());
    let sources = files.filter(|(name, _)| toolbooth_compiler::source_stem(name).is_some()).map(|(_, path)| path);
    let stamp = |path: PathBuf| {
        let stamp = fs::metadata(&path).and_then(|about| Ok((about.modified()?, about.len()))).ok();
        (path, stamp)
    };
    sources.chain(recipe.home.variable_files.iter().cloned()).map(stamp).collect()
}

impl Watcher {
    /// Make it before the first build, so that an edit during that build is seen.
    pub fn new(recipe: Recipe) -> Self {
        Self { built: stamps(&recipe), recipe }
    }

    /// `then` is given each new catalog.
    pub fn start(mut self, then: impl Fn(Built) -> Result<()> + Send + 'static) {
        let mut last = self.built.clone();
        std::thread::spawn(move || {
            loop {
                // A large catalog is looked at less often.
                std::thread::sleep(POLL * (1 + last.len() as u32 / 2_000));
                let now = stamps(&self.recipe);
                // An import or a checkout writes many files, so wait until they rest.
                if now == last && now != self.built {
                    self.built.clone_from(&now);
                    if let Err(error) = self.recipe.build().and_then(&then) {
                        eprintln!("error: {error:#}. The last good catalog is still served.");
                    }
                }
                last = now;
            }
        });
    }
}
