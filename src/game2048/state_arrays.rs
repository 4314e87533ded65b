//! Games whose whole state is in the caller's arrays, as JAX needs it.
//!
//! They are loaded into a small batch, part by part, and go through that batch's own step.

use std::ops::Range;

use super::board::MAX_INPUT_EXPONENT;
use super::task::Tasks;
use super::{Action, Dynamics, Settings, Task, VecGame2048};
use crate::env::{
    Autoreset, Block, Buffers, Game, Observations, Outcome, Outputs, VecSettings, View,
};
use crate::error::Result;
use crate::simd::{Simd, dispatch, first_lanes};

/// The games in one part. With their arrays, they fit the first-level cache.
const PART: usize = 128;

/// One entry for each game, or for each of its cells or actions. Any contents can be stepped.
pub struct StateArrays<'a> {
    pub exponents: &'a mut [u8],
    pub action_masks: &'a mut [u8],
    pub rewards: &'a mut [f32],
    pub terminated: &'a mut [bool],
    pub truncated: &'a mut [bool],
    pub illegal: &'a mut [bool],
    pub scores: &'a mut [i32],
    pub final_exponents: &'a mut [u8],
    pub final_scores: &'a mut [i32],
    pub streaks: &'a mut [u8],
    pub illegal_runs: &'a mut [u32],
    pub steps_left: &'a mut [u32],
    pub seeds_high: &'a mut [u32],
    pub seeds_low: &'a mut [u32],
    pub episodes: &'a mut [u32],
    pub stream_keys: &'a mut [u32],
    pub stream_counters: &'a mut [u32],
    /// Each game's [`Chance`](crate::rng::Chance) of a 4, and its target's exponent. An engine
    /// must be given them in every step or in none.
    pub tasks: Option<(&'a mut [u32], &'a mut [u8])>,
    /// One that is not on an empty cell leaves the choice to the stream.
    pub outcomes: Option<&'a mut [u32]>,
}

/// Steps [`StateArrays`]. It keeps nothing of the games from one step to the next.
pub struct StateEngine {
    settings: Settings,
    autoreset: Autoreset,
    /// For the whole parts, and for the last one. Each is made when it is first needed.
    steppers: [Option<Stepper>; 2],
}

/// Steps one part of the games.
struct Stepper {
    envs: VecGame2048,
    /// For the outputs that the arrays lack or hold in 32 bits: after the step, and the final ones.
    spare: [Buffers; 2],
}

impl StateEngine {
    /// Only [`Autoreset::SameStep`] restarts games. Under the others, all count as running.
    pub fn new(settings: Settings, autoreset: Autoreset) -> Result<Self> {
        Dynamics::referee(settings.clone())?;
        Ok(Self {
            settings,
            autoreset,
            steppers: [None, None],
        })
    }

    /// The cells of one board.
    pub fn cells(&self) -> usize {
        self.settings.size.cells()
    }

    /// Steps a game for each action. One above 3 is an illegal move.
    ///
    /// # Panics
    /// If an array is too short for so many games.
    pub fn step(&mut self, mut state: StateArrays<'_>, actions: &[u8]) -> Result<()> {
        for exponent in state.exponents.iter_mut() {
            *exponent = MAX_INPUT_EXPONENT.min(*exponent);
        }
        for first in (0..actions.len()).step_by(PART) {
            let games = first..actions.len().min(first + PART);
            self.stepper_of(games.len())?
                .step(&mut state, games, actions)?;
        }
        Ok(())
    }

    fn stepper_of(&mut self, games: usize) -> Result<&mut Stepper> {
        let kept = &mut self.steppers[usize::from(games < PART)];
        kept.take_if(|stepper| stepper.envs.num_envs() != games);
        if let Some(stepper) = kept {
            return Ok(stepper);
        }
        let vec_settings = VecSettings {
            autoreset: self.autoreset,
            threads: Some(1),
            backend: None,
        };
        let envs = VecGame2048::new(games, self.settings.clone(), vec_settings)?;
        let spare = [Buffers::new(&envs), Buffers::new(&envs)];
        Ok(kept.insert(Stepper { envs, spare }))
    }
}

