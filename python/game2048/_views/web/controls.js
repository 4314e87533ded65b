// The parts around a board that the game and the replay's player share.

const MOVES_A_SECOND = [2, 5, 10, 30, 100, 1000];

function makeRoot(parent) {
  // The attribute keeps JupyterLab's shortcuts away from keys that are pressed in here.
  const root = element("div", "root", { "data-lm-suppress-shortcuts": true });
  parent.append(root);
  return root;
}

function button(label, onClick) {
  const made = element("button", "button", { type: "button" }, label);
  made.addEventListener("click", onClick);
  return made;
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
    const options = MOVES_A_SECOND.map((rate) => new Option(`${rate} moves/s`, rate));
    this.element = element("select", "button", { "aria-label": "Speed" }, ...options);
    this.element.value = 5;
  }

  // Above 30 frames a second, a frame takes several moves.
  get moves() {
    return Math.ceil(this.element.value / 30);
  }

  get milliseconds() {
    return (1000 * this.moves) / this.element.value;
  }

  // A slide and the growing that follows it must fit in a frame.
  get slideMilliseconds() {
    return this.milliseconds < 50 ? 0 : Math.min(SLIDE_MILLISECONDS, this.milliseconds / 2.6);
  }
}

// Calls the handler that `find` gives for a key, and keeps that key from the page.
function takeKeys(target, find) {
  target.addEventListener("keydown", (event) => {
    const isControl = event.target.matches("select, input");
    if (isControl || event.ctrlKey || event.metaKey || event.altKey) return;
    const handler = find(event);
    if (!handler) return;
    event.preventDefault();
    event.stopPropagation();
    handler();
  });
}
