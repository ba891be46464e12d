"""The Authorization header that all threads share: an OAuth token, or a user's name and password."""

import math
import threading
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import requests

from catalog_sync.adapters.collibra.http import configured, is_passing, reaching, refuse_redirect
from catalog_sync.ports.errors import COLLIBRA, Forbidden, Refused, ServiceError, Unavailable
from catalog_sync.ports.pacing import Clock

TOKEN_PATH = "/rest/oauth/v2/token"
RENEW_EARLY_SECONDS = 30


@dataclass(frozen=True, eq=False)
class Grant:
    header: str = field(repr=False)
    secret: str = field(repr=False)
    renew_at: float = math.inf

    def hide(self, text: str) -> str:
        return text.replace(self.header.partition(" ")[2], "***").replace(self.secret, "***")


class SignIn:
    def __init__(self, url: str, credentials: Callable[[], Mapping[str, str]], clock: Clock, timeout: float) -> None:
        self._url = url
        self._read_credentials = credentials
        self._clock = clock
        self._timeout = timeout
        self._lock = threading.Lock()
        self._credentials: Mapping[str, str] | None = None
        self._grant: Grant | None = None
        self._failure: ServiceError | None = None

    def grant(self, rejected: Grant | None = None) -> Grant:
        """Of the threads that find one grant expired or rejected, the first renews it for all, or fails for all."""
        earlier_failure = self._failure
        with self._lock:
            if rejected and rejected is self._grant:
                self._grant = self._credentials = None
            if self._grant and self._clock.now() < self._grant.renew_at:
                return self._grant
            if self._failure and self._failure is not earlier_failure:
                raise type(self._failure)(self._failure.service, self._failure.detail)
            try:
                self._grant = self._renew()
            except ServiceError as failure:
                self._failure = failure
                raise
            return self._grant

    def _renew(self) -> Grant:
        if self._credentials is not None:
            with suppress(Forbidden):  # They may have been rotated since we read them.
                return self._sign_in(self._credentials)
        self._credentials = None
        credentials = self._read_credentials()
        grant = self._sign_in(credentials)
        self._credentials = credentials
        return grant

    def _sign_in(self, credentials: Mapping[str, str]) -> Grant:
        if credentials.get("client_id") and credentials.get("client_secret"):
            return self._fetch_token(credentials["client_id"], credentials["client_secret"])
        if credentials.get("username") and credentials.get("password"):
            pair = f"{credentials['username']}:{credentials['password']}"
            return Grant(f"Basic {b64encode(pair.encode()).decode()}", credentials["password"])
        raise Forbidden(COLLIBRA, "Its credentials must be client_id and client_secret, or username and password.")

    def _fetch_token(self, client_id: str, secret: str) -> Grant:
        from authlib.integrations.requests_client import OAuth2Session, OAuthError

        asked_at = self._clock.now()
        oauth = OAuth2Session(client_id, secret, token_endpoint_auth_method="client_secret_post")
        oauth.register_compliance_hook("access_token_response", _accepted)
        try:
            with configured(oauth, self._url), reaching(self._url):
                token = oauth.fetch_token(
                    self._url + TOKEN_PATH,
                    grant_type="client_credentials",
                    timeout=self._timeout,
                    allow_redirects=False,
                )
            lifetime = float(token.get("expires_in") or math.inf)
            renew_at = asked_at + lifetime - min(RENEW_EARLY_SECONDS, lifetime / 2)
            return Grant("Bearer " + token["access_token"], secret, renew_at)
        except (OAuthError, KeyError, TypeError, ValueError):
            raise Unavailable(COLLIBRA, f"{TOKEN_PATH} answered with no token.") from None


def _accepted(response: requests.Response) -> requests.Response:
    status = response.status_code
    refuse_redirect(response)
    if is_passing(response):
        raise Unavailable(COLLIBRA, f"{TOKEN_PATH} answered {status}.")
    if status in (400, 401, 403):
        raise Forbidden(COLLIBRA, f"It rejected the client ID and secret ({status}). Check them, or make a new secret.")
    if not response.ok:
        raise Refused(COLLIBRA, f"{TOKEN_PATH} answered {status}. Check CATALOG_SYNC_COLLIBRA_URL.")
    return response
