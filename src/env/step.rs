//! A batch's step: one pass over its blocks, which restarts, plays and shows each in turn.
//!
//! A pass for each of those is slower: here one block's stores drain while the next is computed.

use super::block::Aligned;
use super::view::ViewWriter;
use super::{Autoreset, Block, Game, Outputs, Referee, Reset};
use crate::simd::{Mask, Simd, first_lanes, lanes_of, padded, prefetch, write_front};

pub struct BatchStep<'a, G: Game> {
    pub referee: &'a Referee<G>,
    pub autoreset: Autoreset,
    pub writer: ViewWriter<'a, G>,
}

impl<G: Game> BatchStep<'_, G> {
    /// Steps as many games as there are `actions`.
    #[inline(always)]
    pub fn run<S: Simd<L>, const L: usize>(
        mut self,
        simd: S,
        blocks: &mut [Aligned<Block<G, L>>],
        actions: &[G::Action],
        mut outputs: Outputs,
    ) {
        let referee = self.referee;
        for index in 0..blocks.len() {
            if let Some(next) = blocks.get(index + 1) {
                next.prefetch();
            }
            let (block, first) = (&mut *blocks[index], index * L);
            prefetch(actions, first + 2 * L);
            let actions = &actions[first..];
            let (present, playing) = (first_lanes(actions.len().min(L)), !block.done);
            for lane in lanes_of(block.done & present) {
                restart(referee, block, lane);
            }

            let verdict = referee.step::<f32, _, _>(simd, block, &padded(actions), playing);
            write_front(&mut outputs.rewards[first..], &verdict.rewards);
            write_front(
                &mut outputs.terminated[first..],
                &verdict.terminated.flags(),
            );
            write_front(&mut outputs.truncated[first..], &verdict.truncated.flags());

            if let Some(view) = &mut outputs.final_view {
                self.writer.write_out_of_line(simd, block, view, first);
            }
            if self.autoreset == Autoreset::SameStep && block.done & present != 0 {
                for lane in lanes_of(block.done & present) {
                    restart(referee, block, lane);
                }
                referee.game.update_legal_moves(simd, &mut block.boards);
            }
            self.writer.write(simd, block, &mut outputs.view, first);
        }
    }
}

/// Starts the next episode of a finished game. They are few, so they go one by one.
#[inline(never)]
fn restart<G: Game, const L: usize>(referee: &Referee<G>, block: &mut Block<G, L>, lane: usize) {
    referee.reset(block, lane % L, &Reset::default());
}
