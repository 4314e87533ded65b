//! A batch's step: one pass over its blocks, which restarts, plays and shows each in turn.
//!
//! A pass for each of those is slower: here one block's stores drain while the next is computed.

use super::view::ViewWriter;
use super::{Autoreset, Block, Game, Outputs, Referee, Reset};
use crate::simd::{Lanes, Simd, WIDTH, lanes_of, padded, write_front};

/// The bits of a block's first `games` lanes.
#[inline(always)]
pub fn first_lanes(games: usize) -> u32 {
    u32::MAX >> (WIDTH - games)
}

pub struct BatchStep<'a, G: Game> {
    pub referee: &'a Referee<G>,
    pub autoreset: Autoreset,
    pub writer: ViewWriter<'a, G>,
}

impl<G: Game> BatchStep<'_, G> {
    #[inline(always)]
    pub fn run<S: Simd<WIDTH>>(
        mut self,
        simd: S,
        mut blocks: &mut [Block<G, WIDTH>],
        mut actions: &[G::Action],
        mut outputs: Outputs,
    ) {
        // The usual loop is compiled on its own, for whole blocks and no final view.
        if outputs.final_view.is_none() {
            let (whole_blocks, whole_actions);
            (whole_actions, actions) = actions.as_chunks::<WIDTH>();
            (whole_blocks, blocks) = blocks.split_at_mut(whole_actions.len());
            let out = self
                .writer
                .take_outputs(&mut outputs, whole_actions.len() * WIDTH);
            simd.out_of_line(
                #[inline(always)]
                || {
                    let mut out = Outputs {
                        final_view: None,
                        ..out
                    };
                    for (block, actions) in whole_blocks.iter_mut().zip(whole_actions) {
                        self.step(simd, block, actions, &mut out);
                    }
                },
            );
        }
        for (block, actions) in blocks.iter_mut().zip(actions.chunks(WIDTH)) {
            self.step(simd, block, actions, &mut outputs);
        }
    }

    /// Steps as many of the block's games as there are `actions`, into the front of `outputs`.
    #[inline(always)]
    fn step<S: Simd<WIDTH>>(
        &mut self,
        simd: S,
        block: &mut Block<G, WIDTH>,
        actions: &[G::Action],
        outputs: &mut Outputs,
    ) {
        let (referee, out) = (
            self.referee,
            self.writer.take_outputs(outputs, actions.len()),
        );
        let (present, playing) = (first_lanes(actions.len()), !block.done);
        if block.done & present != 0 {
            restart(referee, block, present);
        }

        let outcome = referee.step::<f32, _, _>(simd, block, &padded(actions), playing);
        write_front(out.rewards, &outcome.rewards);
        write_front(out.terminated, &outcome.terminated.flags());
        write_front(out.truncated, &outcome.truncated.flags());

        if let Some(view) = out.final_view {
            self.writer.write(simd, block, view);
        }
        if self.autoreset == Autoreset::SameStep && block.done & present != 0 {
            restart(referee, block, present);
            referee.game.update_legal_moves(simd, &mut block.boards);
        }
        self.writer.write(simd, block, out.view);
    }
}

/// Starts the next episode of each finished game. They are few, so this goes lane by lane.
#[inline(never)]
fn restart<G: Game>(referee: &Referee<G>, block: &mut Block<G, WIDTH>, present: u32) {
    for lane in lanes_of(block.done & present) {
        referee.reset(block, lane, &Reset::default());
    }
}
