import hashlib

import pytest

from grbplateau.errors import DownloadError
from grbplateau.io.datasets.sources import DataSource

CONTENT = b"pinned content"
SOURCE = DataSource("owner/name", "c0ffee", hashlib.sha256(CONTENT).hexdigest(), "table.csv")
URL_PATH = "/owner/name/raw/c0ffee/table.csv"


@pytest.fixture(autouse=True)
def _use_server_as_mirror(mock_server, monkeypatch):
    monkeypatch.setenv("GRBPLATEAU_MIRROR", mock_server.url)


def test_download_with_wrong_digest_is_not_cached(mock_server, cache_directory):
    mock_server.responses[URL_PATH] = b"other content"
    with pytest.raises(DownloadError, match="SHA-256"):
        SOURCE.fetch()
    assert not cache_directory.exists()


def test_corrupt_cached_file_is_downloaded_again(mock_server):
    mock_server.responses[URL_PATH] = CONTENT
    SOURCE.fetch().write_bytes(b"corrupt")
    assert SOURCE.read() == CONTENT
