//! Why an expression has no value.

/// The first five are the specification's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Syntax,
    UnknownFunction,
    InvalidArity,
    InvalidType,
    InvalidValue,
    OverBudget,
    /// It looks for something that cannot be there.
    NeverFound,
    /// A function was given null, because a name that the expression starts with is not there.
    MissingName,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// It continues a sentence about the expression.
    pub problem: String,
    /// Of what was there.
    pub outline: Option<String>,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, problem: impl Into<String>) -> Self {
        Self { kind, problem: problem.into(), outline: None }
    }

    pub(crate) fn with_outline(self, outline: String) -> Self {
        Self { outline: Some(outline), ..self }
    }
}
