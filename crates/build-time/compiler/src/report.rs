//! Errors and warnings, each with its file and line.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    /// Relative to the catalog's folder.
    pub file: String,
    pub line: usize,
    pub severity: Severity,
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{}:{}: {severity}: {}", self.file, self.line, self.message)
    }
}

/// What the checks of one file found, by JSON Pointer into it.
#[derive(Default)]
pub struct Findings(pub Vec<(Severity, String, String)>);

impl Findings {
    pub fn error(&mut self, at: &str, message: impl Into<String>) {
        self.0.push((Severity::Error, at.to_owned(), message.into()));
    }

    pub fn warn(&mut self, at: &str, message: impl Into<String>) {
        self.0.push((Severity::Warning, at.to_owned(), message.into()));
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|(severity, ..)| *severity == Severity::Error)
    }
}

/// ` Did you mean …?`, or nothing when there are no known names.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    toolbooth_wire::text::nearest(typed, known).map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}
