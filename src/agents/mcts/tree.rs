//! The search from one position. A position that is reached in two ways is one node.

use std::array::from_fn;

use super::chance::{Edge, Visit};
use super::decision::{DecisionNode, Prediction, softmax};
use super::{Found, Problem};
use crate::agents::best;
use crate::rng::{Purpose, Stream, mix};
use crate::simd::{prefetch, prefetch_whole};

const NONE: u32 = u32::MAX;

struct Node<const N: usize> {
    board: [u8; N],
    /// The network's logits, and the search's value, which begins as the network's.
    estimate: Prediction,
    /// Its index in `decisions`. Most nodes stay leaves, and have none.
    decision: u32,
    next_move: u8,
}

/// One move and tile of a simulation.
struct Turn {
    node: u32,
    decision: u32,
    action: u8,
    tile: u8,
    /// [`NONE`] after a move that loses.
    edge: u32,
}

/// Where a simulation stands.
#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Idle,
    Edge(u32),
    Node(u32),
    /// At a node that has been expanded.
    Decision(u32),
    /// At the last node, with its slot in the table. Another node may hold the same position.
    Unseen(u32),
    /// For the prediction of its new leaf.
    Waiting,
    /// It needs no prediction.
    Ended,
}

#[derive(Default)]
pub struct Tree<const N: usize> {
    /// The root comes first.
    nodes: Vec<Node<N>>,
    decisions: Vec<DecisionNode<N>>,
    edges: Vec<Edge>,
    /// The nodes' indices by their boards' hashes, with linear probing.
    table: Vec<u32>,
    path: Vec<Turn>,
    stage: Stage,
    gumbels: [f64; 4],
    /// It keys the hashes, which are also the positions' random numbers.
    key: u64,
}

impl<const N: usize> Tree<N> {
    /// The most memory that a tree takes, if its vectors have grown to twice their lengths.
    pub fn bytes(simulations: u32) -> u64 {
        let growing = size_of::<DecisionNode<N>>() + size_of::<Turn>();
        let each = size_of::<Node<N>>() + size_of::<Edge>() + 4 * size_of::<u32>() + 2 * growing;
        size_of::<Self>() as u64 + (u64::from(simulations) + 4) * each as u64
    }

    /// Starts again from a position that has a legal move. Its prediction must come next.
    pub fn start(&mut self, board: [u8; N], seed: Option<u64>, simulations: u32) {
        let most_nodes = simulations as usize + 1;
        self.nodes.clear();
        self.nodes.reserve_exact(most_nodes + 1);
        self.edges.clear();
        self.edges.reserve_exact(most_nodes);
        self.decisions.clear();
        self.decisions.reserve(most_nodes / 4);
        self.path.clear();
        self.table.clear();
        self.table
            .resize((2 * most_nodes).next_power_of_two(), NONE);
        self.key = mix(!seed.unwrap_or(0));
        self.gumbels = seed.map_or([0.0; 4], |seed| {
            let mut stream = Stream::new(seed, Purpose::Agent, 0);
            from_fn(|_| -(-((f64::from(stream.draw()) + 0.5) / 2f64.powi(32)).ln()).ln())
        });
        let slot = self.add(board);
        self.keep_if_new(slot);
        self.stage = Stage::Waiting;
    }

    fn hash(&self, board: &[u8; N]) -> u64 {
        let words = board.as_chunks().0.iter();
        words.fold(self.key, |hash, &word| mix(hash ^ u64::from_le_bytes(word)))
    }

    /// Adds a node, and gives the first slot to try for it.
    fn add(&mut self, board: [u8; N]) -> u32 {
        self.nodes.push(Node {
            board,
            estimate: Prediction::default(),
            decision: NONE,
            next_move: 0,
        });
        let slot = self.hash(&board) as usize & (self.table.len() - 1);
        prefetch(&self.table, slot);
        slot as u32
    }

