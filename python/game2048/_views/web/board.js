// What the games' boards share. page.py defines LOOKS, each cell's label and colours, before this
// file, and puts the game's own script after it.

// A slide takes this long, unless the next move is due sooner.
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

  // `budget` is the most time that the animation of the scene's move may take.
  show({ rows, columns, cells, move }, budget = Infinity) {
    if (rows !== this.rows || columns !== this.columns) this.layOut(rows, columns);
    cells.forEach((look, cell) => {
      const { shape, label } = LOOKS[look];
      this.cells[cell].setAttribute("aria-label", shape || label || "empty");
    });
    this.draw(cells, budget > 0 && !prefersStillness() ? move : null, budget);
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

  placeInWords(cell) {
    return `row ${Math.floor(cell / this.columns) + 1}, column ${(cell % this.columns) + 1}`;
  }

  addTile(face, cell, className = "tile") {
    const tile = element("div", className, { "data-cell": cell }, face);
    tile.style.transform = this.place(cell);
    this.tiles.append(tile);
    return tile;
  }
}
