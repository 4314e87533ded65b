// The game in a notebook. It sends what the player does to _widget.py, and draws what comes back.

const MOVES = ["Up", "Right", "Down", "Left"];
const ARROWS = ["↑", "→", "↓", "←"];
// By the key's place, so that they form the same cross on every keyboard.
const LETTER_KEYS = ["KeyW", "KeyD", "KeyS", "KeyA"];
const SWIPE_PIXELS = 24;
// A player who is typing fast still gets to see the banner.
const BANNER_MILLISECONDS = 1500;

function takeSwipes(target, onSwipe) {
  let start = null;
  target.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    start = event;
    target.setPointerCapture(event.pointerId);
  });
  target.addEventListener("pointermove", (event) => {
    if (start?.pointerId !== event.pointerId) return;
    const [right, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
    if (Math.hypot(right, down) < SWIPE_PIXELS) return;
    start = null;
    onSwipe(Math.abs(right) > Math.abs(down) ? (right > 0 ? 1 : 3) : down > 0 ? 2 : 0);
  });
  target.addEventListener("lostpointercapture", () => (start = null));
}

class GameView {
  constructor(model, parent) {
    this.model = model;
    // A widget can be shown twice, and each view hears the other's replies.
    this.id = Math.random();
    this.board = new BoardView("2048 board. Move with the arrow keys, or W, A, S and D.");
    this.score = new Counter("Score");
    this.best = new Counter("Best");
    this.speed = new Speed();
    this.undoButton = this.button("Undo", () => this.interrupt("undo"));
    this.hintButton = this.button("Hint", () => this.send("hint"));
    this.playButton = this.button("Autoplay", () => this.setPlaying(!this.playing));
    this.agentBar = element("div", "bar", {}, this.hintButton, this.playButton, this.speed.element);
    this.banner = element("div", "banner", { role: "alert", hidden: "" });
    this.note = element("div", "note", { "aria-live": "polite" });
    this.spoken = element("div", "spoken", { "aria-live": "polite" });

    const restart = this.button("New Game", () => this.interrupt("restart"));
    const counters = [this.score.element, this.best.element];
    const header = element("div", "bar", {}, ...counters, this.undoButton, restart);
    const root = makeRoot(parent);
    root.append(header, this.board.element, this.agentBar, this.note, this.spoken);
    this.board.element.append(this.banner);

    takeKeys(root, (event) => this.handlerFor(event));
    takeSwipes(this.board.grid, (action) => this.interrupt("move", { action }));
    this.board.grid.addEventListener("pointerdown", () => this.focus());
    // The notebook would take the focus for its cell.
    root.addEventListener("mousedown", (event) => event.stopPropagation());
    this.draw();
  }

  focus() {
    this.board.grid.focus({ preventScroll: true });
  }

  button(label, onClick) {
    return button(label, (event) => {
      // Whoever tabbed to a button keeps their place, unless it is about to go.
      const mayGo = event.target === this.undoButton || this.banner.contains(event.target);
      if (event.detail > 0 || mayGo) this.focus();
      onClick();
    });
  }

  handlerFor({ key, code }) {
    const arrow = MOVES.findIndex((name) => key === `Arrow${name}`);
    const action = Math.max(arrow, LETTER_KEYS.indexOf(code));
    if (action >= 0) return () => this.interrupt("move", { action });
    return { u: () => this.interrupt("undo"), h: () => this.hintButton.click() }[key.toLowerCase()];
  }

  send(command, details = {}) {
    if (command !== "hint" || this.scene.hasAgent) {
      this.model.send({ do: command, view: this.id, ...details });
    }
  }

  interrupt(command, details) {
    this.setPlaying(false);
    this.send(command, details);
  }

  setPlaying(playing) {
    this.playing = playing;
    this.playButton.textContent = playing ? "Pause" : "Autoplay";
    clearTimeout(this.timer);
    if (playing && !this.awaitingAgent) this.askAgent();
  }

