// Match-3 in the browser: its board, a player's hands, and a replay's moments. It knows no rules.

const TITLE = "Match-3";
const MOVES_A_SECOND = { choices: [0.5, 1, 2, 5, 30, 1000], usual: 1 };
// Each part's time, in slides.
const [SWAP, CLEAR, FALL] = [1.6, 1.8, 2.6];

class Board extends BoardView {
  constructor(label) {
    super(label);
    this.element.dataset.game = "match3";
  }

  draw(cells, move, budget) {
    // An animation stops as soon as it sees that a later one has begun.
    this.turn = Symbol();
    this.rest = cells;
    if (move) this.animate(move, budget, this.turn);
    else this.put(cells);
  }

  settle() {
    if (this.element.hasAttribute("data-moving")) this.draw(this.rest, null);
  }

  put(cells, moving = false) {
    this.tiles.replaceChildren();
    this.element.toggleAttribute("data-moving", moving);
    return Array.from(cells, (kind, cell) => {
      const { colour, outline } = LOOKS[kind];
      const face = element("div", "gem", { "data-kind": kind });
      const corners = outline.map(([x, y]) => `${100 * x}% ${100 * y}%`);
      face.style.cssText = `background: ${colour}; clip-path: polygon(${corners})`;
      return this.addTile(face, cell);
    });
  }

  // A move has the cells `before` it, those that it `touched`, and `rounds`, if it was legal.
  async animate({ before, touched, rounds }, budget, turn) {
    const slides = 2 * SWAP + rounds.length * (CLEAR + FALL);
    const slide = Math.min(SLIDE_MILLISECONDS, budget / slides);
    const run = async (length, parts, easing = "ease-in-out") => {
      const timing = { duration: length * slide, easing, fill: "forwards" };
      await Promise.allSettled(parts.map(([part, frames]) => part.animate(frames, timing).finished));
      return turn === this.turn;
    };
    const grow = (tile) => [tile.firstChild, { scale: [0, 1] }];

    let tiles = this.put(before, true);
    if (touched.length === 2) {
      const [one, other] = touched;
      const go = (from, to) => {
        const stops = rounds.length ? [from, to] : [from, to, from];
        return [tiles[from], { transform: stops.map((cell) => this.place(cell)) }];
      };
      if (!(await run(rounds.length ? SWAP : 2 * SWAP, [go(one, other), go(other, one)]))) return;
      [tiles[one], tiles[other]] = [tiles[other], tiles[one]];
    }
    for (const { cleared, after, falls } of rounds) {
      const vanish = (cell) => [tiles[cell].firstChild, { scale: [1, 1.25, 0] }];
      if (!(await run(CLEAR, cleared.map(vanish)))) return;
      tiles = this.put(after, true);
      const drop = (rows, cell) => (rows ? [[tiles[cell], { transform: this.fall(cell, rows) }]] : []);
      const parts = falls ? falls.flatMap(drop) : cleared.map((cell) => grow(tiles[cell]));
      if (!(await run(FALL, parts, falls ? "ease-in" : "ease-out"))) return;
    }
    // A board with no move left was dealt afresh, or a long cascade was cut short.
    const isNew = (rounds.at(-1)?.after ?? before).some((kind, cell) => kind !== this.rest[cell]);
    if (isNew && !(await run(FALL, this.put(this.rest, true).map(grow)))) return;
    this.put(this.rest);
  }

  fall(cell, rows) {
    return [`${this.place(cell)} translateY(${-100 * rows}%)`, `${this.place(cell)} translateY(0%)`];
  }

  mark(attribute, cells) {
    this.cells.forEach((each, cell) => each.setAttribute(attribute, cells.includes(cell)));
  }
}

class Hands {
  static instructions = "Go to a cell with the arrow keys, and choose it with Enter. Shift and an arrow swaps.";

  // `move` takes a gesture: the number of the cell to tap, or those of the two to swap.
  constructor(board, move) {
    Object.assign(this, { board, move, chosen: null, hinted: [], cursor: 0, id: `g2048-${Math.random()}` });
    board.grid.addEventListener("pointerdown", () => board.settle());
    takeDrags(board.grid, {
      onDrag: (direction, start) => this.swap(this.cellAt(start), direction),
      onClick: (start) => this.click(this.cellAt(start)),
      pixels: () => board.cells[0].offsetWidth / 2,
    });
  }

