//! The header of a safetensors file. Callers stream the tensors, which may fill most of the memory.

use std::io::{self, Read, Write};

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::error::{Error, Result};
use crate::json;

const MAX_HEADER_BYTES: u64 = 1 << 22;

/// A tensor's name, type and shape.
pub type Layout = (String, Dtype, Vec<usize>);

/// What is wrong with a file's contents, as an error of reading or writing.
pub fn invalid(error: Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
}

/// A reader or a writer that keeps the CRC-32 of the bytes that pass through it.
pub struct Checksummed<T>(T, crc32fast::Hasher);

impl<T> Checksummed<T> {
    pub fn new(inner: T) -> Self {
        Self(inner, crc32fast::Hasher::new())
    }

    pub fn crc(&self) -> u32 {
        self.1.clone().finalize()
    }
}

impl<T: Read> Read for Checksummed<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.update(&buffer[..count]);
        Ok(count)
    }
}

impl<T: Write> Write for Checksummed<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.0.write(bytes)?;
        self.1.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The bytes before the first of these tensors, and the length of the whole file.
pub fn header(
    (format, version): (&str, u64),
    texts: impl IntoIterator<Item = (String, String)>,
    tensors: impl IntoIterator<Item = Layout>,
) -> (Vec<u8>, u64) {
    let (mut infos, mut end) = (Vec::new(), 0);
    for (name, dtype, shape) in tensors {
        let data_offsets = (
            end,
            end + shape.iter().product::<usize>() * (dtype.bitsize() / 8),
        );
        end = data_offsets.1;
        infos.push((
            name,
            TensorInfo {
                dtype,
                shape,
                data_offsets,
            },
        ));
    }
    let marks = [
        ("format".into(), format.into()),
        ("version".into(), version.to_string()),
    ];
    let texts = texts.into_iter().chain(marks).collect();
    let metadata = Metadata::new(Some(texts), infos).expect("the tensors lie end to end");
    // The texts come in a hash map's order, and the same contents must give the same bytes.
    let mut header = serde_json::to_value(metadata).expect("it holds only strings and numbers");
    header.sort_all_objects();
    let header = json::write(&header);
    // Padded, so that a reader can map the tensors in place.
    let padded = header.len().next_multiple_of(8);
    let mut bytes = [&(padded as u64).to_le_bytes(), header.as_bytes()].concat();
    bytes.resize(8 + padded, b' ');
    (bytes, (8 + padded + end) as u64)
}

/// One of the header's texts.
pub fn text<'a>(metadata: &'a Metadata, key: &str) -> Option<&'a str> {
    metadata.metadata().as_ref()?.get(key).map(String::as_str)
}

/// Refuses a header unless it has the format and version that this release `reads`.
pub fn check_format(metadata: &Metadata, reads: (&str, u64)) -> Result<()> {
    let version = text(metadata, "version").and_then(|text| text.parse().ok());
    json::check_format((text(metadata, "format"), version), reads)
}

/// Reads up to the first tensor, and checks that the tensors fill the file's `length`.
pub fn read_header(reader: &mut impl Read, length: u64) -> io::Result<Metadata> {
    let refuse = |cause: String| Err(invalid(Error::Invalid(cause)));
    let truncated = |wanted: u64| {
        refuse(format!(
            "it is truncated: it has {length} of at least {wanted} bytes"
        ))
    };
    let mut start = [0; 9];
    if length < start.len() as u64 {
        return truncated(start.len() as u64);
    }
    reader.read_exact(&mut start)?;
    let [header_bytes @ .., brace] = start;
    let header_bytes = u64::from_le_bytes(header_bytes);
    if brace != b'{' || !(2..=MAX_HEADER_BYTES).contains(&header_bytes) {
        return refuse("it is not a safetensors file".into());
    }
    if length < 8 + header_bytes {
        return truncated(8 + header_bytes);
    }
    let mut header = vec![brace; header_bytes as usize];
    reader.read_exact(&mut header[1..])?;
    let metadata: Metadata = match serde_json::from_slice(&header) {
        Ok(metadata) => metadata,
        Err(error) => return refuse(format!("its header is damaged: {error}")),
    };
    match (8 + header_bytes).saturating_add(metadata.data_len() as u64) {
        wanted if length < wanted => truncated(wanted),
        wanted if length > wanted => refuse(format!(
            "it has {} bytes after its last tensor",
            length - wanted
        )),
        _ => Ok(metadata),
    }
}
