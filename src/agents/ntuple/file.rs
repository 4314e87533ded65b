//! An agent as a safetensors file. `docs/agents.md` specifies it.
//!
//! The tables pass through a small buffer, since a second copy of them might not fit in memory.

use std::collections::HashMap;
use std::io::{self, Read, Write};

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::record::{MAX_COUNT, MAX_HISTORY};
use super::{Design, Episode, NTuple, Record};
use crate::agents::network::{KINDS, Shared};
use crate::error::{Error, Result};
use crate::json::{check_format, parse, write};

const FORMAT: &str = "game2048/NTuple";
const VERSION: u64 = 1;
const MAX_HEADER_BYTES: u64 = 1 << 22;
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
}

fn invalid(error: Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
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
    for (tuple, cells) in design.tuples.iter().enumerate() {
        let shape = [vec![design.stages.len() + 1], vec![KINDS; cells.len()]].concat();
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
    tensors
}

impl NTuple {
    /// Gives `visit` the floats of a tensor other than the history, in the file's order.
    fn visit(
        &self,
        tensor: Tensor,
        mut visit: impl FnMut(&Shared) -> io::Result<()>,
    ) -> io::Result<()> {
        let (table, tuple, width) = match (tensor, &self.coherence) {
            (Tensor::Weights { tuple }, _) => (&self.network.weights, tuple, 1),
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

    /// The header, the record that it was made from, and the tensors that follow it.
    fn header(&self, weights_only: bool) -> (String, Record, Vec<Tensor>, u64) {
        let record = self.record().clone();
        let tensors = tensors(
            &self.design,
            record.history.len(),
            self.design.coherence && !weights_only,
        );
        let (mut infos, mut order, mut end) = (Vec::new(), Vec::new(), 0);
        for (name, tensor, dtype, shape) in tensors {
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
            order.push(tensor);
        }
        let texts = [
            ("format", FORMAT.into()),
            ("version", VERSION.to_string()),
            ("design", write(&self.design)),
            ("record", write(&record)),
        ];
        let texts = texts.map(|(key, text)| (key.into(), text)).into();
        let header = write(&Metadata::new(Some(texts), infos).expect("the tensors lie end to end"));
        // Padded, so that a reader can map the tensors in place.
        let header = format!("{header:0$}", header.len().next_multiple_of(8));
        let bytes = (8 + header.len() + end) as u64;
        (header, record, order, bytes)
    }

    /// The length of what [`Self::write_to`] would write now.
    pub fn file_bytes(&self, weights_only: bool) -> u64 {
        self.header(weights_only).3
    }

    /// Writes the agent, also while it trains. `weights_only` leaves out the coherence tables,
    /// which only further training needs.
    pub fn write_to(&self, writer: impl Write, weights_only: bool) -> io::Result<()> {
        let (header, record, tensors, _) = self.header(weights_only);
        let mut writer = io::BufWriter::with_capacity(BUFFER_BYTES, writer);
        writer.write_all(&(header.len() as u64).to_le_bytes())?;
        writer.write_all(header.as_bytes())?;
        for episode in record.history {
            writer.write_all(episode.row().map(f64::to_le_bytes).as_flattened())?;
        }
        for tensor in tensors {
            self.visit(tensor, |float| match float.get() {
                number if number.is_finite() => writer.write_all(&number.to_le_bytes()),
                _ => Err(io::Error::other(
                    "the agent cannot be saved: its training diverged",
                )),
            })?;
        }
        writer.flush()
    }

    /// Reads the `length` bytes that [`Self::write_to`] wrote. A file that is not such an agent
    /// fails with [`io::ErrorKind::InvalidData`], around an [`Error`] that gives the cause.
    pub fn read_from(reader: impl Read, length: u64) -> io::Result<Self> {
        let mut reader = io::BufReader::with_capacity(BUFFER_BYTES, reader);
        let metadata = read_header(&mut reader, length)?;
        let (design, mut record, tensors) = describe(&metadata).map_err(invalid)?;
        let agent = Self::new(design).map_err(invalid)?;
        for (name, tensor) in tensors {
            let damaged = || {
                invalid(Error::Invalid(format!(
                    "its tensor {name} holds a number that cannot be there"
                )))
            };
            if let Tensor::History = tensor {
                for episode in &mut record.history {
                    let mut row = [[0; 8]; 4];
                    reader.read_exact(row.as_flattened_mut())?;
                    let row @ [number, score, moves, seconds] = row.map(f64::from_le_bytes);
                    if !row
                        .iter()
                        .all(|number| (0.0..=MAX_COUNT as f64).contains(number))
                    {
                        return Err(damaged());
                    }
                    *episode = Episode {
                        number: number as u64,
                        score: score as u64,
                        moves: moves as u64,
                        seconds,
                    };
                }
            }
            agent.visit(tensor, |float| {
                let mut bytes = [0; 4];
                reader.read_exact(&mut bytes)?;
                match f32::from_le_bytes(bytes) {
                    0.0 => {} // Its page can stay unallocated.
                    number if number.is_finite() => float.set(number),
                    _ => return Err(damaged()),
                }
                Ok(())
            })?;
        }
        *agent.record() = record;
        Ok(agent)
    }
}

fn read_header(reader: &mut impl Read, length: u64) -> io::Result<Metadata> {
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

type Description = (Design, Record, Vec<(String, Tensor)>);

/// What a header says, checked against its tensors, which are given in the file's order.
fn describe(metadata: &Metadata) -> Result<Description> {
    let text = |key: &str| metadata.metadata().as_ref()?.get(key).map(String::as_str);
    check_format(
        (
            text("format"),
            text("version").and_then(|text| text.parse().ok()),
        ),
        (FORMAT, VERSION),
    )?;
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
    record.history = vec![Episode::default(); episodes];
    let mut expected = HashMap::new();
    for (name, tensor, dtype, shape) in tensors(
        &design,
        episodes,
        design.coherence && metadata.info("coherence.0").is_some(),
    ) {
        let found = metadata.info(&name).map(|info| (info.dtype, &info.shape));
        if found != Some((dtype, &shape)) {
            let got = found.map_or("none".into(), |(dtype, shape)| format!("{dtype} {shape:?}"));
            return Err(Error::must_be(
                format!("its tensor {name}"),
                format!("{dtype} {shape:?} to match its design"),
                got,
            ));
        }
        expected.insert(name, tensor);
    }
    let known = |name: String| match expected.get(&name) {
        Some(&tensor) => Ok((name, tensor)),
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
