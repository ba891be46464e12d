"""Configurations that an earlier release accepted, and that a save would now refuse."""

import base64
import json
from dataclasses import replace

import pytest

from catalog_sync.usecases.state import problems
from catalog_sync.usecases.state.documents import CONFIGS
from tests.e2e.estates import GLOSSARY, ORDERS, STATUS, config
from tests.e2e.outbound.support import accepted, written

PAY, SCRATCH = "acme>hr>pay", "acme>tmp>scratch"


def stored_as(app, document):
    """Puts the document in the place of version 1, and starts the functions again."""
    store = app.functions.services("api").store
    text = document if isinstance(document, str) else json.dumps(document)
    store.commit([CONFIGS.put(replace(CONFIGS.one(store, "1"), sent=base64.b64encode(text.encode()).decode()))])
    app.restart()
    return text


@pytest.mark.parametrize(
    ("scope", "at", "expected"),
    [
        (None, "scope", {ORDERS, PAY, SCRATCH}),
        ({"include": None, "exclude": ["acme>tmp"]}, "scope.include", {ORDERS, PAY}),
        ({"exclude": ["acme.hr.*", "acme>tmp"]}, "scope.exclude[0]", {ORDERS, PAY}),
        ({"include": ["Acme>hr"]}, "scope.include[0]", set()),
    ],
)
def test_it_keeps_its_meaning_with_a_problem_until_a_corrected_one_is_saved(deploy, scope, at, expected):
    app = deploy(accepted(ORDERS, PAY, SCRATCH), config(STATUS))
    text = stored_as(app, config(STATUS, scope=scope))

    assert {change["path"] for change in app.plan()} == expected
    app.sync()
    assert written(app) == expected

    app.clock.skip(600)
    app.repair()
    assert app.put_config(text).status_code == 422
    assert [f"line 1, {at}:" in each["message"] for each in app.problems(kind="configuration")] == [True]

    app.save(config(STATUS))
    app.restart()
    app.repair()
    assert app.problems() == []
    assert app.api.get("/v1/config?version=1").text == text


def test_a_null_propagation_goes_on_propagating(deploy):
    world = accepted(ORDERS, PAY, lineage=[[PAY, ORDERS]])
    world["collibra"]["assets"][f"BigQuery>{PAY}"]["terms"] = ["Classification.Confidential"]
    app = deploy(world, config(glossary=GLOSSARY, propagation={}))
    stored_as(app, config(glossary=GLOSSARY, propagation=None))

    app.sync()

    assert app.google(ORDERS)["terms"] == app.google(PAY)["terms"] != []
    assert ["propagation" in each["message"] for each in app.problems(kind="configuration")] == [True]


def test_an_empty_file_is_reported_by_the_poller_alone(deploy):
    app = deploy(accepted(ORDERS), {})
    app.tick("poll")
    stored_as(app, "# Nothing yet\n")

    app.tick("poll")

    assert ["is empty" in each["message"] for each in app.problems(kind="configuration")] == [True]


def test_its_problem_does_not_outlive_a_save_that_comes_while_it_is_being_raised(deploy, monkeypatch):
    app = deploy(accepted(ORDERS), config(STATUS))
    stored_as(app, config(STATUS, scope=None))
    report = problems.report

    def after_a_save(*arguments):
        monkeypatch.undo()
        app.save(config(STATUS))
        report(*arguments)

    monkeypatch.setattr(problems, "report", after_a_save)
    app.repair()

    assert app.get("/v1/status")["config_version"] == 2
    assert app.problems(kind="configuration") == []
