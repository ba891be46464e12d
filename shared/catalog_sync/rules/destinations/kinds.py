"""Lists the kinds of destination that a mapping can name, and tells which of them a `to:` or a stored key is."""

from collections.abc import Iterable

from catalog_sync.rules.destinations.aspect_field import AspectField
from catalog_sync.rules.destinations.bigquery import BigQueryDestination
from catalog_sync.rules.destinations.description import Description
from catalog_sync.rules.destinations.destination import Destination
from catalog_sync.rules.destinations.label import Label
from catalog_sync.rules.destinations.overview import Overview

BIGQUERY_KINDS: tuple[type[BigQueryDestination], ...] = (Description, Label)
KINDS: tuple[type[Destination], ...] = (*BIGQUERY_KINDS, Overview, AspectField)


def kind_of(text: str) -> type[Destination]:
    """Raises ValueError, with a message for the user, if the text is of no kind."""
    for kind in KINDS:
        if kind.recognizes(text):
            return kind
    bigquery_forms = " nor ".join(kind.form for kind in BIGQUERY_KINDS)
    raise ValueError(
        f"{text!r} is neither {bigquery_forms} nor of the form {AspectField.form},"
        " with the project and location in lower case."
    )


def aspect_types_behind(texts: Iterable[str]) -> list[str]:
    """Returns each aspect type that these `to:` values or stored keys need, once."""
    names = []
    for text in texts:
        if name := kind_of(text).aspect_type_name(text):
            names.append(name)
    return list(dict.fromkeys(names))
