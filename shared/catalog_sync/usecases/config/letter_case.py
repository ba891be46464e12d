"""Tells the configuration's patterns which datasets ignore letter case."""

import threading

from cachetools import TTLCache

from catalog_sync.ports.errors import Refused
from catalog_sync.rules.model.refs import TableRef
from catalog_sync.usecases.services import Services

_REMEMBERED_DATASETS = 10_000
_REMEMBERED_SECONDS = 60


class LetterCase:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._lock = threading.Lock()
        self._answers: TTLCache[str, bool] = TTLCache(_REMEMBERED_DATASETS, _REMEMBERED_SECONDS, services.clock.now)

    def is_ignored_at(self, path: str) -> bool:
        ref = TableRef.parse(path)
        if not ref.is_in_bigquery:
            return False
        with self._lock:
            answer = self._answers.get(ref.dataset)
        if answer is None:
            answer = self._look_up(ref.dataset)
            with self._lock:
                self._answers[ref.dataset] = answer
        return answer

    def _look_up(self, dataset: str) -> bool:
        try:
            return self._services.bigquery.dataset(dataset).is_case_insensitive
        except Refused:
            # An exclusion must not lapse while its dataset cannot be read.
            return True
