//! An agent as a safetensors file, in the format that the manual specifies.
//!
//! The tables pass through a small buffer, since a second copy of them might not fit in memory.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::num::Wrapping;
use std::sync::atomic::Ordering::Relaxed;

use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::record::{MAX_COUNT, MAX_HISTORY};
use super::{Design, NTuple, Record, TrainingGame};
use crate::agents::network::Shared;
use crate::error::{Error, Result};
use crate::json::{parse, write};
use crate::tensor_file::{self, Checksummed, invalid, read_header};

const FORMAT: (&str, u64) = ("game2048/NTuple", 2);
/// It differs only in having no checksum.
const FIRST_FORMAT: (&str, u64) = (FORMAT.0, 1);
const BUFFER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Tensor {
    /// A row for each episode.
    History,
    Weights {
        tuple: usize,
    },
    Coherence {
        tuple: usize,
    },
    /// The sum of the CRC-32s of the design, the record and each other tensor. It comes last,
    /// because training may change the weights until they are written.
    Checksum,
}

/// What a file holds before its tensors' bytes.
struct Header {
    bytes: Vec<u8>,
    /// The record that it was made from.
    record: Record,
    tensors: Vec<Tensor>,
    /// Its own share of the checksum.
    checksum: Wrapping<u32>,
    file_bytes: u64,
}

fn checksum_of(texts: [&str; 2]) -> Wrapping<u32> {
    let crc = |text: &str| Wrapping(crc32fast::hash(text.as_bytes()));
    texts.into_iter().map(crc).sum()
}

/// The tensors of a file, in the order in which we write them.
fn tensors(
    design: &Design,
    episodes: usize,
    coherence: bool,
) -> Vec<(String, Tensor, Dtype, Vec<usize>)> {
    let mut tensors = vec![(
        "history".into(),
        Tensor::History,
        Dtype::F64,
        vec![episodes, 4],
    )];
    for tuple in 0..design.tuples.len() {
        let shape = design.table_shape(tuple);
        tensors.push((
            format!("weights.{tuple}"),
            Tensor::Weights { tuple },
            Dtype::F32,
            shape.clone(),
        ));
        if coherence {
            let shape = [shape, vec![2]].concat();
            tensors.push((
                format!("coherence.{tuple}"),
                Tensor::Coherence { tuple },
                Dtype::F32,
                shape,
            ));
        }
    }
    tensors.push(("checksum".into(), Tensor::Checksum, Dtype::U32, vec![1]));
    tensors
}

impl NTuple {
    /// Gives `visit` the floats of a tuple's tensor, in the file's order.
    fn visit(
        &self,
        tensor: Tensor,
        mut visit: impl FnMut(&Shared) -> io::Result<()>,
    ) -> io::Result<()> {
        let (table, tuple, width) = match (tensor, &self.coherence) {
            (Tensor::Weights { tuple }, _) => (&*self.network.weights, tuple, 1),
            (Tensor::Coherence { tuple }, Some(coherence)) => (coherence, tuple, 2),
            _ => return Ok(()),
        };
        table
            .entries()
            .chunks(width * self.network.stage_length)
            .try_for_each(|stage| {
                let mut places = self.network.tuples[tuple].places();
                places.try_for_each(|place| {
                    stage[width * place..][..width]
                        .iter()
                        .try_for_each(&mut visit)
                })
            })
    }

    fn header(&self, weights_only: bool) -> Header {
        let record = self.with_record(|record| record.clone());
        let coherence = self.design.coherence && !weights_only;
        let (layouts, order): (Vec<_>, _) = tensors(&self.design, record.history.len(), coherence)
            .into_iter()
            .map(|(name, tensor, dtype, shape)| ((name, dtype, shape), tensor))
            .unzip();
        let texts = [("design", write(&self.design)), ("record", write(&record))];
        let checksum = checksum_of(texts.each_ref().map(|(_, text)| text.as_str()));
        let texts = texts.map(|(key, text)| (key.into(), text));
        let (bytes, file_bytes) = tensor_file::header(FORMAT, texts, layouts);
        Header {
            bytes,
            record,
            tensors: order,
            checksum,
            file_bytes,
        }
    }

    /// The length of what [`Self::write_to`] would write now.
    pub fn file_bytes(&self, weights_only: bool) -> u64 {
        self.header(weights_only).file_bytes
    }

    /// Writes the agent, also while it trains. `weights_only` leaves out the coherence tables,
    /// which only further training needs. An agent that has diverged fails with
    /// [`io::ErrorKind::InvalidData`].
    pub fn write_to(&self, mut writer: impl Write, weights_only: bool) -> io::Result<()> {
        let check = |is_finite: bool| match is_finite && !self.diverged.load(Relaxed) {
            true => Ok(()),
            false => Err(invalid(Error::Invalid(
                "the agent cannot be saved: its training diverged".into(),
            ))),
        };
        check(true)?;
        let header = self.header(weights_only);
        writer.write_all(&header.bytes)?;
        let mut checksum = header.checksum;
        for tensor in header.tensors {
            let mut out = io::BufWriter::with_capacity(BUFFER_BYTES, Checksummed::new(&mut writer));
            match tensor {
                Tensor::History => header.record.history.iter().try_for_each(|episode| {
                    out.write_all(episode.row().map(f64::to_le_bytes).as_flattened())
                }),
                Tensor::Checksum => out.write_all(&checksum.0.to_le_bytes()),
                table => self.visit(table, |float| {
                    let number = float.get();
                    check(number.is_finite())?;
                    out.write_all(&number.to_le_bytes())
                }),
            }?;
            out.flush()?;
            checksum += out.get_ref().crc();
        }
        Ok(())
    }

