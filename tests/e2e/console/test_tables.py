import pytest

from catalog_sync.rules.model.table_state import TableState
from catalog_sync.usecases.state.documents import TABLE_STATES
from tests.e2e.console.support import visit
from tests.e2e.estates import estate

NAMED = ["acme>mart>Orders_daily", "acme>sales>orders", "orders-eu>x>items", "orders-eu>x>orders"]


@pytest.fixture
def deployment(deploy):
    deployment = deploy(estate())
    store = deployment.functions.services("api").store
    store.commit([TABLE_STATES.put(TableState(path)) for path in [*NAMED, *(f"acme>bulk>t{n:03}" for n in range(400))]])
    return deployment


def found(page):
    return page.texts("//td")


def test_a_table_is_found_once_by_its_name_or_its_path(deployment):
    def search(text):
        return sorted(found(visit(deployment, "/tables", search=text)))

    assert search("orders") == NAMED
    assert search("ORDERS_") == search("acme>m") == ["acme>mart>Orders_daily"]
    assert search("sales>orders") == search("acme>sales>orders") == ["acme>sales>orders"]
    assert search("%") == []


@pytest.mark.parametrize("search", ["t1", "acme>bulk>t1"])
def test_a_page_reads_only_what_it_shows(deployment, monkeypatch, search):
    store, read = deployment.functions.services("api").store, []
    scan = store.scan
    monkeypatch.setattr(store, "scan", lambda *given, **more: read.append(scan(*given, **more)) or read[-1])
    first = visit(deployment, "/tables", search=search)
    assert sum(map(len, read)) == 51
    second = first.follow("Next page »")
    assert found(first) + found(second) == [f"acme>bulk>t{n}" for n in range(100, 200)]
    assert "Next page" not in second.text


def test_a_table_that_was_never_synced_can_still_be_explained(deployment):
    page = visit(deployment, "/tables", search="acme>new>café 1").follow("acme>new>café 1")
    assert "No mapping or glossary is saved" in page.text
