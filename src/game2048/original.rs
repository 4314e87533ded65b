//! The `gameState` that the original web game keeps in the browser.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Board, Game2048, Settings, Size};
use crate::env::Progress;
use crate::error::{Error, Result};
use crate::json::parse;
use crate::rows::Side;

/// The game in `text`, if that is such a save.
pub fn import(text: &str) -> Option<Result<Game2048>> {
    #[derive(Deserialize)]
    struct Mark {
        grid: Option<IgnoredAny>,
    }
    parse::<Mark>(text).ok()?.grid?;
    Some(parse(text).and_then(Save::into_game))
}

/// Its flags `over`, `won` and `keepPlaying` are not read: the board says as much.
#[derive(Deserialize)]
struct Save {
    grid: Grid,
    score: i64,
}

#[derive(Deserialize)]
struct Grid {
    size: usize,
    /// By column, then by row.
    cells: Side<Side<Option<Tile>>>,
}

#[derive(Deserialize)]
struct Tile {
    value: i64,
}

impl Save {
    /// A classic game with a new, unseeded stream.
    fn into_game(self) -> Result<Game2048> {
        let side = self.grid.size;
        let cells: Vec<_> = self
            .grid
            .cells
            .0
            .into_iter()
            .map(|column| column.0)
            .collect();
        let size = Size::new(side, side)?;
        if cells.len() != side || cells.iter().any(|column| column.len() != side) {
            let allowed = format!("{side} columns of {side} cells");
            let lengths: Vec<_> = cells.iter().map(Vec::len).collect();
            return Err(Error::must_be(
                "grid.cells",
                allowed,
                format!("columns of {lengths:?}"),
            ));
        }
        let value = |cell: usize| {
            cells[cell % side][cell / side]
                .as_ref()
                .map_or(0, |tile| tile.value)
        };
        let board = Board::from_values(size, &(0..size.cells()).map(value).collect::<Vec<_>>())?;
        if board.max_tile() == 0 {
            return Err(Error::Invalid("the board has no tile".into()));
        }

        let new = Game2048::new(Settings {
            size,
            ..Settings::default()
        })?;
        let progress = Progress {
            score: self.score,
            done: !board.has_legal_move(),
            ..new.block.progress(0)
        };
        Game2048::restored(new.referee, &board, progress)
    }
}
