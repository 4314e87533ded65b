"""A full-screen board in the terminal, which is put back as it was on any exit."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from prompt_toolkit.application import Application
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.output import ColorDepth

from .._common import signals
from .._views import text
from .._views.palette import Snapshot

QUIT_KEYS = ("q", "escape", "c-c", "c-d")
ENDING_SIGNALS = signals.ENDING + ([signal.SIGQUIT] if hasattr(signal, "SIGQUIT") else [])


class Scene(NamedTuple):
    header: str
    snapshot: Snapshot
    status: str


def run(
    scene: Callable[[], Scene],
    keys: Mapping[str, Callable[[], object]],
    help_line: str,
    background: Callable[[Callable[[], None]], Awaitable[None]] | None = None,
) -> None:
    """Shows `scene` until the user quits. `background` runs meanwhile, and gets a redraw."""
    shows_help = True

    def content() -> ANSI:
        header, snapshot, status = scene()
        lines, columns = application.output.get_size()
        board = text.draw(snapshot, columns, lines - 5)
        return ANSI(f"\x1b[1m{header}{text.RESET}\n\n{board}\n\n{status}\n{help_line * shows_help}")

    def finish(error: BaseException | None = None) -> None:
        if not application.is_done:
            application.exit(exception=error) if error else application.exit()

    def press(event: KeyPressEvent) -> None:
        nonlocal shows_help
        key = event.key_sequence[0].key
        name = str(getattr(key, "value", key)).lower()
        shows_help = name not in keys
        # Escape followed by more is a key that has no name, and not a wish to quit.
        if name in QUIT_KEYS and not (name == "escape" and event.app.key_processor.input_queue):
            finish()
        elif name in keys:
            try:
                keys[name]()
            except Exception as error:
                finish(error)

    async def main() -> None:
        loop = asyncio.get_running_loop()

        def end(number: int, _frame: object) -> None:
            loop.call_soon_threadsafe(finish, SystemExit(128 + number))

        with signals.handled(ENDING_SIGNALS, end):
            try:
                await application.run_async(pre_run=start_work)
            except EOFError:
                raise SystemExit(129) from None  # The terminal is gone, as with SIGHUP.

    def start_work() -> None:
        application.create_background_task(work())

    async def work() -> None:
        try:
            if background:
                await background(application.invalidate)
        except Exception as error:
            finish(error)

    bindings = KeyBindings()
    # By name too, or the library's own bindings would take some of them.
    for key in ("<any>", "<sigint>", *QUIT_KEYS, *keys):
        bindings.add(key, eager=True)(press if key != "<sigint>" else lambda _: finish())
    has_true_colour = os.environ.get("COLORTERM") in ("truecolor", "24bit")
    application: Application[None] = Application(
        Layout(Window(FormattedTextControl(content), always_hide_cursor=True)),
        key_bindings=bindings,
        full_screen=True,
        color_depth=ColorDepth.from_env() or (ColorDepth.TRUE_COLOR if has_true_colour else None),
    )
    application.ttimeoutlen = 0.05
    asyncio.run(main())
