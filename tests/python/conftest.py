from pathlib import Path

import pytest
from support import EXPENSE

import knowable


@pytest.fixture
def store(tmp_path: Path) -> knowable.Store:
    """The expense example, in `tmp_path`."""
    store = knowable.Store(tmp_path)
    store.load(EXPENSE / "evidence.jsonl")
    return store
