// Draws a board, and the motion that the engine reports. It knows no rules.
// page.py defines LOOKS, each exponent's label and colours, before this file.

const SLIDE_MILLISECONDS = 100;

function element(tag, className, attributes = {}, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = `g2048-${className}`;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function prefersStillness() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

class BoardView {
  constructor(label) {
    // Screen readers read the grid, and eyes see the tiles that lie over it.
    this.grid = element("div", "grid", { role: "grid", tabindex: 0, "aria-label": label });
    this.tiles = element("div", "tiles", { "aria-hidden": true });
    this.element = element("div", "board", {}, this.grid, this.tiles);
  }

  // A move has the cells `before` it, where each went `to`, and the cell that was `spawned`.
  show({ rows, columns, cells, move }, milliseconds = SLIDE_MILLISECONDS) {
    if (rows !== this.rows || columns !== this.columns) this.layOut(rows, columns);
    cells.forEach((exponent, cell) => {
      this.cells[cell].setAttribute("aria-label", LOOKS[exponent].label || "empty");
    });
    this.tiles.replaceChildren();
    const tiles = Array.from(cells, (exponent, cell) => exponent && this.addTile(exponent, cell));
    if (move && milliseconds > 0 && !prefersStillness()) this.animate(tiles, move, milliseconds);
  }

  layOut(rows, columns) {
    Object.assign(this, { rows, columns });
    this.cells = Array.from({ length: rows * columns }, () =>
      element("div", "cell", { role: "gridcell" }),
    );
    const row = (_, n) =>
      element("div", "row", { role: "row" }, ...this.cells.slice(n * columns, (n + 1) * columns));
    this.grid.replaceChildren(...Array.from({ length: rows }, row));
    const root = this.element.closest(".g2048-root");
    root.style.setProperty("--rows", rows);
    root.style.setProperty("--columns", columns);
  }

  place(cell) {
    return `translate(${100 * (cell % this.columns)}%, ${100 * Math.floor(cell / this.columns)}%)`;
  }

  addTile(exponent, cell, className = "tile") {
    const { label, colour, ink, height } = LOOKS[exponent];
    const face = element("div", "face", { "data-exponent": exponent }, label);
    // Digits are about 0.72 of their font's size. The widest system fonts need the margin.
    face.style.cssText = `background: ${colour}; color: ${ink}; font-size: ${(82 * height) / 0.72}cqw`;
    const tile = element("div", className, { "data-cell": cell }, face);
    tile.style.transform = this.place(cell);
    this.tiles.append(tile);
    return tile;
  }

  animate(tiles, { before, to, spawned }, duration) {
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
        const merging = this.addTile(before[source], cell, "merging");
        slide(merging, source);
        pop.addEventListener("finish", () => merging.remove());
      }
    });
    if (spawned !== null) grow(tiles[spawned], [0, 1]);
  }
}
