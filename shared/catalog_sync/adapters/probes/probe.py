"""How a probe is declared, and how its ending becomes a verdict.

A probe that returns says that its assumption holds, so it must first `need` material on which it could fail. The texts
that it returns, and gives to `need` and `expect`, go into bug reports: they must hold no name or value.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from catalog_sync.ports.errors import Forbidden, Refused, ServiceError, Throttled
from catalog_sync.ports.probes import Assumption, Finding

if TYPE_CHECKING:
    from catalog_sync.adapters.probes.site import Site

T = TypeVar("T")
Trial = Callable[["Site"], str | None]


class NotTriedError(Exception):
    """The message says what it would take."""


class FailedError(Exception):
    """The message says what was seen."""


def need(material: T | None, what: str) -> T:
    if not material:
        raise NotTriedError(what)
    return material


def expect(is_so: object, seen_otherwise: str) -> None:
    if not is_so:
        raise FailedError(seen_otherwise)


@contextmanager
def refusal_fails() -> Iterator[None]:
    """For the call whose acceptance is in question. A lacking permission settles nothing."""
    try:
        yield
    except Forbidden:
        raise
    except Refused as refused:
        raise FailedError("The call was refused.") from refused


@dataclass(frozen=True)
class Probe:
    assumption: Assumption
    trial: Trial

    def run(self, site: "Site") -> Finding:
        try:
            return Finding(self.assumption, "holds", self.trial(site) or "")
        except FailedError as failed:
            return Finding(self.assumption, "fails", str(failed), str(failed.__cause__ or ""))
        except NotTriedError as lack:
            return Finding(self.assumption, "not tried", f"It needs {lack}.")
        except ServiceError as error:
            return Finding(self.assumption, "not tried", f"It needs {_lacking(error)}.", str(error))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            return Finding(self.assumption, "fails", "An answer was not of the documented form.", repr(error))


class ProbeList:
    """A decorator that lists the probes of one service. A probe goes by its function's name."""

    def __init__(self, service: str) -> None:
        self.all: list[Probe] = []
        self._service = service

    def __call__(self, text: str, otherwise: str, silent: bool = False, safeguard: str = "") -> Callable[[Trial], None]:
        def add(trial: Trial) -> None:
            assumption = Assumption(trial.__name__, self._service, text, otherwise, silent, safeguard)
            self.all.append(Probe(assumption, trial))

        return add


def _lacking(error: ServiceError) -> str:
    if isinstance(error, Forbidden):
        return f"credentials or a permission for {error.service}"
    if isinstance(error, Throttled):
        return "quicker answers, since its time ran out"
    return f"an answer from {error.service}, where it got an error"
