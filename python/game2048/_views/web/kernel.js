// The line to the widget's Python half, and whether anyone is listening on it.

// An answer that takes longer than this is not just slow.
const PATIENCE_MILLISECONDS = 500;

class Kernel {
  // "ready", "busy" or "gone".
  state = "ready";
  // A widget can be shown twice, and each view hears the other's replies.
  view = Math.random();
  sent = 0;
  // The number of the last request that should be answered at once, until it is.
  awaited = null;

  constructor(model, parent, { onReply, onState }) {
    Object.assign(this, { model, parent, onReply, onState });
    this.events = {
      "msg:custom": (reply) => this.receive(reply),
      "change:_cell_events": () => this.ping(),
      comm_live_update: () => this.isCutOff() && this.lose(),
    };
    // In JupyterLab, a widget is not always told that its kernel has ended, so it asks the kernel.
    this.connection = model.widget_manager?.kernel;
  }

  open() {
    for (const [name, handler] of Object.entries(this.events)) this.model.on(name, handler);
    this.connection?.disposed?.connect(this.lose, this);
    this.connection?.statusChanged?.connect(this.noteStatus, this);
    if (this.isCutOff()) this.lose();
    this.ping();
  }

  close() {
    clearTimeout(this.timer);
    for (const [name, handler] of Object.entries(this.events)) this.model.off(name, handler);
    this.connection?.disposed?.disconnect(this.lose, this);
    this.connection?.statusChanged?.disconnect(this.noteStatus, this);
  }

  isCutOff() {
    return this.parent.classList.contains("jupyter-widgets-disconnected");
  }

  noteStatus(_, status) {
    if (["restarting", "autorestarting", "dead"].includes(status)) this.lose();
  }

  lose() {
    this.enter("gone");
  }

  enter(state) {
    if (this.state === state || this.state === "gone") return;
    this.state = state;
    this.onState();
  }

  // A cell has begun or ended. Only an answer shows that the kernel is free.
  ping() {
    if (this.awaited === null) this.send("ping");
  }

  // Python drops a request that has waited behind a cell, which it sees from `cellEvents`.
  send(command, details = {}, { mayBeSlow = false } = {}) {
    if (this.state === "gone") return;
    const request = { do: command, view: this.view, number: ++this.sent, ...details };
    try {
      this.model.send({ ...request, cellEvents: this.model.get("_cell_events") });
    } catch {
      return this.lose();
    }
    if (mayBeSlow) return;
    if (this.awaited === null) this.startWaiting();
    this.awaited = request.number;
  }

  startWaiting() {
    this.timer = setTimeout(() => this.enter("busy"), PATIENCE_MILLISECONDS);
  }

  receive(reply) {
    if (reply.view !== this.view) return;
    clearTimeout(this.timer);
    if (reply.number >= this.awaited) this.awaited = null;
    else this.startWaiting();
    this.enter("ready");
    this.onReply(reply);
    // The next cell may be running already.
    if (reply.dropped) this.ping();
  }
}
