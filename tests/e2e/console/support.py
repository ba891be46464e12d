"""Reads pages and sends their forms, as a browser without scripts would."""

import json
from base64 import b64encode
from dataclasses import replace

import lxml.html

from catalog_sandbox import demo
from catalog_sync import wiring
from catalog_sync.usecases.state.documents import CONFIGS
from tests.e2e.estates import DESCRIPTION, ORDERS, config, estate

TWO_WAY = config(DESCRIPTION, directions={"default": "BOTH_DIRECTIONS"})


def in_conflict(collibra="Says Collibra", google="Says Google"):
    return estate({ORDERS: {"description": google}}, {ORDERS: {"attributes": {"Description": collibra}}})


def demo_deployment(deploy):
    return deploy(json.loads(demo.ESTATE.read_text()), demo.CONFIG.read_text())


def store_unjudged(deployment, text):
    """Puts a document in the place of version 1, as if an earlier release had accepted it."""
    store = wiring.cloud(deployment.settings, "api", deployment.clock).store
    store.commit([CONFIGS.put(replace(CONFIGS.one(store, "1"), sent=b64encode(text.encode()).decode()))])
    deployment.restart()


class Page:
    def __init__(self, deployment, response):
        self.deployment, self.status, self.url = deployment, response.status_code, response.request.url
        assert response.mimetype == "text/html", response.text
        self.html = lxml.html.fromstring(response.text, base_url=self.url)

    @property
    def text(self):
        return self.texts("//main")[0]

    def texts(self, xpath):
        return [" ".join(each.text_content().split()) for each in self.html.xpath(xpath)]

    def typed(self, name):
        return self.html.get_element_by_id(name).value.removeprefix("\n")

    def follow(self, label):
        self.html.make_links_absolute()
        return visit(self.deployment, self.html.xpath("//a[normalize-space()=$label]/@href", label=label)[0])

    def press(self, label, **typed):
        button = self.html.xpath("//button[normalize-space()=$label or @aria-label=$label]", label=label)[0]
        form = next(button.iterancestors("form"))
        values = {name: value.replace("\n", "\r\n") for name, value in (dict(form.form_values()) | typed).items()}
        if "text" in values and "text" not in typed:
            values["text"] = values["text"].removeprefix("\r\n")
        sent = {"data" if form.method == "POST" else "query_string": values}
        url = button.get("formaction", form.get("action"))
        return Page(self.deployment, self.deployment.api.open(url, method=form.method, follow_redirects=True, **sent))


def visit(deployment, url, **query):
    return Page(deployment, deployment.api.get(url, query_string=query or None, follow_redirects=True))