impl Stepper {
    fn step(&mut self, state: &mut StateArrays, games: Range<usize>, numbers: &[u8]) -> Result<()> {
        let Self { envs, spare } = self;
        let cells = envs.settings().size.cells();
        dispatch!(envs.backend, simd => {
            let blocks = &mut envs.blocks.on_mut(simd).games;
            for (block, games) in blocks.iter_mut().zip(split(&games, envs.backend.lanes())) {
                state.load(simd, &envs.referee.game, games, numbers, block);
            }
        });

        let mut actions = [Action::Up; PART];
        for (action, &number) in actions.iter_mut().zip(&numbers[games.clone()]) {
            *action = Action::wrapping(number);
        }
        let [after, last] = spare.each_mut().map(|buffers| buffers.outputs().view);
        let boards = games.start * cells..games.end * cells;
        let outputs = Outputs {
            rewards: &mut state.rewards[games.clone()],
            terminated: &mut state.terminated[games.clone()],
            truncated: &mut state.truncated[games.clone()],
            view: View {
                observations: Observations::Cells(&mut state.exponents[boards.clone()]),
                action_masks: &mut state.action_masks[games.start * 4..games.end * 4],
                ..after
            },
            final_view: Some(View {
                observations: Observations::Cells(&mut state.final_exponents[boards]),
                illegal: &mut state.illegal[games.clone()],
                ..last
            }),
        };
        envs.step(&actions[..games.len()], outputs)?;

        dispatch!(envs.backend, simd => {
            convert(&spare[1].scores, &mut state.final_scores[games.clone()], |score| score as i32);
            let blocks = &mut envs.blocks.on_mut(simd).games;
            for (block, games) in blocks.iter_mut().zip(split(&games, envs.backend.lanes())) {
                state.store(envs.referee.game.settings(), games, block);
            }
        });
        Ok(())
    }
}

impl StateArrays<'_> {
    #[inline(always)]
    fn load<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        game: &Dynamics,
        games: Range<usize>,
        actions: &[u8],
        block: &mut Block<Dynamics, L>,
    ) {
        let (of, settings) = (|| games.clone(), game.settings());
        let boards = &self.exponents[games.start * settings.size.cells()..];
        (block.boards).load(simd, settings.size, boards, &self.streaks[of()]);
        block.boards.forbid_unknown(&actions[of()]);
        if let Some((fours, targets)) = &self.tasks {
            let tasks =
                (block.boards.tasks).get_or_insert_with(|| Tasks::all(Task::default()).into());
            convert(&fours[of()], &mut tasks.fours, |four| four.min(1 << 31));
            convert(&targets[of()], &mut tasks.targets, |target| {
                target.min(i8::MAX as u8)
            });
        }
        if let Some(outcomes) = &self.outcomes {
            for (lane, &outcome) in outcomes[of()].iter().enumerate() {
                if (outcome as usize) < 2 * settings.size.cells() {
                    game.choose(&mut block.boards, lane, outcome as Outcome);
                }
            }
        }
        block.done = !first_lanes(games.len());
        convert(&self.scores[of()], &mut block.scores, i64::from);
        convert(&self.episodes[of()], &mut block.episodes, u64::from);
        let words = self.seeds_high[of()].iter().zip(&self.seeds_low[of()]);
        for (seed, (&high, &low)) in block.seeds.iter_mut().zip(words) {
            *seed = u64::from(high) << 32 | u64::from(low);
        }
        let [keys, counters] = block.streams.words_mut();
        convert(&self.stream_keys[of()], keys, |key| key);
        convert(&self.stream_counters[of()], counters, |counter| counter);
        if settings.max_illegal.is_some() {
            for (lane, &run) in self.illegal_runs[of()].iter().enumerate() {
                block.illegal_runs.set(lane, run.into());
            }
        }
        if settings.max_episode_steps.is_some() {
            for (lane, &left) in self.steps_left[of()].iter().enumerate() {
                block.steps.set(lane, u64::from(left).wrapping_neg());
            }
        }
    }

    #[inline(always)]
    fn store<const L: usize>(
        &mut self,
        settings: &Settings,
        games: Range<usize>,
        block: &mut Block<Dynamics, L>,
    ) {
        let of = || games.clone();
        convert(block.boards.streaks(), &mut self.streaks[of()], |n| n);
        convert(&block.scores, &mut self.scores[of()], |n| n as i32);
        convert(&block.episodes, &mut self.episodes[of()], |n| n as u32);
        let [keys, counters] = block.streams.words_mut();
        convert(keys, &mut self.stream_keys[of()], |key| key);
        convert(counters, &mut self.stream_counters[of()], |counter| counter);
        if settings.max_illegal.is_some() {
            for (lane, run) in (0..L).zip(&mut self.illegal_runs[of()]) {
                *run = block.illegal_runs.get(lane) as u32;
            }
        }
        if settings.max_episode_steps.is_some() {
            for (lane, left) in (0..L).zip(&mut self.steps_left[of()]) {
                *left = block.steps.get(lane).wrapping_neg() as u32;
            }
        }
    }
}

/// The games of each block.
#[inline(always)]
fn split(games: &Range<usize>, lanes: usize) -> impl Iterator<Item = Range<usize>> {
    let end = games.end;
    (games.clone().step_by(lanes)).map(move |first| first..end.min(first + lanes))
}

/// Converts as many items as both have.
#[inline(always)]
fn convert<A: Copy, B>(from: &[A], to: &mut [B], conversion: impl Fn(A) -> B) {
    for (to, &from) in to.iter_mut().zip(from) {
        *to = conversion(from);
    }
}
