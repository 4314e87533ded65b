"""What the plots share. Matplotlib is imported on first use."""

from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from .._common.extras import require
from .._common.files import check_writable, replacing
from .._common.types import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_picture(path: PathLike) -> str:
    """The format that `path` asks for. Fails now as drawing there would later."""
    require("matplotlib", "plot")
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg"):
        raise ValueError(f"a plot's path must end in .png, .svg, .pdf or .jpg, got {str(path)!r}")
    check_writable(path)
    return kind


def new_figure(width: float) -> "Figure":
    require("matplotlib", "plot")
    from matplotlib.figure import Figure

    # Not by way of pyplot, which would start a window system.
    figure = Figure(figsize=(width, 3.4), layout="constrained")
    vars(figure)["_repr_png_"] = partial(_png, figure)
    return figure


def _png(figure: "Figure") -> bytes:
    """What a notebook shows."""
    figure.savefig(picture := BytesIO(), format="png")
    return picture.getvalue()


def finish(figure: "Figure", path: PathLike | None) -> "Figure":
    if path is not None:
        kind = check_picture(path)
        with replacing(path) as file:
            figure.savefig(file, format=kind, dpi=120)
    return figure
