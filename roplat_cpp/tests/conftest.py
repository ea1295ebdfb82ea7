import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def tmp_path():
    """Not pytest's own, which would keep the large libraries after the run."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)
