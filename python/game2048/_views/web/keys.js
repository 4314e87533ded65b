// The keyboard. While the focus is in a widget, the notebook's one-key shortcuts must not run.

// `find` gives the handler for a key event, if there is one. `board` is what holds the focus.
function takeKeys(root, board, find) {
  const focusBoard = () => board.focus({ preventScroll: true });
  let clickedMenu = null;

  // A click anywhere leaves the focus on the board. A menu needs it to stay open, and so keeps it.
  root.tabIndex = -1;
  root.addEventListener("focus", focusBoard);
  root.addEventListener("pointerdown", ({ target }) => {
    if (target.matches("select")) clickedMenu = target;
    else if (board.contains(target)) focusBoard();
  });
  root.addEventListener("click", ({ target, detail }) => {
    if (detail > 0 && target.matches("button")) focusBoard();
  });
  root.addEventListener("focusout", ({ target }) => {
    if (target === clickedMenu) clickedMenu = null;
  });
  // The notebook would take the focus for its cell.
  root.addEventListener("mousedown", (event) => event.stopPropagation());

  // JupyterLab hears keys as they bubble up. Its attribute data-lm-suppress-shortcuts is of no use
  // here: on the focused element it stops Ctrl+S too, and further out it stops no one-key shortcut.
  root.addEventListener("keydown", (event) => {
    const edit = editOf(event);
    if (!edit && isForTheNotebook(event)) return;
    const isForControl = event.target !== clickedMenu && worksControl(event);
    const handler = !isForControl && find(edit ? { key: edit } : event);
    if (event.key === "Escape" && !handler) return root.closest(".jp-Cell")?.focus({ preventScroll: true });
    event.stopPropagation();
    const wouldScroll = !isForControl && (event.key === " " || arrowOf(event.key) >= 0);
    if (handler || wouldScroll || edit) event.preventDefault();
    if (!handler) return;
    focusBoard();
    handler();
  });
}

// The notebook would apply these to the cell's code. It knows them by `keyCode`, on every keyboard.
function editOf({ keyCode, ctrlKey, metaKey, altKey, shiftKey }) {
  if (!(ctrlKey || metaKey) || altKey) return null;
  return { Z: shiftKey ? "Redo" : "Undo", Y: "Redo" }[String.fromCharCode(keyCode)];
}

function isForTheNotebook({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  return ctrlKey || metaKey || altKey || (key === "Enter" && shiftKey) || /^F\d+$/.test(key);
}

// Whether the focused button, menu or slider has a use of its own for the key.
function worksControl({ key, target }) {
  if (key === "Enter" || key === " ") return target.matches("button, select");
  return target.matches("select, input") && /^(Arrow|Home|End)/.test(key);
}

// The direction of an arrow key, or -1.
function arrowOf(key) {
  return DIRECTIONS.findIndex((name) => key === `Arrow${name}`);
}
