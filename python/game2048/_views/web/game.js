// The game in a notebook. It sends what the player does to widget.py, and draws what comes back.

// A player who is typing fast still gets to see the banner.
const BANNER_MILLISECONDS = 1500;
const KERNEL_NEWS = {
  thinking: "The agent is thinking. Moves are ignored until it answers.",
  busy: "The kernel is busy. Moves are ignored while a cell runs.",
  gone: "This game's kernel has stopped. Run the cell again to play.",
};

class GameView {
  constructor(model, parent) {
    this.model = model;
    this.kernel = new Kernel(model, parent, {
      onReply: (reply) => this.receive(reply),
      onState: () => this.drawKernelState(),
    });
    this.board = new Board(`${TITLE} board. ${Hands.instructions}`);
    this.hands = new Hands(this.board, (gesture) => this.interrupt("move", { gesture }));
    this.score = new Counter("Score");
    this.best = new Counter("Best");
    this.speed = new Speed();
    this.undoButton = button("Undo", () => this.interrupt("undo"));
    this.hintButton = button("Hint", () => this.kernel.send("hint"));
    this.playButton = button("Autoplay", () => this.setPlaying(!this.playing));
    this.agentBar = element("div", "bar", {}, this.hintButton, this.playButton, this.speed.element);
    this.banner = element("div", "banner", { role: "alert", hidden: "" });
    this.note = element("div", "note", { "aria-live": "polite" });
    this.spoken = element("div", "spoken", { "aria-live": "polite" });
    this.restartButton = button("New Game", () => this.interrupt("restart"));

    const counters = [this.score.element, this.best.element];
    const [name] = model.get("_scene").counter ?? [];
    if (name) counters.push((this.counter = new Counter(name)).element);
    const buttons = element("div", "bar", {}, this.undoButton, this.restartButton);
    const header = element("div", "header", {}, ...counters, buttons);
    this.root = element("div", "root", {}, header, this.board.element, this.agentBar, this.note, this.spoken);
    this.board.element.append(this.banner);
    parent.append(this.root);

    keepDoubleClicksTogether(this.board.element);
    takeKeys(this.root, this.board.grid, (event) => this.handlerFor(event));
    this.draw();
    this.kernel.open();
  }

  close() {
    this.setPlaying(false);
    this.kernel.close();
  }

  // It is about to go, and must not take the focus with it.
  bannerButton(label, onClick) {
    return button(label, () => {
      this.board.grid.focus({ preventScroll: true });
      onClick();
    });
  }

  handlerFor(event) {
    const undo = () => this.interrupt("undo");
    const keys = { u: undo, undo, h: () => this.hintButton.click() };
    return this.hands.handlerFor(event) || keys[event.key.toLowerCase()];
  }

  interrupt(command, details) {
    this.setPlaying(false);
    this.kernel.send(command, details);
  }

  setPlaying(playing) {
    this.playing = playing;
    this.playButton.textContent = playing ? "Pause" : "Autoplay";
    this.enableButtons();
    clearTimeout(this.timer);
    if (playing && !this.awaitingAgent) this.askAgent();
  }

  // One request at a time, so a slow agent builds up no queue.
  askAgent() {
    this.awaitingAgent = true;
    this.askedAt = performance.now();
    this.kernel.send("autoplay", { moves: this.speed.moves });
  }

  receive({ to, hint, refused, error }) {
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
    if (refused && !this.scene.done && this.hands.showRefusal) {
      this.note.replaceChildren(element("span", "error", {}, this.hands.showRefusal(refused.gesture)));
    }
  }

  enableButtons() {
    const { canUndo, hasAgent, done } = this.scene;
    const isReady = this.kernel.state === "ready";
    setEnabled(this.undoButton, isReady && canUndo);
    setEnabled(this.restartButton, isReady);
    setEnabled(this.hintButton, isReady && hasAgent && !done);
    setEnabled(this.playButton, (isReady && !done) || this.playing);
  }

  drawKernelState() {
    this.root.dataset.kernel = this.kernel.state;
    if (this.kernel.state === "gone") this.setPlaying(false);
    this.enableButtons();
    this.drawNote();
  }

  draw() {
    const [last, scene] = [this.scene, this.model.get("_scene")];
    this.scene = scene;
    this.enableButtons();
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
    if (scene.done) this.setPlaying(false);
    this.drawNote();
    this.drawBanner(last, scene);
    if (last && !this.playing) this.spoken.textContent = `${news}Score ${scene.score}.`;
  }

  drawNote() {
    const news = KERNEL_NEWS[this.kernel.state];
    const help = element("span", "help", { "aria-hidden": true }, this.hands.help());
    if (!news) this.note.replaceChildren(this.playing || this.scene.done ? "" : help);
    // Code may be stepping the game, and a screen reader should hear this only once.
    else if (this.note.textContent !== news) this.note.replaceChildren(element("span", "news", {}, news));
  }

  drawBanner(last, { victory, ending, done, stuck, move }) {
    const hide = () => (this.banner.hidden = true);
    const show = (kind, lines, button) => {
      this.banner.replaceChildren(...lines.map((line) => element("p", "", {}, line)), button);
      this.banner.dataset.kind = kind;
      this.banner.hidden = false;
      this.bannerShownAt = performance.now();
    };
    // Undo can bring back a game that was won, but only a move wins one.
    const hasJustWon = victory && move && last && !last.victory;
    if (done) {
      const again = this.bannerButton("Try again", () => this.interrupt("restart"));
      const end = stuck ? "Game over" : (ending ?? "The episode has ended");
      if (hasJustWon) show("won", [victory, end], again);
      else show("over", [end], again);
    } else if (hasJustWon) {
      show("won", [victory], this.bannerButton("Keep going", hide));
    } else if (!victory || last?.done || performance.now() - this.bannerShownAt > BANNER_MILLISECONDS) {
      hide();
    }
  }
}

export default {
  initialize: saveAsStill,
  render({ model, el }) {
    const view = new GameView(model, el);
    const draw = () => view.draw();
    model.on("change:_scene", draw);
    return () => {
      view.close();
      model.off("change:_scene", draw);
    };
  },
};
