//! Puts a generated tool through the compiler, so that what an import writes always builds.

use serde_json::Value;
use toolbooth_compiler::{SourceFile, invalid_defaults};

use crate::emit;

/// The tool without the defaults and examples that its own schema rejects, or why it cannot be built.
pub fn vetted(provider: &Value, mut tool: Value) -> Result<Value, String> {
    let schema = &mut tool["input_schema"];
    for at in invalid_defaults(schema) {
        if let Some(Value::Object(keywords)) = schema.pointer_mut(&at) {
            keywords.shift_remove("default");
        }
    }
    let fault = |tool: &Value| {
        let files = [("p/provider.yaml", provider.clone()), ("p/t.yaml", tool.clone())];
        let files = files.map(|(path, source)| SourceFile::new(path, emit::file(&source)));
        toolbooth_compiler::check(&files, &Default::default()).errors().next().map(|error| error.message.clone())
    };
    let Some(first) = fault(&tool) else { return Ok(tool) };
    let examples = tool.as_object_mut().and_then(|keys| keys.shift_remove("examples"));
    if examples.is_none() {
        return Err(first);
    }
    match fault(&tool) {
        Some(second) => Err(second),
        None => Ok(tool),
    }
}
