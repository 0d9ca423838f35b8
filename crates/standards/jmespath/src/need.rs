//! The parts of a document that expressions read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Of one place. A number, a string or the like is always kept whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Need {
    pub(crate) is_whole: bool,
    /// Its length or its members' names are read, so a member or item that nothing else reads is kept as null.
    pub(crate) is_counted: bool,
    pub(crate) members: BTreeMap<String, Need>,
    pub(crate) items: Option<Box<Need>>,
}

/// One step of a path: a member's name, or `None` for every item.
pub(crate) type Segment = Option<std::rc::Rc<str>>;

impl Need {
    pub(crate) fn at(&mut self, path: &[Segment]) -> &mut Self {
        path.iter().fold(self, |need, segment| match segment {
            Some(name) => need.members.entry(name.to_string()).or_default(),
            None => need.items.get_or_insert_default(),
        })
    }
}
