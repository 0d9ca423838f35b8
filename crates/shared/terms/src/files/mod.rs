//! A tool's file inputs: where they are, and how large. A stored file's bytes never come through here.

mod value;

use std::collections::BTreeMap;

use serde_json::Value;
use toolbooth_wire::{
    json::{is_within, listed, pointer_to},
    limits::{FIELDS_MAX, FILES_PER_CALL_MAX},
};

pub use self::value::{Content, File, FilePlace, RUN_ID_PREFIX, StoredFile};
use crate::{
    connector::{BodyFormat, Place, RequestSpec, Style},
    fault::InputFault,
    pointer::Pointer,
};

/// Takes the place of a file that is not plain base64, while the input is priced.
const STAND_IN: &str = "AAAA";

/// The most characters of base64 that each file may come to, by the pointer to its input.
pub type FileLimits = BTreeMap<String, u64>;

#[derive(Default)]
pub struct FileSizes(Vec<Size>);

struct Size {
    at: String,
    bytes: u64,
    /// Of its base64, beyond those that the input has in its place.
    unseen_chars: u64,
}

impl RequestSpec {
    /// The pointers to the inputs that are a file or a list of them.
    pub fn file_inputs(&self) -> Vec<String> {
        let styled = self.parameters.iter().filter(|(_, parameter)| parameter.style == Some(Style::File));
        let styled = styled.map(|(name, _)| name);
        match (self.body.format, &self.body.from) {
            (BodyFormat::Binary, Some(from)) => vec![pointer_to("", from)],
            (BodyFormat::Multipart, Some(from)) => {
                styled.chain(&self.body.files).map(|name| pointer_to(&pointer_to("", from), name)).collect()
            }
            (BodyFormat::Multipart, None) => {
                styled.filter(|name| self.place_of(name) == Place::Body).map(|name| pointer_to("", name)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// One more than a call may have, at most.
    pub fn file_handles(&self, input: &Value) -> Vec<String> {
        let values = self.file_inputs().into_iter().filter_map(|at| input.pointer(&at)).flat_map(each_file);
        values.filter_map(value::handle_in).take(FILES_PER_CALL_MAX + 1).map(String::from).collect()
    }
}

pub fn each_file(value: &Value) -> impl Iterator<Item = &Value> {
    listed(value).iter().filter(|item| !item.is_null())
}

impl FileSizes {
    /// Checks each file, and leaves a short string in the place of any that is not plain base64. So every form of a
    /// file is priced as its base64 would be.
    pub fn take(
        spec: &RequestSpec,
        input: &mut Value,
        stored: &[StoredFile],
        limits: &FileLimits,
    ) -> Result<Self, InputFault> {
        if spec.file_handles(input).len() > FILES_PER_CALL_MAX {
            return Err(InputFault::whole(format!(
                "names more than the limit of {FILES_PER_CALL_MAX} uploads and results"
            )));
        }
        let mut sizes = Vec::new();
        for input_at in spec.file_inputs() {
            let chars_max = limits.get(&input_at).copied().unwrap_or(u64::MAX);
            match input.pointer_mut(&input_at) {
                None | Some(Value::Null) => {}
                Some(Value::Array(items)) if items.len() > FIELDS_MAX => {
                    return Err(InputFault { pointer: input_at, message: format!("has more than {FIELDS_MAX} files") });
                }
                Some(Value::Array(items)) => {
                    for (index, item) in items.iter_mut().enumerate().filter(|(_, item)| !item.is_null()) {
                        sizes.push(Size::take(format!("{input_at}/{index}"), item, stored, chars_max)?);
                    }
                }
                Some(value) => sizes.push(Size::take(input_at, value, stored, chars_max)?),
            }
        }
        Ok(Self(sizes))
    }

    fn sum_within(&self, at: &Pointer, of: fn(&Size) -> u64) -> u64 {
        let at = at.to_string();
        self.0.iter().filter(|size| is_within(&size.at, &at)).map(of).fold(0, u64::saturating_add)
    }

    pub fn bytes(&self, at: &Pointer) -> u64 {
        self.sum_within(at, |size| size.bytes)
    }

    pub fn unseen_chars(&self, at: &Pointer) -> u64 {
        self.sum_within(at, |size| size.unseen_chars)
    }
}

impl Size {
    fn take(at: String, value: &mut Value, stored: &[StoredFile], chars_max: u64) -> Result<Self, InputFault> {
        let fault = |message: String| InputFault { pointer: at.clone(), message };
        let bytes = File::read(value, stored).map_err(fault)?.bytes();
        let chars = bytes.div_ceil(3).saturating_mul(4);
        if chars > chars_max {
            return Err(fault(format!("is over the tool's limit of {} bytes", (chars_max / 4).saturating_mul(3))));
        }
        let is_plain = value.as_str().is_some_and(|text| !text.contains([':', '_']));
        if is_plain {
            return Ok(Self { at, bytes, unseen_chars: 0 });
        }
        *value = if bytes == 0 { "" } else { STAND_IN }.into();
        Ok(Self { at, bytes, unseen_chars: chars.saturating_sub(STAND_IN.len() as u64) })
    }
}
