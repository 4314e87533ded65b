//! An agent as a safetensors file. `docs/agents.md` specifies it.
//!
//! The tables pass through a small buffer, since a second copy of them might not fit in memory.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::record::{MAX_COUNT, MAX_HISTORY};
use super::{Design, Episode, NTuple, Record};
use crate::agents::network::Shared;
use crate::error::{Error, Result};
use crate::json::{parse, write};
use crate::tensor_file::{self, invalid, read_header};

const FORMAT: (&str, u64) = ("game2048/NTuple", 1);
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

    /// The header, the record that it was made from, the tensors that follow it, and the file's length.
    fn header(&self, weights_only: bool) -> (Vec<u8>, Record, Vec<Tensor>, u64) {
        let record = self.with_record(|record| record.clone());
        let coherence = self.design.coherence && !weights_only;
        let (layouts, order): (Vec<_>, _) = tensors(&self.design, record.history.len(), coherence)
            .into_iter()
            .map(|(name, tensor, dtype, shape)| ((name, dtype, shape), tensor))
            .unzip();
        let texts = [
            ("design".into(), write(&self.design)),
            ("record".into(), write(&record)),
        ];
        let (header, bytes) = tensor_file::header(FORMAT, texts, layouts);
        (header, record, order, bytes)
    }

    /// The length of what [`Self::write_to`] would write now.
    pub fn file_bytes(&self, weights_only: bool) -> u64 {
        self.header(weights_only).3
    }

    /// Writes the agent, also while it trains. `weights_only` leaves out the coherence tables,
    /// which only further training needs. An agent that has diverged fails with
    /// [`io::ErrorKind::InvalidData`].
    pub fn write_to(&self, writer: impl Write, weights_only: bool) -> io::Result<()> {
        let check = |is_finite: bool| match is_finite && !self.diverged.load(Relaxed) {
            true => Ok(()),
            false => Err(invalid(Error::Invalid(
                "the agent cannot be saved: its training diverged".into(),
            ))),
        };
        check(true)?;
        let (header, record, tensors, _) = self.header(weights_only);
        let mut writer = io::BufWriter::with_capacity(BUFFER_BYTES, writer);
        writer.write_all(&header)?;
        for episode in record.history {
            writer.write_all(episode.row().map(f64::to_le_bytes).as_flattened())?;
        }
        for tensor in tensors {
            self.visit(tensor, |float| {
                let number = float.get();
                check(number.is_finite())?;
                writer.write_all(&number.to_le_bytes())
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

type Description = (Design, Record, Vec<(String, Tensor)>);

/// What a header says, checked against its tensors, which are given in the file's order.
fn describe(metadata: &Metadata) -> Result<Description> {
    let text = |key: &str| tensor_file::text(metadata, key);
    tensor_file::check_format(metadata, FORMAT)?;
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
