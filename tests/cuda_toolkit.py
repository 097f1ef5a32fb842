"""The CUDA toolkit, which only some tests need."""

import os
from pathlib import Path

import pytest

HOME = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))

needs_toolkit = pytest.mark.skipif(not (HOME / "bin" / "ptxas").exists(), reason=f"no CUDA toolkit in {HOME}")
