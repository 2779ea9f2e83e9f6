"""The options that a test's markers give."""

from typing import Any

import pytest

from ._errors import ZooletError


def marker_options(item: pytest.Item, name: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for marker in item.iter_markers(name):
        if marker.args:
            raise ZooletError(f"the {name} marker takes keyword arguments only")
        # The nearest marker comes first, and wins.
        options = {**marker.kwargs, **options}
    return options
