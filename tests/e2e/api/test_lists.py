import base64
from dataclasses import replace

from catalog_sync.rules.model.problems import Problem
from catalog_sync.usecases.state import problems
from tests.e2e.api.support import busy_deployment, lists
from tests.e2e.estates import STATUS, config, estate, standard_estate


def pages(deployment, url, size, **query):
    page = deployment.get(url, page_size=size, **query)
    yield page
    while "next_page_token" in page:
        page = deployment.get(url, page_size=size, page_token=page["next_page_token"], **query)
        yield page


def test_every_list_pages_without_loss_and_refuses_bad_paging(deploy):
    deployment = busy_deployment(deploy)
    tokens = (b"{}", b"[null,-1]", b'[["a","b/c"],0]', b'[["\\ud800","a"],0]')
    bad = [{"page_token": each} for each in ("x", "!!", "é", *(base64.urlsafe_b64encode(t).decode() for t in tokens))]
    bad += [{"page_size": each} for each in (0, -1, 1001, "many")]
    for url, key, query in lists(deployment):
        whole = deployment.get(url, page_size=1000, **query)
        assert len(whole[key]) > 1 and "next_page_token" not in whole, url
        for size in (1, 2):
            cut = [page[key] for page in pages(deployment, url, size, **query)]
            assert cut == [whole[key][start : start + size] for start in range(0, len(whole[key]), size)], url
        assert {deployment.api.get(url, query_string=query | each).status_code for each in bad} == {422}, url


def test_changes_made_between_two_pages_neither_repeat_nor_hide_any(deploy):
    deployment = deploy(standard_estate(1, 5), config(STATUS))
    deployment.sync()
    query = {"path": "acme>sales>t0"}
    before, paging = deployment.changes(**query), pages(deployment, "/v1/changes", 2, **query)
    first = next(paging)
    deployment.edit_asset("acme>sales>t0", {"status": "Obsolete"})
    assert [change for page in (first, *paging) for change in page["changes"]] == before
    assert len(before) == 6


def test_one_cause_on_thousands_of_paths_is_one_problem(deploy):
    deployment = deploy(estate())
    services = deployment.functions.services("api")
    shared = [Problem("refused", f"acme>sales>t{n}", "No right.", cause="rights") for n in range(3000)]
    own = [Problem("column_not_found", f"acme>mart>wide>c{n}", f"No c{n}.") for n in range(250)]
    elsewhere = [Problem("unavailable", path, "Down.", cause="down") for path in ("a>b>c", "x>y>z")]
    for start in range(0, 3000, 250):
        problems.report(services, f"owner {start}", shared[start : start + 250])
    problems.report(services, "wide", own + elsewhere)

    assert deployment.get("/v1/status")["problems"] == {"column_not_found": 250, "refused": 1, "unavailable": 1}
    listed = [each for page in pages(deployment, "/v1/problems", 100) for each in page["problems"]]
    assert sorted(each["path"] for each in listed[:250]) == sorted(each.path for each in own)
    assert [(each["path"], each["count"]) for each in listed[250:]] == [("acme>sales", 3000), ("", 2)]
    for query in ({"kind": "refused"}, {"path": "acme>sales"}, {"kind": "refused", "path": "acme"}):
        (grouped,) = deployment.problems(**query)
        assert (grouped["message"], len(grouped["examples"])) == ("No right. It affects 3,000 paths.", 5)
    in_acme = [each for page in pages(deployment, "/v1/problems", 100, path="acme") for each in page["problems"]]
    assert in_acme == listed[:251]
    problems.report(services, "beside", [replace(shared[0], path=path) for path in ("acme>sales", "acme>sales2>t")])
    assert [each["count"] for each in deployment.problems(path="acme>sales")] == [3001]
    (one,) = deployment.problems(path="acme>sales>t29")
    assert (one["path"], one["count"], one["message"]) == ("acme>sales>t29", 1, "No right.")
