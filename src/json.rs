//! What the stored formats share: JSON with errors that name the field, and a version.

use std::io::{self, BufReader, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::control::Control;
use crate::error::{Error, Result};

/// Shorter texts are read at once, and longer ones in pieces, between which work can be stopped.
const PIECE: usize = 1 << 24;
const LONGEST_MESSAGE: usize = 400;

/// Refuses what was `found`, unless it is the format and version that this release `reads`.
pub fn check_format(found: (Option<&str>, Option<u64>), reads: (&str, u64)) -> Result<()> {
    let (format, version) = reads;
    if found.0 != Some(format) {
        let got = found
            .0
            .map_or("none".into(), |got| shortened(format!("{got:?}")));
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

/// A message may quote the input, which may be huge.
fn shortened(mut message: String) -> String {
    if let Some((end, _)) = message.char_indices().nth(LONGEST_MESSAGE) {
        message.replace_range(end.., "...");
    }
    message
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    parse_under(text, &Control::default())
}

pub fn parse_under<T: DeserializeOwned>(text: &str, control: &Control) -> Result<T> {
    fn whole<'a, T: DeserializeOwned>(
        source: impl serde_json::de::Read<'a>,
    ) -> std::result::Result<T, String> {
        let mut reader = serde_json::Deserializer::new(source);
        let value =
            serde_path_to_error::deserialize(&mut reader).map_err(|error| error.to_string())?;
        reader.end().map_err(|error| error.to_string())?;
        Ok(value)
    }
    // Editors on Windows put a byte-order mark first.
    let text = text.trim_start_matches('\u{feff}');
    let parsed = if text.len() < PIECE {
        whole(serde_json::de::StrRead::new(text))
    } else {
        whole(serde_json::de::IoRead::new(BufReader::new(Stoppable(
            text.as_bytes(),
            control,
        ))))
    };
    control.check()?;
    parsed.map_err(|message| Error::Invalid(shortened(message)))
}

pub fn write(saved: &impl Serialize) -> String {
    write_under(saved, &Control::default()).expect("nobody can stop it")
}

pub fn write_under(saved: &impl Serialize, control: &Control) -> Result<String> {
    let mut writer = Stoppable(Vec::new(), control);
    // A save holds only numbers, strings and lists, so nothing else can fail.
    serde_json::to_writer(&mut writer, saved).map_err(|_| Error::Stopped)?;
    Ok(String::from_utf8(writer.0).expect("JSON is UTF-8"))
}

struct Stoppable<'a, T>(T, &'a Control);

impl Read for Stoppable<'_, &[u8]> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}

impl Write for Stoppable<'_, Vec<u8>> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.check().map_err(io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
