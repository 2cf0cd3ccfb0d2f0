"""Downloads into the cache. A file is stored only after its content has been validated."""

import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlparse
from urllib.request import url2pathname

from grbplateau.errors import DownloadError, InputError, UnreachableError
from grbplateau.utils.filesystem import get_cache_path, get_writable_cache_path, write_atomically

if TYPE_CHECKING:
    import requests

REQUEST_TIMEOUT_SECONDS = 20.0
"""The time limit for a connection, and for each further part of a response."""
RETRY_DELAYS_SECONDS = (0.5, 2.0)
"""The delay before each retry."""
MAX_RETRY_AFTER_SECONDS = 10.0
"""The longest delay that a server's ``Retry-After`` header can request."""
FAILED_URL_COOLDOWN_SECONDS = 60.0
"""The time for which a URL that timed out is not requested again, so that a run of many bursts
waits for an unresponsive service only once."""

_cooldown_end_by_url: dict[str, float] = {}


def fetch_cached_file(
    cache_name: str,
    url: str,
    validate: Callable[[bytes], object],
    *,
    refresh: bool = False,
    json_body: Mapping[str, object] | None = None,
) -> Path:
    """Get a file from the cache, downloading it if it is absent or corrupt.

    Parameters
    ----------
    cache_name
        The file's path relative to the cache directory.
    url
        An HTTP or file URL, or a local path.
    validate
        Raises `InputError` for content that is not the expected file.
    refresh
        Download the file even if it is cached.
    json_body
        The body of a POST request. By default the request is a GET.

    Returns
    -------
    pathlib.Path
        The validated file.

    Raises
    ------
    DownloadError
        If the download fails or is invalid. A cached copy is left unchanged.
    """
    cached_path = get_cache_path(cache_name)
    if not refresh and cached_path.is_file() and _is_valid(cached_path.read_bytes(), validate):
        return cached_path
    content = _read_url(url, json_body)
    try:
        validate(content)
    except InputError as error:
        raise DownloadError(f"{url}: the download {error}") from error
    writable_path = get_writable_cache_path(cache_name)
    write_atomically(writable_path, content)
    return writable_path


def _is_valid(content: bytes, validate: Callable[[bytes], object]) -> bool:
    try:
        validate(content)
    except InputError:
        return False
    return True


def _read_url(url: str, json_body: Mapping[str, object] | None) -> bytes:
    components = urlparse(url)
    if components.scheme in ("http", "https"):
        return _request_with_retries(url, json_body)
    try:
        path = url2pathname(components.path) if components.scheme == "file" else url
        return Path(path).read_bytes()
    except OSError as error:
        raise DownloadError(f"{url}: {error.strerror}") from error


def _request_with_retries(url: str, json_body: Mapping[str, object] | None) -> bytes:
    """Send a request, and retry after a timeout, a connection error, or a status of 429 or 5xx."""
    import requests

    if time.monotonic() < _cooldown_end_by_url.get(url, 0):
        raise UnreachableError(
            f"{url}: timed out within the last {FAILED_URL_COOLDOWN_SECONDS:g} s"
        )
    method = "POST" if json_body else "GET"
    for retry_delay in (*RETRY_DELAYS_SECONDS, None):
        requested_delay = 0.0
        try:
            response = requests.request(
                method, url, json=json_body, timeout=REQUEST_TIMEOUT_SECONDS
            )
        except requests.Timeout:
            cause = f"timed out after {REQUEST_TIMEOUT_SECONDS:g} s"
            if retry_delay is None:
                _cooldown_end_by_url[url] = time.monotonic() + FAILED_URL_COOLDOWN_SECONDS
        except requests.exceptions.ChunkedEncodingError:
            cause = "the download was truncated"
        except requests.RequestException:
            cause = "the connection failed"
        else:
            if response.ok:
                return response.content
            cause = f"the server returned {response.status_code} {response.reason}"
            if not _is_transient_status(response.status_code):
                raise DownloadError(f"{url}: {cause}")
            requested_delay = _parse_retry_after(response)
        if retry_delay is not None:
            time.sleep(max(retry_delay, requested_delay))
    raise UnreachableError(f"{url}: {cause}")


def _is_transient_status(status: int) -> bool:
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS


def _parse_retry_after(response: requests.Response) -> float:
    header = response.headers.get("Retry-After", "")
    return min(float(header), MAX_RETRY_AFTER_SECONDS) if header.isdecimal() else 0.0
