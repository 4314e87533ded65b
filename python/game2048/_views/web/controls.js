// The parts around a board that the game and the replay's player share.

const DIRECTIONS = ["Up", "Right", "Down", "Left"];
const SWIPE_PIXELS = 24;

function button(label, onClick) {
  const made = element("button", "button", { type: "button" }, label);
  made.addEventListener("click", (event) => made.getAttribute("aria-disabled") !== "true" && onClick(event));
  return made;
}

// A button that is truly disabled would drop the focus, and the keys would go to the notebook.
function setEnabled(button, enabled) {
  button.setAttribute("aria-disabled", !enabled);
}

function formatted(number) {
  return BigInt(number).toLocaleString("en-US");
}

class Counter {
  constructor(name) {
    this.value = element("b", "", { "data-counter": name.toLowerCase() });
    this.element = element("div", "counter", {}, element("span", "", {}, name), this.value);
  }

  show(number) {
    this.value.textContent = formatted(number);
  }

  showGain(points) {
    if (points <= 0 || prefersStillness()) return;
    const gain = element("i", "gain", { "aria-hidden": true }, `+${formatted(points)}`);
    this.element.append(gain);
    const rise = gain.animate({ translate: ["0 0", "0 -26px"], opacity: [1, 0] }, 600);
    rise.addEventListener("finish", () => gain.remove());
  }
}

class Speed {
  constructor() {
    const option = (rate) => new Option(`${rate} ${rate === 1 ? "move" : "moves"}/s`, rate);
    const options = MOVES_A_SECOND.choices.map(option);
    this.element = element("select", "button", { "aria-label": "Speed" }, ...options);
    this.element.value = MOVES_A_SECOND.usual;
  }

  // Above 30 frames a second, a frame takes several moves.
  get moves() {
    return Math.ceil(this.element.value / 30);
  }

  get milliseconds() {
    return (1000 * this.moves) / this.element.value;
  }

  // The time for a move's animation.
  get budget() {
    return this.milliseconds < 50 ? 0 : this.milliseconds;
  }
}

// A click can make a banner come or go. A double click's second half is not for what then lies there.
function keepDoubleClicksTogether(parent) {
  let beganOnButton = false;
  const check = (event) => {
    const isOnButton = event.target.matches("button");
    if (event.detail <= 1) beganOnButton = isOnButton;
    else if (isOnButton !== beganOnButton) event.stopPropagation();
  };
  parent.addEventListener("click", check, { capture: true });
}

// For a mouse or a finger. Both handlers get the event that began the gesture.
function takeDrags(target, { onDrag, onClick, pixels = () => SWIPE_PIXELS }) {
  let [start, tap] = [null, null];
  target.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    [start, tap] = [event, null];
    target.setPointerCapture(event.pointerId);
  });
  target.addEventListener("pointermove", (event) => {
    if (start?.pointerId !== event.pointerId) return;
    const [right, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
    if (Math.hypot(right, down) < pixels()) return;
    onDrag(Math.abs(right) > Math.abs(down) ? (right > 0 ? 1 : 3) : down > 0 ? 2 : 0, start);
    start = null;
  });
  target.addEventListener("pointerup", (event) => {
    if (start?.pointerId === event.pointerId) tap = start;
  });
  target.addEventListener("click", () => {
    if (tap) onClick?.(tap);
    tap = null;
  });
  target.addEventListener("lostpointercapture", () => (start = null));
}
