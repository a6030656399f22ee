"""What evaluators and ``applicable`` callbacks return."""

from __future__ import annotations

from collections.abc import Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Verdict = Literal["invalid", "reached", "not_reached", "not_required"]

_VERDICTS = ("invalid", "reached", "not_reached", "not_required")


class Evaluation:
    """An evaluator's metrics, and its verdict on the result."""

    __slots__ = ("metrics", "verdict")

    def __init__(self, metrics: Mapping[str, Any], verdict: Verdict) -> None:
        if not isinstance(metrics, Mapping):
            raise TypeError(f"Evaluation(metrics, verdict) takes a dict of metrics first, not {type(metrics).__name__}")
        if not isinstance(verdict, str) or verdict not in _VERDICTS:
            raise ValueError(f"the verdict {verdict!r} is not one of {', '.join(map(repr, _VERDICTS))}")
        self.metrics = metrics
        self.verdict = verdict

    def __repr__(self) -> str:
        return f"Evaluation({self.metrics!r}, {self.verdict!r})"


class Exclusion:
    """A method's statement that it cannot do a configuration: a short code, and a reason for people."""

    __slots__ = ("code", "message")

    def __init__(self, code: str, message: str) -> None:
        if not (isinstance(code, str) and code and isinstance(message, str)):
            raise TypeError('Exclusion takes a code and a message, such as Exclusion("too_large", "at most 100 rows")')
        self.code = code
        self.message = message

    def __repr__(self) -> str:
        return f"Exclusion({self.code!r}, {self.message!r})"