    /// Reads the `length` bytes that [`Self::write_to`] wrote. A file that is not such an agent
    /// fails with [`io::ErrorKind::InvalidData`], around an [`Error`] that gives the cause.
    pub fn read_from(mut reader: impl Read, length: u64) -> io::Result<Self> {
        let metadata = read_header(&mut reader, length)?;
        let (design, mut record, tensors) = describe(&metadata).map_err(invalid)?;
        let agent = Self::new(design).map_err(invalid)?;
        let text = |key| tensor_file::text(&metadata, key).unwrap_or_default();
        let (mut checksum, mut stated) = (checksum_of(["design", "record"].map(text)), None);
        for (name, tensor, bytes) in tensors {
            let part = Checksummed::new(reader.by_ref().take(bytes as u64));
            let mut part = io::BufReader::with_capacity(bytes.min(BUFFER_BYTES), part);
            let damaged = || {
                invalid(Error::Invalid(format!(
                    "its tensor {name} holds a number that cannot be there"
                )))
            };
            match tensor {
                Tensor::History => {
                    for episode in &mut record.history {
                        *episode = read_episode(&mut part)?.ok_or_else(damaged)?;
                    }
                }
                Tensor::Checksum => {
                    stated = Some(u32::from_le_bytes(read_bytes(&mut part)?));
                    continue;
                }
                table => agent.visit(table, |float| {
                    match f32::from_le_bytes(read_bytes(&mut part)?) {
                        0.0 => {} // Its page can stay unallocated.
                        number if number.is_finite() => float.set(number),
                        _ => return Err(damaged()),
                    }
                    Ok(())
                })?,
            }
            checksum += part.get_ref().crc();
        }
        if stated.is_some_and(|stated| stated != checksum.0) {
            return Err(invalid(Error::Invalid(
                "its contents do not match its checksum, so it is damaged; if you edited it, \
                 leave out the tensor \"checksum\""
                    .into(),
            )));
        }
        *agent.record() = record;
        Ok(agent)
    }
}

#[inline(always)]
fn read_bytes<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// `None` if the row's numbers cannot be an episode's.
fn read_episode(reader: &mut impl Read) -> io::Result<Option<TrainingGame>> {
    let mut row = [[0; 8]; 4];
    reader.read_exact(row.as_flattened_mut())?;
    let row @ [number, score, moves, seconds] = row.map(f64::from_le_bytes);
    let is_count = |number| (0.0..=MAX_COUNT as f64).contains(number);
    Ok(row.iter().all(is_count).then_some(TrainingGame {
        number: number as u64,
        score: score as u64,
        moves: moves as u64,
        seconds,
    }))
}

/// Each tensor comes with its name and its length in bytes.
type Description = (Design, Record, Vec<(String, Tensor, usize)>);

/// What a header says, checked against its tensors, which are given in the file's order.
fn describe(metadata: &Metadata) -> Result<Description> {
    let text = |key: &str| tensor_file::text(metadata, key);
    tensor_file::check_format(metadata, FIRST_FORMAT)
        .or_else(|_| tensor_file::check_format(metadata, FORMAT))?;
    let design: Design =
        parse(text("design").unwrap_or_default()).map_err(|error| error.within("its design"))?;
    let mut record: Record =
        parse(text("record").unwrap_or_default()).map_err(|error| error.within("its record"))?;
    design.check()?;
    record.learning.check()?;

    let episodes = metadata
        .info("history")
        .and_then(|info| info.shape.first().copied())
        .unwrap_or(0);
    let is_in_range = record.episodes.max(record.moves) <= MAX_COUNT
        && (0.0..=MAX_COUNT as f64).contains(&record.seconds);
    if episodes > MAX_HISTORY + 1 || record.stride == 0 || !is_in_range {
        return Err(Error::Invalid("its record of training is damaged".into()));
    }
    record.history = vec![TrainingGame::default(); episodes];
    let mut expected = HashMap::new();
    for (name, tensor, dtype, shape) in tensors(
        &design,
        episodes,
        design.coherence && metadata.info("coherence.0").is_some(),
    ) {
        let found = metadata.info(&name).map(|info| (info.dtype, &info.shape));
        // A program that edits the tensors may leave the checksum out.
        if found.is_none() && matches!(tensor, Tensor::Checksum) {
            continue;
        }
        if found != Some((dtype, &shape)) {
            let got = found.map_or("none".into(), |(dtype, shape)| format!("{dtype} {shape:?}"));
            return Err(Error::must_be(
                format!("its tensor {name}"),
                format!("{dtype} {shape:?} to match its design"),
                got,
            ));
        }
        let bytes = shape.iter().product::<usize>() * (dtype.bitsize() / 8);
        expected.insert(name, (tensor, bytes));
    }
    let known = |name: String| match expected.get(&name) {
        Some(&(tensor, bytes)) => Ok((name, tensor, bytes)),
        None => Err(Error::Invalid(format!(
            "its tensor {name:?} has no place in its design"
        ))),
    };
    Ok((
        design,
        record,
        metadata
            .offset_keys()
            .into_iter()
            .map(known)
            .collect::<Result<_>>()?,
    ))
}
