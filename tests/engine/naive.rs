//! 2048 as one would first write it, with the random stream as docs/random-stream.md gives it.

use game2048::{Action, IllegalMove, Reward, Rules, Settings, Size, Step};

/// The board after a move, and the exponents of the tiles that it made.
pub fn slide(size: Size, rules: Rules, board: &[u8], action: Action) -> (Vec<u8>, Vec<u8>) {
    let (rows, columns) = (size.rows(), size.columns());
    let mut lines: Vec<Vec<usize>> = match action {
        Action::Left | Action::Right => (0..rows)
            .map(|r| (0..columns).map(|c| r * columns + c).collect())
            .collect(),
        Action::Up | Action::Down => (0..columns)
            .map(|c| (0..rows).map(|r| r * columns + c).collect())
            .collect(),
    };
    let (mut after, mut made) = (vec![0; board.len()], Vec::new());
    for line in &mut lines {
        if matches!(action, Action::Right | Action::Down) {
            line.reverse();
        }
        let mut tiles = line
            .iter()
            .map(|&cell| board[cell])
            .filter(|&tile| tile != 0)
            .peekable();
        for &cell in line.iter() {
            let Some(tile) = tiles.next() else { break };
            after[cell] = tile;
            while tiles.next_if_eq(&after[cell]).is_some() {
                after[cell] += 1;
                made.push(after[cell]);
                if !rules.chain_merges {
                    break;
                }
            }
        }
    }
    (after, made)
}

pub fn points(rules: Rules, made: &[u8]) -> i64 {
    made.iter()
        .map(|&exponent| (1 << exponent) / if rules.half_points { 2 } else { 1 })
        .sum()
}

pub fn mask(size: Size, board: &[u8]) -> [u8; 4] {
    Action::ALL.map(|action| (slide(size, Rules::CLASSIC, board, action).0 != board).into())
}

pub struct Stream(u32, u32);

impl Stream {
    pub fn new(seed: u64, purpose: u64, index: u64) -> Self {
        let mix = |x: u64| {
            let x = (x ^ (x >> 30)).wrapping_mul(0xBF58476D1CE4E5B9);
            let x = (x ^ (x >> 27)).wrapping_mul(0x94D049BB133111EB);
            x ^ (x >> 31)
        };
        let step = ((purpose << 56) + index + 1).wrapping_mul(0x9E3779B97F4A7C15);
        let bits = mix(mix(seed).wrapping_add(step));
        Self(bits as u32, (bits >> 32) as u32)
    }

    fn draw(&mut self) -> u64 {
        let x = (self.0 ^ (self.0 >> 17)).wrapping_mul(0xED5AD4BB) ^ self.1;
        let x = (x ^ (x >> 11)).wrapping_mul(0xAC4C1B51);
        let x = (x ^ (x >> 15)).wrapping_mul(0x31848BAB);
        self.0 = self.0.wrapping_add(0x9E3779B9);
        (x ^ (x >> 14)).into()
    }

    pub fn choose(&mut self, among: &[u8]) -> u8 {
        among[((self.draw() * among.len() as u64) >> 32) as usize]
    }

    pub fn spawn(&mut self, board: &mut [u8], four_probability: f64) {
        let empty: Vec<usize> = (0..board.len()).filter(|&cell| board[cell] == 0).collect();
        let product = self.draw() * empty.len() as u64;
        let is_four = f64::from(product as u32 / 2) < (four_probability * 2f64.powi(31)).round();
        if let Some(&cell) = empty.get((product >> 32) as usize) {
            board[cell] = if is_four { 2 } else { 1 };
        }
    }
}

pub struct Game {
    pub board: Vec<u8>,
    pub score: i64,
    pub done: bool,
    pub streak: u8,
    settings: Settings,
    seed: u64,
    episode: u64,
    stream: Stream,
    steps: u64,
    illegal_run: u32,
}

impl Game {
    pub fn new(settings: &Settings, seed: u64, episode: u64, start: Option<&[u8]>) -> Self {
        let mut stream = Stream::new(seed, 0, episode);
        let board = start.map(Vec::from).unwrap_or_else(|| {
            let mut board = vec![0; settings.size.cells()];
            for _ in 0..settings.rules.start_tiles {
                stream.spawn(&mut board, settings.rules.four_probability);
            }
            board
        });
        let settings = settings.clone();
        Self {
            board,
            score: 0,
            done: false,
            streak: 0,
            settings,
            seed,
            episode,
            stream,
            steps: 0,
            illegal_run: 0,
        }
    }

    pub fn next_episode(&mut self) {
        *self = Self::new(&self.settings, self.seed, self.episode + 1, None);
    }

    pub fn max_tile(&self) -> i64 {
        1 << self.board.iter().max().unwrap()
    }

    pub fn step(&mut self, action: Action) -> Step {
        let settings = &self.settings;
        let (after, made) = slide(settings.size, settings.rules, &self.board, action);
        let illegal = after == self.board;
        let reward = match &settings.reward {
            _ if illegal => settings.illegal_reward,
            Reward::Score => points(settings.rules, &made) as f64,
            Reward::Log2 => made.iter().map(|&exponent| f64::from(exponent)).sum(),
            Reward::Survival => 1.0,
            Reward::Table(table) => made
                .iter()
                .map(|&e| table[usize::from(e).min(table.len() - 1)])
                .sum(),
        };
        if !illegal {
            self.board = after;
            self.score += points(settings.rules, &made);
            let four_probability = match settings.rules.combo {
                Some(length) if !made.is_empty() => (self.streak + 1 == length).then_some(1.0),
                _ => Some(settings.rules.four_probability),
            };
            self.streak += 1;
            if let Some(probability) = four_probability {
                self.stream.spawn(&mut self.board, probability);
                self.streak = 0;
            }
        }
        self.steps += 1;
        self.illegal_run = if illegal { self.illegal_run + 1 } else { 0 };
        let terminated = mask(settings.size, &self.board) == [0; 4]
            || (illegal && settings.illegal == IllegalMove::Terminate)
            || (settings.stop_at_target && self.max_tile() >= settings.target);
        let truncated = Some(self.steps) == settings.max_episode_steps
            || Some(self.illegal_run) == settings.max_illegal;
        self.done = terminated || truncated;
        Step {
            reward,
            terminated,
            truncated,
            illegal,
        }
    }
}
