//! Why a command ended early, and its exit code.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// Whoever read the output has had enough.
    Done = 0,
    Unexpected = 1,
    BadRequest = 2,
    NotAllowed = 3,
    Blocked = 4,
    NotCompleted = 5,
    NotFound = 6,
    Conflict = 7,
    Unavailable = 8,
    Interrupted = 130,
}

pub struct Failure {
    pub exit: Exit,
    /// A refusal in the gateway's form. Null when all has been said.
    pub body: Value,
}

pub type Outcome<T = ()> = Result<T, Failure>;

pub fn bad_request(message: impl std::fmt::Display) -> Failure {
    Failure::new(Exit::BadRequest, message)
}

impl Failure {
    pub fn new(exit: Exit, message: impl std::fmt::Display) -> Self {
        let code = match exit {
            Exit::BadRequest => "INVALID_REQUEST",
            Exit::NotAllowed => "UNAUTHORIZED",
            Exit::Unavailable => "UNAVAILABLE",
            _ => "CLI_FAILED",
        };
        Self { exit, body: json!({"error": {"code": code, "message": message.to_string(), "hints": []}}) }
    }

    pub fn already_shown(exit: Exit) -> Self {
        Self { exit, body: Value::Null }
    }

    pub fn refused(status: u16, body: Value) -> Self {
        let exit = match status {
            400 | 405 | 413 => Exit::BadRequest,
            401 | 403 => Exit::NotAllowed,
            404 => Exit::NotFound,
            409 => Exit::Conflict,
            429 | 500.. => Exit::Unavailable,
            _ => Exit::Unexpected,
        };
        match &body["error"] {
            Value::Object(_) => Self { exit, body },
            Value::String(code) => {
                Self::new(exit, format!("{code}: {}", body["error_description"].as_str().unwrap_or_default()))
            }
            _ => Self::new(exit, format!("The server answered HTTP {status}, and not as a Toolbooth gateway does.")),
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(if error.kind() == std::io::ErrorKind::BrokenPipe { Exit::Done } else { Exit::Unexpected }, error)
    }
}
