//! What the stored formats share: JSON with errors that name the field, and a version.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// Refuses what was `found`, unless it is the format and version that this release `reads`.
pub fn check_format(found: (Option<&str>, Option<u64>), reads: (&str, u64)) -> Result<()> {
    let (format, version) = reads;
    if found.0 != Some(format) {
        let got = found.0.map_or("none".into(), |got| format!("{got:?}"));
        return Err(Error::must_be("its format", format!("{format:?}"), got));
    }
    match found.1 {
        Some(same) if same == version => Ok(()),
        Some(newer) if newer > version => Err(Error::Invalid(format!(
            "it has format version {newer}, and this release reads up to {version}: upgrade game2048"
        ))),
        other => Err(Error::must_be(
            "its version",
            version,
            other.map_or("none".into(), |got| got.to_string()),
        )),
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // Editors on Windows put a byte-order mark first.
    let mut reader = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let value = serde_path_to_error::deserialize(&mut reader);
    let value = value.map_err(|error| Error::Invalid(error.to_string()))?;
    reader
        .end()
        .map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(value)
}

pub fn write(saved: &impl Serialize) -> String {
    serde_json::to_string(saved).expect("a save holds only numbers, strings and lists")
}
