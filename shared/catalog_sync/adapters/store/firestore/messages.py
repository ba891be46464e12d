"""The parts of Firestore's requests, as the dictionaries that its protocol buffers are made from."""

import hashlib
from collections.abc import Iterable
from typing import Any, TypeAlias

from catalog_sync.ports.errors import Contended
from catalog_sync.ports.store import ABSENT, FORMAT, Index, Put, Write

TAG_BYTES = 16

Message: TypeAlias = dict[str, Any]
Stored: TypeAlias = Any
"""A document as a bare protocol buffer, which takes a fraction of the CPU that the client's wrappers do."""


def fields_of(put: Put) -> Message:
    fields: Message = {index: {"bytes_value": value.encode()} for index, value in put.indexes.items()}
    fields |= stamps(put.expires)
    if put.tags:
        fields["tags"] = tag_array(put.tags)
    return fields


def stamps(expires: float | None) -> Message:
    fields: Message = {"format": {"integer_value": FORMAT}}
    if expires is not None:
        fields["expires"] = {"timestamp_value": {"seconds": int(expires) + 1}}
    return fields


def tag_array(tags: Iterable[str]) -> Message:
    # As digests, the most tags that a document may have still fit in it.
    digests = (hashlib.blake2b(tag.encode(), digest_size=TAG_BYTES).digest() for tag in dict.fromkeys(tags))
    return {"array_value": {"values": [{"bytes_value": digest} for digest in digests]}}


def version_of(stored: Stored) -> str:
    return str(stored.update_time.seconds * 10**6 + stored.update_time.nanos // 1000)


def precondition(write: Write) -> Message:
    if write.expect is None:
        return {}
    if write.expect == ABSENT:
        return {"current_document": {"exists": False}}
    if not write.expect.isdecimal() or len(write.expect) != 16:
        raise Contended(f"{write.collection}/{write.key} never had that version")
    seconds, microseconds = divmod(int(write.expect), 10**6)
    return {"current_document": {"update_time": {"seconds": seconds, "nanos": microseconds * 1000}}}


def deletions(names: Iterable[str]) -> list[Message]:
    return [{"delete": name} for name in names]


def query_of(collection: str, where: Message) -> Message:
    return {"from_": [{"collection_id": collection}], "where": where}


def field_filter(field: str, operator: str, value: Message) -> Message:
    return {"field_filter": {"field": {"field_path": field}, "op": operator, "value": value}}


def starts_with(index: Index, prefix: str) -> Message:
    low, high = prefix_range(prefix)
    bounds = [
        field_filter(index, "GREATER_THAN_OR_EQUAL", {"bytes_value": low}),
        field_filter(index, "LESS_THAN", {"bytes_value": high}),
    ]
    return {"composite_filter": {"op": "AND", "filters": bounds}}


def prefix_range(prefix: str) -> tuple[bytes, bytes]:
    # No UTF-8 text holds the byte 0xFF.
    return prefix.encode(), prefix.encode() + b"\xff"


def id_of(name: str) -> str:
    return name.rpartition("/")[2]
