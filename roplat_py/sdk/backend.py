"""The build backend: maturin's, once the mode that its sdists lose is restored."""

import os
from pathlib import Path

from maturin import *  # noqa: F403

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

_WRAPPER = Path(__file__).with_name("keep-library")
if not _WRAPPER.stat().st_mode & 0o100:
    _WRAPPER.chmod(0o755)
