//! Turns a board to suit the expert, and asks the tables or else the search about its moves.

use super::board::{Cells, classic_mover, safest};
use super::cache::Cache;
use super::endgames::Endgames;
use super::level::hopeless_risk;
use super::risk::{RiskSearch, disorder, risk};
use crate::agents::certainties::equalise_mirrors;
use crate::agents::{Player, best, position};
use crate::control::Control;
use crate::error::Result;
use crate::game2048::{Action, Mover, Size, Symmetry};

/// Among moves that a table rates nearly alike, the network decides.
const NETWORK_SHARE: f32 = 0.003;

/// A [`Symmetry`], worked out.
#[derive(Clone, Copy)]
struct Turn {
    sources: [usize; 16],
    actions: [usize; 4],
}

pub struct ExpertPlayer<'a> {
    endgames: &'a Endgames,
    cache: &'a Cache,
    search: RiskSearch<'a>,
    mover: Mover<16>,
    turns: Vec<Turn>,
    control: &'a Control,
}

impl Player for ExpertPlayer<'_> {
    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        self.values(exponents, RiskSearch::outsider_risk)
    }

    /// An outsider is never the best move, so its risk need not be worked out.
    fn act(&mut self, exponents: &[u8]) -> Result<Action> {
        Ok(Action::ALL[best(&self.values(exponents, |_, _, _| 1.0)?)])
    }
}

/// A turned board, and the move on it that stands for each move on the original.
type Image = (Cells, [usize; 4]);

/// What a table or the search says of the moves on one image.
struct Verdict {
    image: Image,
    /// A legal move that has none is an *outsider*: it is not in the running for the best.
    risks: [Option<f32>; 4],
    /// The risk that an outsider runs besides its own.
    ahead: f32,
}

impl<'a> ExpertPlayer<'a> {
    pub fn new(
        endgames: &'a Endgames,
        cache: &'a Cache,
        search: RiskSearch<'a>,
        control: &'a Control,
    ) -> Result<Self> {
        let size = Size::default();
        let turn = |symmetry: Symmetry| {
            let mut sources = [0; 16];
            (sources.iter_mut().zip(symmetry.sources(size))).for_each(|(it, cell)| *it = cell);
            Turn {
                sources,
                actions: Action::ALL.map(|action| symmetry.action(action) as usize),
            }
        };
        Ok(Self {
            endgames,
            cache,
            search,
            mover: classic_mover()?,
            turns: Symmetry::all(size).map(turn).collect(),
            control,
        })
    }

    fn values(
        &mut self,
        exponents: &[u8],
        outsider_risk: impl Fn(&mut RiskSearch<'a>, &Cells, usize) -> f32,
    ) -> Result<[f64; 4]> {
        let images = self.images(&position(Size::default(), exponents));
        let verdict = match self.look_up(&images)? {
            Some(verdict) => verdict,
            None => self.searched(&images),
        };
        let (board, actions) = verdict.image;
        let moves = self.mover.moves(&board);
        let safety = |risk: f32| 1.0 - f64::from(risk);
        let mut values = std::array::from_fn(|action| match verdict.risks[action] {
            _ if !moves.legal[action] => f64::NEG_INFINITY,
            Some(risk) => safety(risk),
            None => safety(verdict.ahead) * safety(outsider_risk(&mut self.search, &board, action)),
        });
        // The next position is turned anew, so a result is as good as its best image.
        equalise_mirrors(Size::default(), &moves, &mut values, f64::max);
        Ok(actions.map(|action| 100.0 * values[action]))
    }

    /// Those with a largest tile at the top left, if any has. Their order does not depend on how
    /// `board` is turned, so neither do its values.
    fn images(&self, board: &Cells) -> Vec<Image> {
        let image = |turn: &Turn| (turn.sources.map(|cell| board[cell]), turn.actions);
        let mut images: Vec<Image> = self.turns.iter().map(image).collect();
        let largest = board.iter().max();
        if images.iter().any(|(image, _)| image.first() == largest) {
            images.retain(|(image, _)| image.first() == largest);
        }
        images.sort_unstable();
        images
    }

    /// The verdict of the first table that covers the board and sees a fair chance.
    ///
    /// A move that gives up the table's small game, as by shifting the wall, need not lose the real
    /// one. It is an outsider, and still has the table's tile to build.
    fn look_up(&self, images: &[Image]) -> Result<Option<Verdict>> {
        let (endgames, files) = (self.endgames, (self.cache, self.control));
        for endgame in endgames.playing() {
            for &image in images {
                if let Some(exact) = endgames.move_risks(endgame, &image.0, files)?
                    && exact[safest(&exact)] < hopeless_risk(&endgame.formation)
                {
                    let log_odds = self.search.glance(&image.0);
                    let risks = std::array::from_fn(|action| {
                        let (exact, share) =
                            (exact[action], NETWORK_SHARE * risk(log_odds[action]));
                        (exact < 1.0).then_some(exact + (1.0 - exact) * share)
                    });
                    let ahead = risks.into_iter().flatten().fold(1.0, f32::min);
                    return Ok(Some(Verdict {
                        image,
                        risks,
                        ahead,
                    }));
                }
            }
        }
        Ok(None)
    }

    /// The verdict of a search of the most orderly image. The network breaks a tie.
    fn searched(&mut self, images: &[Image]) -> Verdict {
        let least = images.iter().map(|it| disorder(&it.0)).fold(1.0, f32::min);
        let orderly = images.iter().filter(|it| disorder(&it.0) == least);
        let rated = orderly.map(|image| {
            let log_odds = self.search.glance(&image.0);
            (log_odds[safest(&log_odds)], image)
        });
        let chosen = rated.min_by(|a, b| a.0.total_cmp(&b.0));
        let image = *chosen.map_or(&images[0], |it| it.1);
        Verdict {
            image,
            risks: self.search.contenders(&image.0),
            ahead: 0.0,
        }
    }
}
