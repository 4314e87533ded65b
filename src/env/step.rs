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
    /// Steps as many games as there are `actions`, which is at least one.
    #[inline(always)]
    pub fn run<S: Simd<L>, const L: usize>(
        mut self,
        simd: S,
        blocks: &mut [Aligned<Block<G, L>>],
        actions: &[G::Action],
        mut outputs: Outputs,
    ) {
        let referee = self.referee;
        let present = |index: usize| first_lanes((actions.len() - index * L).min(L));
        let mut playing_next = restart_finished(referee, &mut blocks[0], present(0));
        for index in 0..blocks.len() {
            if let Some(later) = blocks.get(index + 2) {
                later.prefetch();
            }
            let playing = playing_next;
            // A block ahead: loading a plane waits for the bytes that were just stored into it.
            if let Some(next) = blocks.get_mut(index + 1) {
                playing_next = restart_finished(referee, next, present(index + 1));
            }
            let (block, first) = (&mut *blocks[index], index * L);
            prefetch(actions, first + 2 * L);
            let actions = padded(&actions[first..]);

            let verdict = referee.step::<f32, _, _>(simd, block, &actions, playing);
            write_front(&mut outputs.rewards[first..], &verdict.rewards);
            write_front(
                &mut outputs.terminated[first..],
                &verdict.terminated.flags(),
            );
            write_front(&mut outputs.truncated[first..], &verdict.truncated.flags());

            if let Some(view) = &mut outputs.final_view {
                self.writer.write_out_of_line(simd, block, view, first);
            }
            if self.autoreset == Autoreset::SameStep && block.done & present(index) != 0 {
                restart_finished(referee, block, present(index));
                referee.game.update_legal_moves(simd, &mut block.boards);
            }
            self.writer.write(simd, block, &mut outputs.view, first);
        }
    }
}

/// Restarts the finished games among those `present`, and gives the lanes that were still playing.
#[inline(always)]
fn restart_finished<G: Game, const L: usize>(
    referee: &Referee<G>,
    block: &mut Block<G, L>,
    present: u64,
) -> u64 {
    let done = block.done;
    for lane in lanes_of(done & present) {
        restart(referee, block, lane);
    }
    !done
}

/// Starts the next episode of a finished game. They are few, so they go one by one.
#[inline(never)]
fn restart<G: Game, const L: usize>(referee: &Referee<G>, block: &mut Block<G, L>, lane: usize) {
    referee.reset(block, lane % L, &Reset::default());
}
