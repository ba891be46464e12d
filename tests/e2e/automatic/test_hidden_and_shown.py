"""Giving back view rights leaves no trace in Collibra's history, so only the repair can notice it."""

from tests.e2e.estates import ORDERS, STATUS, governance
from tests.e2e.terms.support import SECRET, holders, linking, synced, world


def hidden_and_purged(deploy):
    estate = world(held={"orders": [SECRET]})
    estate["collibra"]["assets"][f"BigQuery>{ORDERS}"] |= {"domain": "Small", "status": "Accepted"}
    app = synced(deploy, estate, linking(STATUS))
    set_hidden(app, True)
    app.repair()
    assert (governance(app.google(ORDERS)), holders(app)) == (None, set())
    return app


def set_hidden(app, hidden):
    app.patch({"collibra": {"domains": {"Small": {"hidden": hidden}}}}, announce=False)


def test_a_table_whose_assets_were_hidden_gets_everything_back_from_a_later_repair(deploy):
    app = hidden_and_purged(deploy)
    app.repair()

    set_hidden(app, None)
    app.repair()

    assert (governance(app.google(ORDERS)), holders(app)) == ({"status": "Accepted"}, {"orders"})
    assert app.problems() == []


def test_it_leaves_the_repairs_list_when_google_drops_it(deploy):
    app = hidden_and_purged(deploy)
    assert app.repair()["counts"]["total"] == 1

    app.edit_google(ORDERS, None, announce=False)
    app.repair()

    assert (app.repair()["counts"]["total"], app.problems()) == (0, [])
