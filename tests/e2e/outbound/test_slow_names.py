"""While one thread waits for a configuration's names, others go on or share its answer."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from catalog_sync.ports.errors import COLLIBRA, Unavailable
from catalog_sync.usecases.config import config_cache
from tests.e2e.estates import ORDERS, STATUS, config
from tests.e2e.outbound.support import accepted

PATIENCE = 3


class SlowCall:
    """Holds back the first call of a method until it is released."""

    def __init__(self, monkeypatch, adapter, method, error=None):
        self.calls = 0
        self.began = Event()
        self.release = Event()
        self._real = getattr(adapter, method)
        self._error = error
        monkeypatch.setattr(adapter, method, self)

    def __call__(self, *arguments):
        self.calls += 1
        if self.calls == 1:
            self.began.set()
            self.release.wait(2 * PATIENCE)
            if self._error:
                raise self._error
        return self._real(*arguments)


@pytest.fixture
def app(deploy):
    return deploy(accepted(ORDERS), config(STATUS))


@pytest.fixture
def services(app):
    return app.functions.services("worker")


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


@pytest.mark.parametrize(("adapter", "method"), [("collibra", "vocabulary"), ("catalog", "aspect_type")])
def test_work_that_needs_no_fresh_names_does_not_wait_for_them(app, services, pool, monkeypatch, adapter, method):
    slow = SlowCall(monkeypatch, getattr(services, adapter), method)
    refreshing = pool.submit(config_cache.config_at_version, services, 1, app.clock.now())
    assert slow.began.wait(PATIENCE)

    assert pool.submit(config_cache.current_config, services).result(PATIENCE).version == 1
    resolved = pool.submit(config_cache.config_at_version, services, 1).result(PATIENCE)
    asked = app.clock.now()
    second = pool.submit(config_cache.with_fresh_aspect_types, services, resolved, asked).result(PATIENCE)
    assert second.names.aspect_types_loaded >= asked

    slow.release.set()
    names = refreshing.result(PATIENCE).names
    assert names.loaded > resolved.names.loaded
    assert config_cache.current_config(services).names.aspect_types_loaded >= asked


def test_a_slow_second_opinion_holds_up_nothing_and_undoes_no_refresh(app, services, pool, monkeypatch):
    resolved = config_cache.config_at_version(services, 1)
    slow = SlowCall(monkeypatch, services.catalog, "aspect_type")
    asked = app.clock.now()
    opinions = [pool.submit(config_cache.with_fresh_aspect_types, services, resolved, asked) for _ in range(4)]
    assert slow.began.wait(PATIENCE)

    refreshed = pool.submit(config_cache.config_at_version, services, 1, asked).result(PATIENCE)
    slow.release.set()

    assert all(each.result(PATIENCE).names.aspect_types_loaded >= asked for each in opinions)
    assert config_cache.current_config(services).names == refreshed.names
    assert slow.calls == 2


@pytest.mark.parametrize("error", [None, Unavailable(COLLIBRA, "503")])
def test_threads_that_need_fresh_names_share_one_call_even_if_it_fails(app, services, pool, monkeypatch, error):
    slow = SlowCall(monkeypatch, services.collibra, "vocabulary", error)
    app.clock.skip(600)
    due = app.clock.now()
    asking = [pool.submit(config_cache.config_at_version, services, 1) for _ in range(8)]
    assert slow.began.wait(PATIENCE)
    time.sleep(0.3)
    slow.release.set()

    assert [each.exception(PATIENCE) for each in asking] == [error] * 8
    assert slow.calls == 1
    assert config_cache.config_at_version(services, 1).names.loaded >= due


def test_a_slow_answer_for_an_old_version_does_not_bring_it_back(app, services, pool, monkeypatch):
    slow = SlowCall(monkeypatch, services.collibra, "vocabulary")
    old = pool.submit(config_cache.config_at_version, services, 1, app.clock.now())
    assert slow.began.wait(PATIENCE)
    app.save(config(STATUS, scope={"exclude": ["acme"]}))

    new = pool.submit(config_cache.config_at_version, services, 2, app.clock.now()).result(PATIENCE)
    slow.release.set()

    assert old.result(PATIENCE).version == 1
    assert config_cache.current_config(services) is new
