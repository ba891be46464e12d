from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest

from catalog_sync.ports.pacing import current_lane
from catalog_sync.settings import Settings
from tests.contract.clock import FakeClock
from tests.contract.google_adapters.world import Adapters, estate


@pytest.fixture
def start(monkeypatch):
    """Starts the stand-ins on an estate, and returns them with adapters that call them."""
    from catalog_sandbox.stand_ins import StandIns

    monkeypatch.delenv("PUBSUB_EMULATOR_HOST", raising=False)
    with ExitStack() as stack:

        def start(given=None, *, lag_s=0, **settings):
            clock = FakeClock()
            stand_ins = stack.enter_context(StandIns(given or estate(), now=clock.now, lag_s=lag_s))
            named = {key.removeprefix("CATALOG_SYNC_").lower(): text for key, text in stand_ins.environment().items()}
            return stand_ins, Adapters(Settings(**named | settings), clock)

        yield start


@pytest.fixture
def scripted():
    """Adapters on a gRPC server with just these methods, for answers that the stand-ins never give."""
    with ExitStack() as stack:

        def scripted(service, **methods):
            server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(service, methods)])
            endpoint = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
            server.start()
            stack.callback(server.stop, 0)
            settings = Settings(project="acme", google_endpoint=endpoint, bigquery_endpoint=f"http://{endpoint}")
            return Adapters(settings, FakeClock())

        yield scripted


@pytest.fixture
def bulk_lane():
    token = current_lane.set("bulk")
    yield
    current_lane.reset(token)
