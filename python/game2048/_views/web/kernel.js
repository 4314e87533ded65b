// The line to the widget's Python half, and whether anyone is listening on it.

// An answer that takes longer than this is not just slow.
const PATIENCE_MILLISECONDS = 500;

class Kernel {
  // "ready", "busy" with a cell, "thinking" about the agent's move, or "gone".
  state = "ready";
  // A widget can be shown twice, and each view hears the other's replies.
  view = Math.random();
  sent = 0;
  // The requests that have no answer yet. Python answers them in order.
  awaited = [];

  constructor(model, parent, { onReply, onState }) {
    Object.assign(this, { model, parent, onReply, onState });
    this.events = {
      "msg:custom": (reply) => this.receive(reply),
      "change:_round": () => this.send("ping"),
      comm_live_update: () => this.isCutOff() && this.lose(),
    };
    // In JupyterLab, a widget is not always told that its kernel has ended, so it asks the kernel.
    this.connection = model.widget_manager?.kernel;
    this.signals = {
      disposed: () => this.lose(),
      statusChanged: (_, status) => ["restarting", "autorestarting", "dead"].includes(status) && this.lose(),
      connectionStatusChanged: (_, status) => status === "connected" && this.send("ping"),
    };
  }

  open() {
    for (const [name, handler] of Object.entries(this.events)) this.model.on(name, handler);
    for (const [name, handler] of Object.entries(this.signals)) this.connection?.[name]?.connect(handler);
    if (this.isCutOff()) this.lose();
    this.send("ping");
  }

  close() {
    this.send("leave");
    clearTimeout(this.timer);
    for (const [name, handler] of Object.entries(this.events)) this.model.off(name, handler);
    for (const [name, handler] of Object.entries(this.signals)) this.connection?.[name]?.disconnect(handler);
  }

  isCutOff() {
    return this.parent.classList.contains("jupyter-widgets-disconnected");
  }

  lose() {
    clearTimeout(this.timer);
    this.enter("gone");
  }

  enter(state) {
    if (this.state === state || this.state === "gone") return;
    this.state = state;
    this.onState();
  }

  // Python drops a request that has waited behind slow work, which it sees from `round`.
  send(command, details = {}) {
    if (this.state === "gone") return;
    const request = { do: command, view: this.view, number: ++this.sent, round: this.model.get("_round") };
    try {
      this.model.send({ ...request, ...details });
    } catch {
      return this.lose();
    }
    if (this.awaited.push(request) === 1) this.wait(PATIENCE_MILLISECONDS);
  }

  // An interrupt or a broken connection can lose an answer, which the answer to a later ping reveals.
  wait(milliseconds) {
    this.timer = setTimeout(() => {
      const [{ do: command, round }] = this.awaited;
      const isThinking = ["hint", "autoplay"].includes(command) && round === this.model.get("_round");
      this.enter(isThinking ? "thinking" : "busy");
      this.send("ping");
      this.wait(2 * milliseconds);
    }, milliseconds);
  }

  receive(reply) {
    if (reply.view !== this.view) return;
    const lost = this.awaited.filter(({ number }) => number < reply.number);
    this.awaited = this.awaited.filter(({ number }) => number > reply.number);
    clearTimeout(this.timer);
    if (this.awaited.length) this.wait(PATIENCE_MILLISECONDS);
    this.enter("ready");
    for (const request of lost) this.onReply({ to: request.do });
    this.onReply(reply);
    // The next cell may be running already.
    if (reply.dropped && !this.awaited.length) this.send("ping");
  }
}
