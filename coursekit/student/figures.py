"""Showing a plot together with a description for those who cannot see it."""

import base64
import html
import io
from collections.abc import Callable
from typing import Any


def show_figure(alt: str) -> None:
    """Display pyplot's current figure with alternative text, and close it."""
    from IPython.display import display

    # HTML, because JupyterLab drops the alternative text of a plain image output.
    display({"text/html": _take_figure(alt), "text/plain": f"[Figure: {alt}]"}, raw=True)


def show_sliders(draw: Callable[..., str], **sliders: Any) -> None:
    """Display ipywidgets sliders over a figure that is redrawn whenever one is let go.

    `draw` takes the sliders' values by name, plots with pyplot, and returns the alternative text.
    """
    from IPython.display import display
    from ipywidgets import HTML, VBox

    # Not `interact`: in answering its Output widget, nbconvert can miss the cell's reply and hang.
    picture = HTML()

    def redraw(_change: object = None) -> None:
        alt = draw(**{name: slider.value for name, slider in sliders.items()})
        picture.value = _take_figure(alt)

    redraw()
    for name, slider in sliders.items():
        slider.description = slider.description or name
        slider.continuous_update = False
        slider.observe(redraw, "value")
    display(VBox([*sliders.values(), picture]))


def _take_figure(alt: str) -> str:
    """Close pyplot's current figure, and return it as an HTML image."""
    import matplotlib.pyplot as plt

    buffer = io.BytesIO()
    plt.savefig(buffer, format="png", bbox_inches="tight", facecolor="white")
    plt.close()
    source = "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
    return f'<img alt="{html.escape(alt)}" style="max-width: 100%" src="{source}">'
