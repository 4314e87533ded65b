// 2048 in the browser: its board, a player's hands, and a replay's moments. It knows no rules.

const TITLE = "2048";
const MOVES_A_SECOND = { choices: [2, 5, 10, 30, 100, 1000], usual: 5 };
const ARROWS = ["↑", "→", "↓", "←"];
// By the key's place, so that they form the same cross on every keyboard.
const LETTER_KEYS = ["KeyW", "KeyD", "KeyS", "KeyA"];

class Board extends BoardView {
  // A move has the cells `before` it, their `destinations`, and the cell that was `spawned`.
  draw(cells, move, budget) {
    this.tiles.replaceChildren();
    const tiles = Array.from(cells, (exponent, cell) => exponent && this.add(exponent, cell));
    // A slide and the growing that follows it must fit the budget.
    if (move) this.animate(tiles, move, Math.min(SLIDE_MILLISECONDS, budget / 2.6));
  }

  add(exponent, cell, className) {
    const { label, colour, ink, height } = LOOKS[exponent];
    const face = element("div", "face", { "data-exponent": exponent }, label);
    // Digits are about 0.72 of their font's size. The widest system fonts need the margin.
    face.style.cssText = `background: ${colour}; color: ${ink}; font-size: ${(82 * height) / 0.72}cqw`;
    return this.addTile(face, cell, className);
  }

  animate(tiles, { before, destinations: to, spawned }, duration) {
    const slide = (tile, from) =>
      tile.animate(
        { transform: [this.place(from), this.place(to[from])] },
        { duration, easing: "ease-in-out" },
      );
    const grow = (tile, scale) =>
      tile.firstChild.animate(
        { scale },
        { duration: 1.6 * duration, delay: duration, easing: "ease-out", fill: "backwards" },
      );

    const arrivals = tiles.map(() => []);
    before.forEach((exponent, cell) => exponent && arrivals[to[cell]].push(cell));
    arrivals.forEach((sources, cell) => {
      if (sources.length === 1 && sources[0] !== cell) slide(tiles[cell], sources[0]);
      if (sources.length < 2) return;
      const pop = grow(tiles[cell], [0, 1.18, 1]);
      for (const source of sources) {
        const merging = this.add(before[source], cell, "merging");
        slide(merging, source);
        pop.addEventListener("finish", () => merging.remove());
      }
    });
    if (spawned !== null) grow(tiles[spawned], [0, 1]);
  }
}

class Hands {
  static instructions = "Move with the arrow keys, or W, A, S and D.";

  // `move` takes a gesture, which here is the action itself.
  constructor(board, move) {
    Object.assign(this, { board, move });
    takeDrags(board.grid, { onDrag: (direction) => move(direction) });
  }

  help() {
    return "Arrow keys, WASD, or swipe.";
  }

  handlerFor({ key, code }) {
    const action = Math.max(arrowOf(key), LETTER_KEYS.indexOf(code));
    return action >= 0 && (() => this.move(action));
  }

  // Takes a new scene, and gives what a screen reader should hear of it.
  see({ cells, move }) {
    const cell = move?.spawned ?? null;
    if (cell === null) return "";
    return `New ${LOOKS[cells[cell]].label} at ${this.board.placeInWords(cell)}. `;
  }

  // Shows a hint, and gives what belongs under the board.
  showHint({ gesture: action, labels }) {
    const chip = (move) => {
      const text = `${ARROWS[move]} ${DIRECTIONS[move]}`;
      const value = labels.length ? element("b", "", {}, labels[move]) : "";
      const best = move === action ? element("span", "spoken", {}, " is the best. ") : "";
      return element("span", "chip", { "data-best": move === action }, text, value, best);
    };
    return (labels.length ? [0, 1, 2, 3] : [action]).map(chip);
  }
}

// From `motions` in src/game2048/motion.rs: for all steps the new tile's cell and its exponent, and
// then how far each tile went, modulo 256.
class Moments {
  constructor({ steps, cells }, bytes) {
    this.size = cells.length;
    this.spawnedCells = bytes;
    this.newTiles = bytes.subarray(steps);
    this.boards = new Uint8Array((steps + 1) * this.size);
    this.destinations = new Uint8Array(steps * this.size);
    this.boards.set(cells);

    const values = LOOKS.map((_, exponent) => 2 ** exponent);
    const sums = new Float64Array(this.size);
    let next = 2 * steps;
    for (let step = 0; step < steps; step++) {
      const [before, after] = [this.cells(step), this.cells(step + 1)];
      sums.fill(0);
      for (let cell = 0; cell < this.size; cell++) {
        if (!before[cell]) continue;
        const to = (cell + bytes[next++]) % 256;
        this.destinations[step * this.size + cell] = to;
        sums[to] += values[before[cell]];
        after[to] = after[to] ? Math.round(Math.log2(sums[to])) : before[cell];
      }
      if (this.newTiles[step]) after[this.spawnedCells[step]] = this.newTiles[step];
    }
  }

  cells(moment) {
    return this.boards.subarray(moment * this.size, (moment + 1) * this.size);
  }

  move(step) {
    return {
      before: this.cells(step),
      destinations: this.destinations.subarray(step * this.size),
      spawned: this.newTiles[step] ? this.spawnedCells[step] : null,
    };
  }
}
