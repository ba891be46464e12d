"""How check and explain show the routes of terms."""

from tests.e2e.estates import GLOSSARY, ORDERS, STATUS, config, estate


def test_check_counts_by_route_and_explain_names_the_route(cli, remote):
    assets = {ORDERS: {"status": "Accepted"}, f"{ORDERS}>mail(column)": {"data_attributes": ["Mail"]}}
    collibra = {"data_attributes": {"Mail": {"terms": ["Privacy.Email"]}}}
    google = {ORDERS: {"columns": {"mail": {}}}}
    app = remote(estate(google, assets, collibra=collibra), config(STATUS, glossary=GLOSSARY))

    checked = cli("check").out
    assert "status -> acme.global.governance>status: a value on 1 of 2 assets" in checked
    assert "by route: direct (0), data_attribute (1), data_category (0)" in checked
    assert "Held by the route data_attribute, through Mail, on mail" in cli("explain", ORDERS).out
    page = app.api.get("/explain", query_string={"path": ORDERS})
    assert "holds it by the route" in page.text
