// A replay's player, in a notebook or on a page of its own.

async function inflate(base64) {
  const packed = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Every moment of a replay, from what `tape` in page.py packed: for all steps the points, the
// new tile's cell and its exponent, and then how far each tile went, modulo 256.
class Moments {
  constructor({ rows, columns, steps, cells, score }, bytes) {
    Object.assign(this, { rows, columns, size: cells.length });
    this.spawnedCells = bytes.subarray(8 * steps);
    this.newTiles = bytes.subarray(9 * steps);
    this.boards = new Uint8Array((steps + 1) * this.size);
    this.destinations = new Uint8Array(steps * this.size);
    this.boards.set(cells);
    this.scores = [BigInt(score)];

    const points = new DataView(bytes.buffer);
    const values = LOOKS.map((_, exponent) => 2 ** exponent);
    const sums = new Float64Array(this.size);
    let next = 10 * steps;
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
      this.scores.push(this.scores[step] + points.getBigInt64(8 * step, true));
    }
  }

  cells(moment) {
    return this.boards.subarray(moment * this.size, (moment + 1) * this.size);
  }

  scene(moment) {
    const step = moment - 1;
    const move = moment > 0 && {
      before: this.cells(step),
      to: this.destinations.subarray(step * this.size),
      spawned: this.newTiles[step] ? this.spawnedCells[step] : null,
    };
    return { rows: this.rows, columns: this.columns, cells: this.cells(moment), move };
  }
}

// Gives a function that stops it.
async function showReplay(parent, tape) {
  const moments = new Moments(tape, await inflate(tape.packed));
  const board = new BoardView("2048 replay. Step with the arrow keys, and play with the space bar.");
  const [score, position, speed] = [new Counter("Score"), new Counter("Step"), new Speed()];
  const range = { type: "range", min: 0, max: tape.steps, value: 0, "aria-label": "Step" };
  const scrubber = element("input", "scrubber", range);
  let [moment, timer] = [0, null];

  function go(wanted, milliseconds = SLIDE_MILLISECONDS) {
    const previous = moment;
    scrubber.value = moment = Math.max(0, Math.min(wanted, tape.steps));
    board.show(moments.scene(moment), moment === previous + 1 ? milliseconds : 0);
    score.show(moments.scores[moment]);
    position.value.textContent = `${formatted(moment)} / ${formatted(tape.steps)}`;
  }
  function pause() {
    clearTimeout(timer);
    timer = null;
    playButton.textContent = "Play";
  }
  function advance() {
    go(moment + speed.moves, speed.slideMilliseconds);
    timer = setTimeout(advance, speed.milliseconds);
    if (moment === tape.steps) pause();
  }
  function toggle() {
    if (timer !== null) return pause();
    if (moment === tape.steps) go(0);
    playButton.textContent = "Pause";
    advance();
  }
  const jump = (where) => () => {
    pause();
    go(where());
  };

  const [back, forward] = [jump(() => moment - 1), jump(() => moment + 1)];
  const playButton = button("Play", toggle);
  const buttons = [button("Back", back), playButton, button("Next", forward), speed.element];
  const root = makeRoot(parent);
  root.append(element("div", "bar", {}, score.element, position.element), board.element);
  root.append(scrubber, element("div", "bar", {}, ...buttons));
  root.addEventListener("mousedown", (event) => event.stopPropagation());
  scrubber.addEventListener("input", jump(() => scrubber.valueAsNumber));
  const keys = {
    ArrowLeft: back,
    ArrowRight: forward,
    Home: jump(() => 0),
    End: jump(() => tape.steps),
  };
  takeKeys(root, ({ key, target }) => (key === " " && target === board.grid ? toggle : keys[key]));
  go(0);
  return pause;
}

export default { render: ({ model, el }) => showReplay(el, model.get("tape")) };