  // One request at a time, so a slow agent builds up no queue.
  askAgent() {
    this.awaitingAgent = true;
    this.askedAt = performance.now();
    this.send("autoplay", { moves: this.speed.moves });
  }

  receive({ view, to, hint, error }) {
    if (view !== this.id) return;
    if (to === "autoplay") {
      this.awaitingAgent = false;
      const wait = this.askedAt + this.speed.milliseconds - performance.now();
      if (this.playing) this.timer = setTimeout(() => this.askAgent(), wait);
    }
    if (error) {
      this.setPlaying(false);
      this.note.replaceChildren(element("span", "error", {}, error));
    }
    if (hint) this.showHint(hint);
  }

  showHint({ action, labels }) {
    const chip = (move) => {
      const text = `${ARROWS[move]} ${MOVES[move]}`;
      const value = labels.length ? element("b", "", {}, labels[move]) : "";
      const best = move === action ? element("span", "spoken", {}, " is the best. ") : "";
      return element("span", "chip", { "data-best": move === action }, text, value, best);
    };
    this.note.replaceChildren(...(labels.length ? [0, 1, 2, 3] : [action]).map(chip));
  }

  draw() {
    const [last, scene] = [this.scene, this.model.get("_scene")];
    this.scene = scene;
    this.undoButton.disabled = !scene.canUndo;
    if (last?.change === scene.change) return;

    const milliseconds = this.playing ? this.speed.slideMilliseconds : SLIDE_MILLISECONDS;
    this.board.show(scene, last ? milliseconds : 0);
    this.score.show(scene.score);
    this.best.show(scene.best);
    if (last && scene.move && milliseconds) {
      this.score.showGain(BigInt(scene.score) - BigInt(last.score));
    }
    this.agentBar.hidden = !scene.hasAgent;
    this.hintButton.disabled = this.playButton.disabled = scene.done;
    if (scene.done) this.setPlaying(false);
    this.note.replaceChildren(this.playing || scene.done ? "" : this.help());
    this.drawBanner(last, scene);
    if (last && !this.playing) this.speak(scene);
  }

  help() {
    return element("span", "help", { "aria-hidden": true }, "Arrow keys, WASD, or swipe.");
  }

  drawBanner(last, scene) {
    const reached = `You reached ${scene.target}!`;
    const hide = () => (this.banner.hidden = true);
    const show = (kind, text, ...buttons) => {
      this.banner.replaceChildren(element("p", "", {}, text), element("div", "bar", {}, ...buttons));
      this.banner.dataset.kind = kind;
      this.banner.hidden = false;
      this.bannerShownAt = performance.now();
    };
    if (scene.done) {
      const text = scene.stuck ? "Game over" : scene.won ? reached : "The episode has ended";
      const again = this.button("Try again", () => this.interrupt("restart"));
      show(scene.won && !scene.stuck ? "won" : "over", text, again);
    } else if (scene.won && last && !last.won) {
      show("won", reached, this.button("Keep going", hide));
    } else if (!scene.won || last?.done) {
      hide();
    } else if (performance.now() - this.bannerShownAt > BANNER_MILLISECONDS) {
      hide();
    }
  }

  speak({ cells, columns, move, score }) {
    const cell = move?.spawned ?? null;
    const place = `row ${Math.floor(cell / columns) + 1}, column ${(cell % columns) + 1}`;
    const news = cell === null ? "" : `New ${LOOKS[cells[cell]].label} at ${place}. `;
    this.spoken.textContent = `${news}Score ${score}.`;
  }
}

export default {
  render({ model, el }) {
    const view = new GameView(model, el);
    const [draw, receive] = [() => view.draw(), (reply) => view.receive(reply)];
    model.on("change:_scene", draw);
    model.on("msg:custom", receive);
    return () => {
      view.setPlaying(false);
      model.off("change:_scene", draw);
      model.off("msg:custom", receive);
    };
  },
};
