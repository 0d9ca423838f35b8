//! Which file imports which, and the circles in that.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use crate::modules::Modules;

/// From a pair of files to the items that the first takes from the second, each with the line of its first mention.
type Imports = BTreeMap<(PathBuf, PathBuf), BTreeMap<String, usize>>;

/// The imports among files that all lead to each other. Circles that share a file count as one.
pub type Circle = Imports;

pub struct Graph(Imports);

impl Graph {
    pub fn of(modules: &Modules) -> Self {
        let mut imports = Imports::new();
        for (id, module) in modules.0.iter().enumerate() {
            for mention in &module.mentions {
                let files = modules.definers(id, &mention.path).map(|definer| &modules.0[definer].file);
                for file in files.filter(|file| **file != module.file) {
                    let names = imports.entry((module.file.clone(), file.clone())).or_default();
                    names.entry(item_name(&mention.path).to_owned()).or_insert(mention.line);
                }
            }
        }
        Self(imports)
    }

    pub fn circles(&self) -> Vec<Circle> {
        let reach: BTreeMap<&Path, _> = self.0.keys().map(|(file, _)| (&**file, self.reached_from(file))).collect();
        let leads = |from: &Path, to: &Path| reach.get(from).is_some_and(|reached| reached.contains(to));
        let mut by_first_file: BTreeMap<_, Circle> = BTreeMap::new();
        for ((from, to), names) in self.0.iter().filter(|((from, to), _)| leads(to, from)) {
            let first_file = reach[&**from].iter().find(|file| leads(file, from));
            by_first_file.entry(first_file).or_default().insert((from.clone(), to.clone()), names.clone());
        }
        by_first_file.into_values().collect()
    }

    fn reached_from(&self, start: &Path) -> BTreeSet<&Path> {
        let mut reached = BTreeSet::new();
        let mut queue = vec![start];
        while let Some(file) = queue.pop() {
            for (_, next) in self.0.keys().filter(|(from, _)| from == file) {
                if reached.insert(next.as_path()) {
                    queue.push(next);
                }
            }
        }
        reached
    }
}

/// The type in a path to one of its variants or functions, or else the path's end.
fn item_name(path: &[String]) -> &str {
    let type_name = path.iter().find(|name| name.starts_with(char::is_uppercase));
    type_name.or(path.last()).map_or("", String::as_str)
}
