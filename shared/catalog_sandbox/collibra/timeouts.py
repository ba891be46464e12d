"""Switches that make large reads time out. Collibra does not say which do, or in what form, so all are off."""

import time
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

from catalog_sandbox.collibra.wire import Request, Response

Form = Literal["error", "partial", "504", "408", "silence"]


@dataclass(slots=True)
class Timeouts:
    form: Form = "504"
    """`error` is a GraphQL error in a 200, and `partial` has half of the rows beside it. REST gives 504 for both."""
    silence_seconds: float = 1
    """How long `silence` lasts, in real time, before a 504 that the client should not have waited for."""
    rows: float = inf
    """The most rows in any one list of an answer, be that GraphQL's or a page of the history."""
    filter_values: float = inf
    """The longest list in the filter of a GraphQL query's own rows."""
    history_seconds: float = inf
    """The longest stretch of history that may be asked for."""

    def applied_to(self, request: Request, response: Response) -> Response:
        if self.rows == self.filter_values == self.history_seconds == inf or not self._is_too_large(request, response):
            return response
        if self.form == "silence":
            time.sleep(self.silence_seconds)
        if self.form in ("error", "partial") and "data" in response.body:
            return self._graphql_error(response.body["data"])
        return Response(408 if self.form == "408" else 504, {})

    def _is_too_large(self, request: Request, response: Response) -> bool:
        if response.status != 200:
            return False
        if request.path.endswith("/activities"):
            start = float(request.query.get("startDate", [0])[0])
            end = float(request.query.get("endDate", [inf])[0])
            return (end - start) / 1000 > self.history_seconds or len(response.body["results"]) > self.rows
        if "data" not in response.body:
            return False
        variables = request.json().get("variables") or {}
        filters = [variables.get(root) for root in ("assets", "domains", "communities")]
        return max(map(_longest_list, filters)) > self.filter_values or _longest_list(response.body) > self.rows

    def _graphql_error(self, data: dict[str, list[Any]]) -> Response:
        error = {"message": "The query timed out.", "extensions": {"classification": "DataFetchingException"}}
        if self.form == "error":
            return Response(200, {"errors": [error], "data": None})
        return Response(200, {"errors": [error], "data": {key: rows[: len(rows) // 2] for key, rows in data.items()}})


def _longest_list(value: object) -> int:
    if isinstance(value, dict):
        return max(map(_longest_list, value.values()), default=0)
    if isinstance(value, list):
        return max([len(value), *map(_longest_list, value)])
    return 0
