// A replay's player, in a notebook or on a page of its own.

async function inflate(base64) {
  const packed = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// `pack_replay` in page.py packs each step's points, and then what moved.
function readScores({ steps, score }, bytes) {
  const [points, scores] = [new DataView(bytes.buffer), [BigInt(score)]];
  for (let step = 0; step < steps; step++) {
    scores.push(scores[step] + points.getBigInt64(8 * step, true));
  }
  return scores;
}

// Gives a function that stops it.
async function showReplay(parent, replay) {
  const { rows, columns } = replay;
  const bytes = await inflate(replay.packed);
  const [scores, moments] = [readScores(replay, bytes), new Moments(replay, bytes.subarray(8 * replay.steps))];
  const board = new Board(`${TITLE} replay. Step with the arrow keys, and play with the space bar.`);
  const [score, position, speed] = [new Counter("Score"), new Counter("Step"), new Speed()];
  const range = { type: "range", min: 0, max: replay.steps, value: 0, "aria-label": "Step" };
  const scrubber = element("input", "scrubber", range);
  let [moment, timer] = [0, null];

  function go(wanted, budget = Infinity) {
    const previous = moment;
    scrubber.value = moment = Math.max(0, Math.min(wanted, replay.steps));
    const move = moment === previous + 1 ? moments.move(previous) : null;
    board.show({ rows, columns, cells: moments.cells(moment), move }, budget);
    score.show(scores[moment]);
    position.value.textContent = `${formatted(moment)} / ${formatted(replay.steps)}`;
  }
  function pause() {
    clearTimeout(timer);
    timer = null;
    playButton.textContent = "Play";
  }
  function advance() {
    go(moment + speed.moves, speed.budget);
    timer = setTimeout(advance, speed.milliseconds);
    if (moment === replay.steps) pause();
  }
  function toggle() {
    if (timer !== null) return pause();
    if (moment === replay.steps) go(0);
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
  const root = element("div", "root");
  parent.replaceChildren(root);
  root.append(element("div", "bar", {}, score.element, position.element), board.element);
  root.append(scrubber, element("div", "bar", {}, ...buttons));
  scrubber.addEventListener("input", jump(() => scrubber.valueAsNumber));
  const keys = {
    ArrowLeft: back,
    ArrowRight: forward,
    Home: jump(() => 0),
    End: jump(() => replay.steps),
    " ": toggle,
  };
  takeKeys(root, board.grid, ({ key }) => keys[key]);
  go(0);
  return pause;
}

export default {
  initialize: saveAsStill,
  render: ({ model, el }) => showReplay(el, model.get("replay")),
};
