"""The released version followed only the direct route, and took any Business Asset for a term."""

from tests.e2e.stored.support import deliver, deploy_recorded, recording
from tests.e2e.terms.support import SECRET, edit_assets, edit_terms, holders, kinds


def upgraded(deploy):
    app = deploy_recorded(deploy, "format-1-lineage")
    deliver(app, *recording("format-1-lineage")["tasks"])
    return app


def test_a_released_configuration_follows_the_default_routes_without_a_new_save(deploy):
    app = upgraded(deploy)
    app.patch({"collibra": {"data_attributes": {"Mail": {"terms": ["Privacy.Mail"]}}}})
    app.patch({"google": {"acme>sales>new": {"columns": {"x": {}}}}}, announce=False)
    edit_assets(app, {"new.x": {"data_attributes": ["Mail"], "categories": ["Privacy.Contact"]}})
    assert holders(app, "Privacy.Mail") == holders(app, "Privacy.Contact") == {"new.x"}


def test_a_report_that_was_linked_as_a_term_keeps_its_links_and_is_not_missing(deploy):
    app = upgraded(deploy)
    before = holders(app)
    edit_terms(app, {SECRET: {"type": "Report"}}, announce=False)

    assert (app.repair()["state"], holders(app)) == ("succeeded", before)
    assert before and "term_missing" not in kinds(app)
    [problem] = app.problems(kind="propagation")
    assert f"names '{SECRET}', but term_types does not count" in problem["message"]
