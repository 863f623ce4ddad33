"""The public cohorts that are kept beside the checkout and are not part of the project."""

import os
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def missing(reason):
    """Skip a test whose data or program is absent, except in CI, where it must run."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared_path(name):
    path = SHARED / name
    if not path.exists():
        missing(f"../shared/{name} is absent")
    return path


def shared_table(name, **options):
    return pd.read_csv(shared_path(f"data/{name}.csv.gz"), **options)
