"""Python's many kinds of arrays and tables, in the few forms that the native module reads."""

import html
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_REAL_KINDS = "biuf"
_SECOND = np.timedelta64(1, "s")
_PAGE_HEIGHT_PIXELS = 800

# How pandas prints a missing value. A saved table has its other spellings too.
_MISSING = frozenset({"<NA>", "NaT", "nan", "None"})


def floats(name: str, value: Any) -> NDArray[np.float64]:
    """An aligned, row-major array of float64, with NaN for None and for masked entries."""
    try:
        array = np.asanyarray(value)
        if array.dtype.kind not in _REAL_KINDS + "O":
            raise TypeError(f"it holds {array.dtype.name}")
        if isinstance(array, np.ma.MaskedArray):
            array = np.ma.filled(array.astype(np.float64), np.nan)
        result = np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"`{name}` must be an array of real numbers: {error}") from None
    return result if result.flags.aligned else result.copy()


def named(values: Any) -> dict[str, Any] | None:
    """A mapping, or a row of a data frame, as a dict; None if its labels are not names."""
    items = dict(values.items())
    return items if any(isinstance(key, str) for key in items) else None


def columns(name: str, table: Any) -> Iterator[tuple[str, str, Any]]:
    """The name, the kind and the values of each column of a table."""
    for key, values in _items(name, table):
        yield str(key), *_column(values)


def _items(name: str, table: Any) -> list[tuple[Any, Any]]:
    if hasattr(table, "items"):
        items = list(table.items())
        index = getattr(table, "index", None)
        levels = [level for level in getattr(index, "names", ()) if level is not None]
        extra = [level for level in levels if level not in table]
        return items + [(level, table.index.get_level_values(level)) for level in extra]
    keys = getattr(getattr(table, "dtype", None), "names", None)
    keys = keys or getattr(table, "column_names", None) or getattr(table, "columns", None)
    if keys is None:
        raise TypeError(
            f"{name} must be a path, a dict of arrays or a data frame, not "
            f'{type(table).__name__}; name the columns, as in {{"x": x, "u": u}}'
        )
    return [(key, table[key]) for key in keys]


def _column(values: Any) -> tuple[str, Any]:
    try:
        array = np.asanyarray(values)
    except ValueError:  # Ragged, which matters only if the column is used.
        return "text", [str(cell) for cell in values]
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0] if isinstance(array, np.ma.MaskedArray) else np.ravel(array)
    if array.ndim != 1:
        return "misshapen", array.shape
    if array.dtype.kind in _REAL_KINDS:
        return "numbers", floats("a column", array)
    if array.dtype.kind == "M" and not np.isnat(array).all():
        array = array - array[~np.isnat(array)][0]
    if array.dtype.kind == "m":
        return "seconds", floats("a column", array / _SECOND)
    return "text", ["" if cell in _MISSING else cell for cell in map(str, array.tolist())]


def embedded(page: str) -> str:
    """A whole page as part of a notebook, whose own styles it must not touch."""
    style = f"width: 100%; height: {_PAGE_HEIGHT_PIXELS}px; border: 0"
    # Without a base of its own, the page's links to its sections would point into the notebook.
    page += '<base href="about:srcdoc">'
    return f'<iframe sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'
