"""Short, stable names for things whose own names are long or hold awkward characters."""

import hashlib


def digest(*parts: object) -> str:
    """Stored keys and link IDs are made with this, so its output must never change."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="surrogatepass")).hexdigest()[:32]
