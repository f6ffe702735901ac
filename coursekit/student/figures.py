"""Showing a plot together with a description for those who cannot see it."""

import base64
import html
import io


def show_figure(alt: str) -> None:
    """Display pyplot's current figure with alternative text, and close it."""
    import matplotlib.pyplot as plt
    from IPython.display import display

    buffer = io.BytesIO()
    plt.savefig(buffer, format="png", bbox_inches="tight", facecolor="white")
    plt.close()
    source = "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
    # HTML, because JupyterLab drops the alternative text of a plain image output.
    image = f'<img alt="{html.escape(alt)}" src="{source}">'
    display({"text/html": image, "text/plain": f"[Figure: {alt}]"}, raw=True)
