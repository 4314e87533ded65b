// The game in a notebook. It sends what the player does to _widget.py, and draws what comes back.

// A player who is typing fast still gets to see the banner.
const BANNER_MILLISECONDS = 1500;

class GameView {
  constructor(model, parent) {
    this.model = model;
    // A widget can be shown twice, and each view hears the other's replies.
    this.id = Math.random();
    this.board = new Board(`${TITLE} board. ${Hands.instructions}`);
    this.hands = new Hands(this.board, (details) => this.interrupt("move", details));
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
    const [name] = model.get("_scene").counter ?? [];
    if (name) counters.push((this.counter = new Counter(name)).element);
    const header = element("div", "bar", {}, ...counters, this.undoButton, restart);
    const root = makeRoot(parent);
    root.append(header, this.board.element, this.agentBar, this.note, this.spoken);
    this.board.element.append(this.banner);

    takeKeys(root, (event) => this.handlerFor(event));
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

  handlerFor(event) {
    const letters = { u: () => this.interrupt("undo"), h: () => this.hintButton.click() };
    return this.hands.handlerFor(event) || letters[event.key.toLowerCase()];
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

  receive({ view, to, hint, refused, error }) {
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
    if (hint) this.note.replaceChildren(...this.hands.showHint(hint));
    if (refused && !this.scene.done) this.spoken.textContent = this.hands.showRefusal(refused);
  }

  draw() {
    const [last, scene] = [this.scene, this.model.get("_scene")];
    this.scene = scene;
    this.undoButton.disabled = !scene.canUndo;
    if (last?.change === scene.change) return;

    const budget = !last ? 0 : this.playing ? this.speed.budget : Infinity;
    this.board.show(scene, budget);
    const news = this.hands.see(scene);
    if (this.counter) this.counter.value.textContent = scene.counter[1];
    this.score.show(scene.score);
    this.best.show(scene.best);
    if (scene.move && budget) {
      this.score.showGain(BigInt(scene.score) - BigInt(last.score));
    }
    this.agentBar.hidden = !scene.hasAgent;
    this.hintButton.disabled = this.playButton.disabled = scene.done;
    if (scene.done) this.setPlaying(false);
    this.note.replaceChildren(this.playing || scene.done ? "" : this.help());
    this.drawBanner(last, scene);
    if (last && !this.playing) this.spoken.textContent = `${news}Score ${scene.score}.`;
  }

  help() {
    return element("span", "help", { "aria-hidden": true }, this.hands.help());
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
      const limit = scene.counter?.[1] === "0" ? "No moves left" : "The episode has ended";
      const text = scene.stuck ? "Game over" : scene.won ? reached : limit;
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
