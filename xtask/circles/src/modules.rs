//! A crate's modules, and the way from a path to the module that defines what it names.

use std::{collections::HashSet, path::PathBuf};

/// An index into [`Modules`].
pub type ModuleId = usize;
pub const ROOT: ModuleId = 0;

#[derive(Default)]
pub struct Modules(pub Vec<Module>);

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    pub parent: Option<ModuleId>,
    pub names: Vec<(String, Binding)>,
    /// The paths before each `::*`.
    pub globs: Vec<Vec<String>>,
    pub mentions: Vec<Mention>,
}

/// A path in code, or in a `use` that is no re-export.
pub struct Mention {
    pub path: Vec<String>,
    pub line: usize,
}

pub enum Binding {
    Defined(Target),
    Imported(Vec<String>),
}

#[derive(Clone, Copy)]
pub enum Target {
    Module(ModuleId),
    /// A type or a trait of this module. A path can go on past it.
    TypeIn(ModuleId),
    /// A function, a constant or a macro of this module.
    ValueIn(ModuleId),
    OtherCrate,
}

/// The names that are being looked up, as an import can lead back to itself.
type Trail = HashSet<(ModuleId, String)>;

impl Modules {
    /// The modules that define the items that `path` names in `from`. A type and a value can share a name.
    pub fn definers(&self, from: ModuleId, path: &[String]) -> impl Iterator<Item = ModuleId> {
        self.resolve(from, path, &mut Trail::new()).into_iter().filter_map(|target| match target {
            Target::TypeIn(module) | Target::ValueIn(module) => Some(module),
            Target::Module(_) | Target::OtherCrate => None,
        })
    }

    fn resolve(&self, from: ModuleId, path: &[String], trail: &mut Trail) -> Vec<Target> {
        let Some((first, rest)) = path.split_first() else { return Vec::new() };
        let mut targets = self.look_up(from, first, trail);
        for name in rest {
            targets = targets.into_iter().flat_map(|target| self.member(target, name, trail)).collect();
        }
        targets
    }

    fn member(&self, owner: Target, name: &str, trail: &mut Trail) -> Vec<Target> {
        match owner {
            Target::Module(module) => {
                let found = self.look_up(module, name, trail);
                // The crate compiles, so a name that is not seen there was made by a macro.
                if found.is_empty() { vec![Target::TypeIn(module)] } else { found }
            }
            Target::TypeIn(_) | Target::OtherCrate => vec![owner],
            Target::ValueIn(_) => Vec::new(),
        }
    }

    fn look_up(&self, module: ModuleId, name: &str, trail: &mut Trail) -> Vec<Target> {
        match name {
            "crate" => return vec![Target::Module(ROOT)],
            "self" => return vec![Target::Module(module)],
            "super" => return self.0[module].parent.map(Target::Module).into_iter().collect(),
            _ => {}
        }
        let step = (module, name.to_owned());
        let follows_imports = trail.insert(step.clone());
        let mut found = Vec::new();
        for (_, binding) in self.0[module].names.iter().filter(|(bound, _)| bound == name) {
            match binding {
                Binding::Defined(target) => found.push(*target),
                Binding::Imported(path) if follows_imports => found.extend(self.import(module, path, trail)),
                Binding::Imported(_) => {}
            }
        }
        if follows_imports {
            if found.is_empty() {
                found = self.look_up_in_globs(module, name, trail);
            }
            trail.remove(&step);
        }
        found
    }

    fn import(&self, module: ModuleId, path: &[String], trail: &mut Trail) -> Vec<Target> {
        let found = self.resolve(module, path, trail);
        if found.is_empty() { vec![Target::OtherCrate] } else { found }
    }

    fn look_up_in_globs(&self, module: ModuleId, name: &str, trail: &mut Trail) -> Vec<Target> {
        let mut found = Vec::new();
        for glob in &self.0[module].globs {
            for target in self.resolve(module, glob, trail) {
                if let Target::Module(source) = target {
                    found.extend(self.look_up(source, name, trail));
                }
            }
        }
        found
    }
}
