"""Where the folders that come with coursekit are."""

from pathlib import Path


def shipped(folder: str) -> Path:
    # Installed, every folder is in the package. In a checkout, some stand beside it.
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
