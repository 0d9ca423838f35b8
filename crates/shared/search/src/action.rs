//! What a task asks to have done, and what a tool does: read, create, change or delete.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Unknown,
    Read,
    Create,
    Change,
    Delete,
}

pub const ACTIONS: [Action; 5] = [Action::Unknown, Action::Read, Action::Create, Action::Change, Action::Delete];

const QUESTIONS: [&str; 15] =
    ["who", "what", "which", "when", "where", "how", "is", "are", "was", "were", "did", "does", "has", "have", "whose"];
const FOR_MANY: [&str; 9] = ["list", "lists", "all", "every", "which", "search", "everyone", "everything", "browse"];

impl Action {
    pub fn of_verb(word: &str) -> Self {
        match Self::of_plain_verb(word) {
            Self::Unknown => word.strip_suffix('s').map_or(Self::Unknown, Self::of_plain_verb),
            action => action,
        }
    }

    fn of_plain_verb(word: &str) -> Self {
        match word {
            "browse" | "check" | "count" | "describe" | "display" | "download" | "fetch" | "find" | "get" | "info"
            | "inspect" | "list" | "look" | "lookup" | "query" | "read" | "retrieve" | "return" | "search" | "see"
            | "show" | "view" => Self::Read,
            "add" | "attach" | "book" | "buy" | "create" | "generate" | "insert" | "invite" | "launch" | "make"
            | "new" | "post" | "provision" | "publish" | "register" | "schedule" | "send" | "start" | "submit"
            | "trigger" | "upload" | "write" => Self::Create,
            "adjust" | "change" | "configure" | "correct" | "edit" | "fix" | "mark" | "modifie" | "modify" | "move"
            | "patch" | "rename" | "replace" | "set" | "switch" | "update" => Self::Change,
            "cancel" | "clear" | "delete" | "destroy" | "detach" | "discard" | "drop" | "erase" | "kick" | "purge"
            | "remove" | "revoke" | "rid" | "unassign" | "wipe" => Self::Delete,
            _ => Self::Unknown,
        }
    }

    /// `words` are the task's own, with its filler and without its values.
    pub fn asked(words: &[&str]) -> Self {
        let is_instruction = words.iter().take(3).any(|word| ["i", "you", "we", "to"].contains(word));
        if !is_instruction && words.first().is_some_and(|first| QUESTIONS.contains(first)) {
            return Self::Read;
        }
        // Later on, or in the plural, a verb is more often a noun: `mailing list`, `posts`.
        let mut verbs = words.iter().take(4).chain(words.last().filter(|_| words.len() <= 5));
        verbs.find_map(|word| Self::of_plain_verb(word).known()).unwrap_or_default()
    }

    /// By the verb of its title or its name, since many APIs use one method for everything.
    pub fn done_by(method: &str, words: &[String]) -> Self {
        let said = words.iter().find_map(|word| Self::of_verb(word).known());
        match (method, said) {
            ("DELETE", _) => Self::Delete,
            ("PATCH", None | Some(Self::Read | Self::Create)) | ("PUT", None) => Self::Change,
            (_, Some(action)) => action,
            ("GET", None) => Self::Read,
            _ => Self::Unknown,
        }
    }

    fn known(self) -> Option<Self> {
        (self != Self::Unknown).then_some(self)
    }
}

pub fn speaks_of_many(words: &[impl AsRef<str>]) -> bool {
    words.iter().any(|word| FOR_MANY.contains(&word.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    #[test]
    fn a_task_and_a_tool_each_have_an_action() {
        let asked = [
            ("who can push here", Action::Read),
            ("how do i remove a key", Action::Delete),
            ("please add a person to the list", Action::Create),
            ("webhooks of repo list", Action::Read),
            ("recent posts", Action::Unknown),
        ];
        for (task, expected) in asked {
            assert_eq!(Action::asked(&task.split(' ').collect::<Vec<_>>()), expected, "{task}");
        }
        let done = [
            ("GET", "update views", Action::Change),
            ("POST", "deletes a file", Action::Delete),
            ("POST", "merge", Action::Unknown),
        ];
        for (method, title, expected) in done {
            assert_eq!(Action::done_by(method, &words(title)), expected, "{title}");
        }
    }
}
