"""A cached client of the web service of the UK Swift Science Data Centre (UKSSDC).

It sends the same requests as the centre's own client, swifttools, which sets no timeout.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from grbplateau.core.burst_names import get_burst_key
from grbplateau.errors import DownloadError, InputError, UnreachableError
from grbplateau.io.datasets.download import fetch_cached_file
from grbplateau.utils.filesystem import get_cache_path

type JsonObject = Mapping[str, Any]

_API_VERSION = "1.0.5"
_TARGET_LIST_CACHE_NAME = "ukssdc/grb.list"
_TARGET_LIST_LINE = re.compile(rb"^GRB[ \t]*(\w+)[ \t]+(\d{5,11})[ \t\r]*$", re.M)
"""Matches a burst's name and one of its target IDs, as in ``GRB 060729<TAB>00221755``."""


def get_service_url() -> str:
    """Get the service's base URL.

    Returns
    -------
    str
        ``GRBPLATEAU_UKSSDC`` if it is set, or else the centre's URL, without a trailing slash.
    """
    return os.environ.get("GRBPLATEAU_UKSSDC", "https://www.swift.ac.uk").rstrip("/")


def call_api[Result](
    burst_name: str,
    function_name: str,
    arguments: Mapping[str, object],
    parse_response: Callable[[JsonObject], Result],
    *,
    refresh: bool = False,
) -> Result:
    """Call a function of the centre's API. A response is cached only if it can be parsed.

    Parameters
    ----------
    burst_name
        The burst that the call concerns. With `function_name`, it is the cache key.
    function_name
        The API function, such as ``downloadSpectrum``.
    arguments
        Its arguments.
    parse_response
        Converts the decoded response. It may raise `InputError`, or fail on a missing key.
    refresh
        Repeat the request even if its response is cached.

    Returns
    -------
    Result
        The value of `parse_response`.

    Raises
    ------
    DownloadError
        If the request fails, or its response cannot be parsed.
    """

    def parse_content(content: bytes) -> Result:
        try:
            response = json.loads(content)
            if "OK" not in response:
                error_text = response.get("ERRORTEXT", "no reason is given")
                raise InputError(f"is an error response: {error_text}")
            return parse_response(response)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
            raise InputError(
                f"is not a response to {function_name}; it may be an error page"
            ) from error

    path = fetch_cached_file(
        f"ukssdc/GRB{get_burst_key(burst_name)}.{function_name}.json",
        f"{get_service_url()}/API/main.php",
        parse_content,
        refresh=refresh,
        json_body={**arguments, "APIFunc": function_name, "APIVersion": _API_VERSION},
    )
    return parse_content(path.read_bytes())


def fetch_from_any_target[Result](burst_name: str, fetch: Callable[[int], Result]) -> Result:
    """Try each of a burst's target IDs. It can have dozens, and its products under any one.

    Parameters
    ----------
    burst_name
        The burst's name in any spelling.
    fetch
        Downloads a product for one target ID, or raises `DownloadError`.

    Returns
    -------
    Result
        The first product that `fetch` returns.

    Raises
    ------
    DownloadError
        The first target's error if all fail; immediately, if the server is unreachable.
    """
    errors = []
    for target_id in _fetch_target_ids(burst_name):
        try:
            return fetch(target_id)
        except UnreachableError:
            raise
        except DownloadError as error:
            errors.append(error)
    raise errors[0]


def _fetch_target_ids(burst_name: str) -> list[int]:
    key = get_burst_key(burst_name)
    was_cached = get_cache_path(_TARGET_LIST_CACHE_NAME).exists()
    target_ids_by_key = _fetch_target_list(refresh=False)
    if key not in target_ids_by_key and was_cached:  # The burst may be newer than the cached list.
        target_ids_by_key = _fetch_target_list(refresh=True)
    if key not in target_ids_by_key:
        raise DownloadError(f"{burst_name} is not in the UKSSDC's list of Swift bursts")
    return target_ids_by_key[key]


def _fetch_target_list(*, refresh: bool) -> dict[str, list[int]]:
    url = f"{get_service_url()}/xrt_curves/grb.list"
    path = fetch_cached_file(_TARGET_LIST_CACHE_NAME, url, _parse_target_list, refresh=refresh)
    return _parse_target_list(path.read_bytes())


def _parse_target_list(content: bytes) -> dict[str, list[int]]:
    target_ids_by_key: dict[str, list[int]] = {}
    for name, target_id in _TARGET_LIST_LINE.findall(content):
        target_ids_by_key.setdefault(get_burst_key(name.decode()), []).append(int(target_id))
    if not target_ids_by_key:
        raise InputError("is not a list of bursts; it may be an error page")
    return target_ids_by_key
