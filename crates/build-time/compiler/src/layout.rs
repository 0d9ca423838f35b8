//! Says what each file of a catalog is, from its path.

use std::collections::BTreeMap;

use toolbooth_wire::limits::{TOOL_ID_CHARS_MAX, TOOLS_MAX};

use crate::{
    checks::is_id,
    document::SourceFile,
    report::{Diagnostic, Severity},
    use_cases,
};

#[derive(Default)]
pub struct Layout<'a> {
    /// At most one of each for a folder, in the folders' order.
    pub taxonomies: Vec<&'a SourceFile>,
    pub operators: Vec<&'a SourceFile>,
    pub providers: BTreeMap<String, &'a SourceFile>,
    /// By provider.
    pub use_cases: BTreeMap<String, &'a SourceFile>,
    /// By tool id.
    pub tools: BTreeMap<String, &'a SourceFile>,
}

/// The path in lower case without its extension, if it is a source. Hidden files and other formats are not.
pub fn source_stem(path: &str) -> Option<String> {
    let (stem, extension) = path.rsplit_once('.')?;
    let is_source = ["yaml", "yml", "json"].contains(&extension.to_lowercase().as_str());
    (is_source && !path.split('/').any(|part| part.starts_with('.'))).then(|| stem.to_lowercase())
}

/// Returns the one that its folder has already.
fn add_for_folder<'a>(files: &mut Vec<&'a SourceFile>, file: &'a SourceFile) -> Option<&'a SourceFile> {
    let earlier = files.iter().find(|other| other.folder == file.folder).copied();
    files.push(file);
    earlier
}

impl<'a> Layout<'a> {
    pub fn of(files: &'a [SourceFile], diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut layout = Self::default();
        let mut fail = |file: &SourceFile, message: String| {
            diagnostics.push(Diagnostic { file: file.shown_path(), line: 1, severity: Severity::Error, message });
        };
        for (file, stem) in files.iter().filter_map(|file| Some((file, source_stem(&file.path)?))) {
            match layout.place(file, &stem) {
                Ok(None) => {}
                Ok(Some(earlier)) => fail(file, format!("{} has the same name.", earlier.shown_path())),
                Err(message) => fail(file, message),
            }
        }
        if let Some(file) = layout.tools.values().nth(TOOLS_MAX) {
            fail(file, format!("The catalog has {} tools, over the limit of {TOOLS_MAX}.", layout.tools.len()));
            layout.tools.clear();
        }
        layout
    }

    /// Returns the file that had the place before.
    fn place(&mut self, file: &'a SourceFile, stem: &str) -> Result<Option<&'a SourceFile>, String> {
        match stem.split('/').collect::<Vec<_>>()[..] {
            ["taxonomy"] => Ok(add_for_folder(&mut self.taxonomies, file)),
            ["operator"] => Ok(add_for_folder(&mut self.operators, file)),
            [provider, use_cases::FILE_STEM] => Ok(self.use_cases.insert(provider.to_owned(), file)),
            [provider, name] if !is_id(provider) || !is_id(name) || provider.len() + name.len() > TOOL_ID_CHARS_MAX => Err(format!(
                "Provider folders and tool files are named with a-z, 0-9, `_` and `-`, in up to {TOOL_ID_CHARS_MAX} characters together."
            )),
            [provider, "provider"] => Ok(self.providers.insert(provider.to_owned(), file)),
            [provider, name] => Ok(self.tools.insert(format!("{provider}.{name}"), file)),
            _ => Err("A catalog holds taxonomy.yaml, operator.yaml and a folder for each provider, with its tools directly inside.".to_owned()),
        }
    }
}