    /// The node of the position that was added last. If it had one already, the new one goes.
    fn keep_if_new(&mut self, mut slot: u32) -> u32 {
        let last = self.nodes.len() - 1;
        loop {
            match self.table[slot as usize] {
                NONE => break,
                node if self.nodes[node as usize].board == self.nodes[last].board => {
                    self.nodes.pop();
                    return node;
                }
                _ => slot = (slot + 1) & (self.table.len() as u32 - 1),
            }
        }
        self.table[slot as usize] = last as u32;
        last as u32
    }

    /// Fetches what [`Self::prefetch`] reads.
    #[inline]
    pub fn prefetch_path(&self) {
        prefetch(&self.path, 0);
    }

    /// Fetches what the next [`Self::predict`] and [`Self::begin`] need.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.nodes, 0);
        for turn in &self.path {
            prefetch(&self.nodes, turn.node as usize);
            prefetch(&self.edges, turn.edge as usize);
            prefetch_whole(&self.decisions[turn.decision as usize]);
        }
        for beyond in 0..3 {
            prefetch(&self.nodes, (self.nodes.len() + beyond).wrapping_sub(1));
        }
        prefetch(&self.edges, self.edges.len());
    }

    /// The position whose prediction it waits for.
    pub fn leaf(&self) -> Option<&[u8; N]> {
        let last = self.nodes.last().map(|node| &node.board);
        last.filter(|_| matches!(self.stage, Stage::Waiting))
    }

    /// Takes in the prediction for [`Self::leaf`], which ends the simulation.
    pub fn predict(&mut self, prediction: Prediction, problem: &Problem<N>) {
        let leaf = self.nodes.len() - 1;
        self.nodes[leaf].estimate = prediction;
        self.back_up(problem);
        self.stage = Stage::Idle;
    }

    fn expand(&mut self, node: u32, problem: &Problem<N>) -> usize {
        let node = &mut self.nodes[node as usize];
        if node.decision == NONE {
            let decision = DecisionNode::new(&node.board, &node.estimate, problem);
            (node.decision, node.next_move) =
                (self.decisions.len() as u32, best(&decision.logits) as u8);
            self.decisions.push(decision);
        }
        node.decision as usize
    }

    /// Of the root's safe moves that have had so many visits, the best by its noise and its improved
    /// logit. A certain loss needs no visit to be known.
    fn best_with(&self, visits: u32, problem: &Problem<N>) -> usize {
        let root = &self.decisions[0];
        let logits = root.improved_logits(problem);
        best(&from_fn(|action| {
            match !root.moves[action].is_lost() && root.visits[action] == visits {
                true => (self.gumbels[action] + logits[action]).max(f64::MIN),
                false => f64::NEG_INFINITY,
            }
        }))
    }

    /// The move for the first of the `schedule`'s simulations. Where all the moves that are due will
    /// have their turn, their order need not be worked out.
    fn next_at_root(&self, schedule: &[u32], problem: &Problem<N>) -> usize {
        let root = &self.decisions[0];
        let is_due: [bool; 4] =
            from_fn(|a| !root.moves[a].is_lost() & (root.visits[a] == schedule[0]));
        let due = is_due.iter().filter(|&&it| it).count();
        match schedule.get(due - 1) == Some(&schedule[0]) {
            true => best(&is_due),
            false => self.best_with(schedule[0], problem),
        }
    }

    /// Begins the simulation with this number, unless every move loses. [`Self::advance`] goes on.
    pub fn begin(&mut self, number: u32, problem: &Problem<N>) {
        self.expand(0, problem);
        let safe_moves = self.decisions[0].moves.iter().filter(|it| !it.is_lost());
        if let Some(schedule) = problem.schedules.get(safe_moves.count().wrapping_sub(1)) {
            self.nodes[0].next_move =
                self.next_at_root(&schedule[number as usize..], problem) as u8;
            self.stage = self.make_move(0);
        }
    }

    /// Takes the simulation one stage down, and fetches what the next stage reads. The caller turns
    /// to other trees meanwhile. It gives whether there is more to do before the network is asked.
    #[inline]
    pub fn advance(&mut self, problem: &Problem<N>) -> bool {
        self.stage = match self.stage {
            Stage::Idle | Stage::Waiting => return false,
            Stage::Edge(edge) => {
                let child = self.edges[edge as usize].child;
                prefetch_whole(&self.nodes[child as usize]);
                Stage::Node(child)
            }
            Stage::Node(node) => {
                let decision = self.expand(node, problem);
                prefetch_whole(&self.decisions[decision]);
                Stage::Decision(node)
            }
            Stage::Decision(node) => self.make_move(node),
            Stage::Unseen(slot) => {
                let (count, child) = (self.nodes.len(), self.keep_if_new(slot));
                let turn = self.path.last_mut().expect("a move led here");
                let chance =
                    &mut self.decisions[turn.decision as usize].moves[turn.action as usize];
                turn.edge = chance.add_edge(turn.tile.into(), child, &mut self.edges);
                if self.nodes.len() == count {
                    Stage::Waiting
                } else {
                    Stage::Ended
                }
            }
            Stage::Ended => {
                self.back_up(problem);
                Stage::Idle
            }
        };
        !matches!(self.stage, Stage::Idle | Stage::Waiting)
    }

    /// Plays a node's next move, and chooses its tile.
    fn make_move(&mut self, node: u32) -> Stage {
        let Node {
            board,
            decision,
            next_move: action,
            ..
        } = self.nodes[node as usize];
        let luck = self.hash(&board);
        let chance = &mut self.decisions[decision as usize].moves[usize::from(action)];
        let (tile, edge, stage) = match (!chance.is_lost()).then(|| chance.visit(luck)) {
            None => (0, NONE, Stage::Ended),
            Some((tile, Visit::Again(edge))) => {
                prefetch(&self.edges, edge as usize);
                (tile, edge, Stage::Edge(edge))
            }
            Some((tile, Visit::New(board))) => (tile, NONE, Stage::Unseen(self.add(board))),
        };
        self.path.push(Turn {
            node,
            decision,
            action,
            tile: tile as u8,
            edge,
        });
        stage
    }

    fn back_up(&mut self, problem: &Problem<N>) {
        while let Some(turn) = self.path.pop() {
            let (node, action) = (turn.node as usize, usize::from(turn.action));
            let decision = &mut self.decisions[turn.decision as usize];
            if let Some(edge) = self.edges.get_mut(turn.edge as usize) {
                let value = self.nodes[edge.child as usize].estimate.value;
                decision.moves[action].set_value(turn.tile.into(), edge, value);
            }
            decision.count_visit(action, problem.objective.discount);
            if node != 0 {
                let logits = decision.improved_logits(problem);
                self.nodes[node].estimate.value = decision.value(logits);
                self.nodes[node].next_move = decision.next_move(logits) as u8;
            }
        }
    }

    /// The result, after at least one simulation.
    pub fn found(&self, problem: &Problem<N>) -> Found {
        let root = &self.decisions[0];
        let (logits, values) = (root.improved_logits(problem), root.completed_values());
        let is_lost = root.moves.each_ref().map(|it| it.is_lost());
        let winner = self.best_with(root.visits[best(&root.visits)], problem);
        // A certain loss is played only if it is not barred, and is worth more than the winner.
        let contenders = from_fn(|action| {
            let is_loss = is_lost[action] && root.logits[action] > f64::NEG_INFINITY;
            match is_loss || action == winner && !is_lost[action] {
                true => (values[action], !is_loss),
                false => (f64::NEG_INFINITY, false),
            }
        });
        Found {
            action: best(&contenders),
            policy: softmax(logits),
            value: root.value(logits),
            action_values: values,
            visits: root.visits,
        }
    }
}
