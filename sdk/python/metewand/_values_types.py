"""The kinds of value that Python has no type of its own for."""

from __future__ import annotations

TYPE_CHECKING = False  # Importing typing would slow the start of every worker.
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

TAG = "$mw"
SCALAR_TYPES = frozenset({float, int, str, bool, type(None)})


def resembles_tag(key: str) -> bool:
    """Report whether a key is one or more ``$`` and then ``mw``."""
    return key.endswith(TAG) and key.lstrip("$") == "mw"


class EncodingError(ValueError):
    """A value cannot be written or read. The message starts with its path."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.path = ""

    def within(self, step: str) -> EncodingError:
        """Put a step in front of the path, as the error leaves a container."""
        self.path = step + self.path
        return self

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}" if self.path else self.reason


class Factor(list["Any"]):
    """A list of labels drawn from ``levels``, with ``None`` for missing."""

    def __init__(
        self,
        labels: Iterable[Any] = (),
        levels: Iterable[Any] | None = None,
        ordered: bool = False,
    ) -> None:
        super().__init__(labels)
        self.levels = sorted(set(self) - {None}) if levels is None else list(levels)
        self.ordered = ordered

    @property
    def codes(self) -> list[int]:
        """Each label's position in ``levels``, or -1 where it is missing."""
        positions = {level: at for at, level in enumerate(self.levels)}
        if len(positions) != len(self.levels) or None in positions:
            raise EncodingError("a factor's levels must differ and not be None")
        positions[None] = -1
        try:
            return [positions[label] for label in self]
        except KeyError as error:
            raise EncodingError(f"the label {error} is not among the levels") from None

    def to_pandas(self) -> Any:
        """Return a ``pandas.Categorical``."""
        pandas = __import__("pandas")
        return pandas.Categorical.from_codes(self.codes, self.levels, self.ordered)

    def __repr__(self) -> str:
        labels = super().__repr__()
        return f"Factor({labels}, levels={self.levels!r}, ordered={self.ordered})"


class Table(dict[str, "Any"]):
    """A mapping of names to columns of equal length, in order.

    Numbers and booleans are NumPy arrays (lists without NumPy), text is a list
    with ``None`` for missing, and a factor is a :class:`Factor`.
    """

    _rows_without_columns = 0

    @property
    def rows(self) -> int:
        """The length of each column."""
        return next(map(len, self.values()), self._rows_without_columns)

    def copy(self) -> Table:
        """Return a table of the same columns."""
        table = Table(self)
        table._rows_without_columns = self._rows_without_columns
        return table

    def to_pandas(self) -> Any:
        """Return a ``pandas.DataFrame`` that holds a copy of the columns."""
        columns = {name: column.to_pandas() if isinstance(column, Factor) else column for name, column in self.items()}
        return __import__("pandas").DataFrame(columns, index=range(self.rows))

    def __missing__(self, name: str) -> Any:
        names = ", ".join(map(repr, list(self)[:20])) + ", ..." * (len(self) > 20)
        raise KeyError(f"the table has no column {name!r}; it has {names or 'none'}")

    def __repr__(self) -> str:
        return f"Table({super().__repr__()})"