  help() {
    return this.scene.taps ? "Click a line, or swap two neighbours." : "Swap two neighbours to make a line.";
  }

  cellAt({ clientX, clientY }) {
    const { rows, columns, grid } = this.board;
    const { left, top, width, height } = grid.getBoundingClientRect();
    const index = (share, count) => Math.max(0, Math.min(Math.floor(share * count), count - 1));
    return index((clientY - top) / height, rows) * columns + index((clientX - left) / width, columns);
  }

  // Beyond the edge, a cell is its own neighbour.
  neighbour(cell, direction) {
    const { rows, columns } = this.board;
    const row = Math.floor(cell / columns) + [-1, 0, 1, 0][direction];
    const column = (cell % columns) + [0, 1, 0, -1][direction];
    return row >= 0 && row < rows && column >= 0 && column < columns ? row * columns + column : cell;
  }

  choose(cell) {
    this.chosen = cell;
    this.board.mark("aria-selected", [cell]);
    this.board.mark("data-refused", []);
  }

  play(...cells) {
    this.choose(null);
    this.move(cells);
  }

  swap(cell, direction) {
    const other = this.neighbour(cell, direction);
    if (other !== cell && !this.scene.done) this.play(cell, other);
  }

  click(cell) {
    if (this.scene.done) return;
    const { chosen } = this;
    // A tap on such a cell is still to be had, from another cell of its line.
    const isHintedSwap = this.hinted.length === 2 && this.hinted.includes(cell);
    this.cursor = cell;
    if (cell === chosen) this.choose(null);
    else if (DIRECTIONS.some((_, way) => this.neighbour(cell, way) === chosen)) this.play(chosen, cell);
    else if (this.scene.taps?.[cell] && !isHintedSwap) this.play(cell);
    else this.choose(cell);
  }

  pointAt(cell) {
    this.cursor = cell;
    this.board.mark("data-cursor", [cell]);
    this.board.cells[cell].id = `${this.id}-${cell}`;
    this.board.grid.setAttribute("aria-activedescendant", `${this.id}-${cell}`);
  }

  handlerFor({ key, shiftKey }) {
    const direction = arrowOf(key);
    if (direction >= 0 && shiftKey) return () => this.swap(this.cursor, direction);
    if (direction >= 0) return () => this.pointAt(this.neighbour(this.cursor, direction));
    if (key === "Escape" && this.chosen !== null) return () => this.choose(null);
    return (key === " " || key === "Enter") && (() => this.click(this.cursor));
  }

  // Takes a new scene, and gives what a screen reader should hear of it.
  see(scene) {
    this.scene = scene;
    this.markHint([]);
    return "";
  }

  markHint(cells) {
    this.hinted = cells;
    this.choose(null);
    this.board.mark("data-hinted", cells);
  }

  // Shows a hint, and gives what belongs under the board.
  showHint({ gesture: cells }) {
    this.markHint(cells);
    const places = cells.map((cell) => this.board.placeInWords(cell)).join(" with ");
    return [element("span", "", {}, `${cells.length === 2 ? "Swap" : "Click"} ${places}.`)];
  }

  // The swap slides back, and its cells stay marked for those who see no animation.
  showRefusal(touched) {
    const move = { before: this.scene.cells, touched, rounds: [] };
    this.board.show({ ...this.scene, move });
    this.board.mark("data-refused", touched);
    return "That makes no line.";
  }
}

// From `motions` in src/match3/motion.rs: a line for each step, with its move and the board after it.
class Moments {
  constructor({ cells }, bytes) {
    this.first = cells;
    this.lines = new TextDecoder().decode(bytes).split("\n");
  }

  cells(moment) {
    return moment ? JSON.parse(this.lines[moment - 1])[1] : this.first;
  }

  move(step) {
    return JSON.parse(this.lines[step])[0];
  }
}
