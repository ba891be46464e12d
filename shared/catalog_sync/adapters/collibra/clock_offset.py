"""Collibra's clock, as the `Date` header of an answer shows it."""

from datetime import UTC
from email.utils import parsedate_to_datetime

from catalog_sync.ports.collibra import ClockOffset

MAX_OFFSET_SECONDS = 31 * 86400
"""A date further off is taken for a fault of the header. Following it would cost a call for each window in between."""


def offset_of(header: str, sent: float, received: float) -> ClockOffset | None:
    """The header is cut to a whole second, and was written at some time between our sending and our receiving."""
    try:
        date = parsedate_to_datetime(header)
        theirs = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    if abs(theirs - received) > MAX_OFFSET_SECONDS:
        return None
    return ClockOffset(least=theirs - received, most=theirs + 1 - sent)
