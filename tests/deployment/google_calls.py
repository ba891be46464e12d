"""Finds the Google calls in the adapters' source, by the method names of the clients that they import."""

import ast
import importlib
import inspect
import itertools

from tests.deployment.applied import ROOT

ADAPTERS = ROOT / "shared" / "catalog_sync" / "adapters"
# Objects of ours whose methods share a name with a client's, such as `query` and `write`.
OUR_OWN = {"self", "self._firestore", "self._chunks", "site.catalog"}


def calls_in(sources):
    trees = [ast.parse(source) for source in sources]
    methods = {method for tree in trees for client in _clients(tree) for method in _remote_methods(client)}
    return methods & {name for tree in trees for name in _names(tree)}


def adapter_sources():
    """Of the adapters that touch Google; the others have methods of their own with names such as `commit`."""
    sources = (path.read_text() for path in ADAPTERS.rglob("*.py"))
    return [source for source in sources if "google" in source]


def _clients(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("google.cloud"):
            module = importlib.import_module(node.module)
            yield from (getattr(module, alias.name) for alias in node.names if alias.name.endswith("Client"))


def _remote_methods(client):
    methods = inspect.getmembers(client, inspect.isfunction)
    return {name for name, method in methods if name[0] != "_" and "timeout" in inspect.signature(method).parameters}


def _names(tree):
    """Attributes, and what could be handed to getattr: strings, and f-strings filled in with the file's strings."""
    nodes = list(ast.walk(tree))
    words = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    yield from words
    yield from (node.attr for node in nodes if isinstance(node, ast.Attribute) and not _on_our_own(node))
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "getattr":
            for name in (each for each in node.args[1:2] if isinstance(each, ast.JoinedStr)):
                parts = ([part.value] if isinstance(part, ast.Constant) else words for part in name.values)
                yield from map("".join, itertools.product(*parts))


def _on_our_own(attribute):
    return ast.unparse(attribute.value) in OUR_OWN
