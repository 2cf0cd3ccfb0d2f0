"""The public files behind the named data sets, each pinned to a commit and a SHA-256 digest."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from grbplateau.errors import InputError
from grbplateau.io.datasets.download import fetch_cached_file


@dataclass(frozen=True)
class DataSource:
    """One file of a GitHub repository, or several members of the repository's zip archive.

    Attributes
    ----------
    repository, commit
        The repository, as ``owner/name``, and the commit's hash.
    sha256
        The file's digest. An archive's own bytes are not reproducible, so its digest is that of the
        selected members, concatenated in order of path.
    path
        The file's path in the repository.
    member_pattern
        A regular expression for the paths to take from the archive, in place of `path`.
    """

    repository: str
    commit: str
    sha256: str
    path: str = ""
    member_pattern: str = ""

    def fetch(self) -> Path:
        """Download the file from GitHub or ``GRBPLATEAU_MIRROR``, unless it is cached.

        Returns
        -------
        pathlib.Path
            The verified file in the cache.
        """
        base_url = (os.environ.get("GRBPLATEAU_MIRROR") or "https://github.com").rstrip("/")
        archive_path = f"archive/{self.commit}.zip"
        url_path = archive_path if self.member_pattern else f"raw/{self.commit}/{self.path}"
        cache_name = f"data/{self.sha256[:12]}-{Path(url_path).name}"
        url = f"{base_url}/{self.repository}/{url_path}"
        return fetch_cached_file(cache_name, url, self._verify_digest)

    def read(self) -> bytes:
        """Fetch and read the file.

        Returns
        -------
        bytes
            Its content.
        """
        return self.fetch().read_bytes()

    def read_lines(self) -> list[str]:
        """Fetch and read a text file.

        Returns
        -------
        list of str
            Its lines, without line ends.
        """
        return self.read().decode().splitlines()

    def read_members(self) -> dict[str, bytes]:
        """Fetch the archive and extract the members that match `member_pattern`.

        Returns
        -------
        dict
            Each member's content, by its path in the repository, in order of path.
        """
        return self._extract_members(self.read())

    def _extract_members(self, content: bytes) -> dict[str, bytes]:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                # GitHub puts the repository's tree below one top-level directory.
                member_by_path = {name.partition("/")[2]: name for name in archive.namelist()}
                return {
                    path: archive.read(member)
                    for path, member in sorted(member_by_path.items())
                    if re.fullmatch(self.member_pattern, path)
                }
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
            raise InputError("is corrupt: it is not a complete zip archive") from error

    def _verify_digest(self, content: bytes) -> None:
        if self.member_pattern:
            content = b"".join(self._extract_members(content).values())
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise InputError("is corrupt: its SHA-256 digest differs from the pinned one")


SWIFT_545 = DataSource(
    "naqi7272/KAN_testing",
    "f8fbc53f8d616c830de2c3eaed0d84965e1c2f01",
    "c8098e45d1b136d2dbe3a66d38e7119ccaa87ef5e5525ff7e9cbce35e1933d0a",
    member_pattern=r"545_GRBs_parameters\.csv|GRBs_trimmed/[^/]*\.csv",
)
SWIFT_ARCHIVE = DataSource(
    "Nickolay-Martynenko/GRB-X-Ray-Afterglow",
    "b89d7e11c048f7cb8e2a44d5ac02917512d4eb7d",
    "97d05a19773956381bc7ad459d01110fe4cc9bea20155123cd6f81aac9a40a20",
    member_pattern=r"dataset/SwiftXRT/(PC|WT)_incbad/GRB [01][^/]*\.json",
)
FLUX_FACTORS = DataSource(
    "ajhenne/laff-viewer",
    "971ecf435722df04d6a778e00a5a368f06dccee4",
    "3bd3499024324ae7883fd50ce14bebb5ac0a49302f152a141472fffdd4c18e26",
    "results/2505_1.0.0/afterglow.csv",
)
XRT_CATALOG = DataSource(
    "PiNuessle/Novel_SVM_GRB_Progenitor_Classifier",
    "e27072a32afc699abefbacad83a3015575ac38c2",
    "d2e1fac40df7352061391482cc54b23dbbb3b0b65da042be3120aaea8fe430cc",
    "XRT_most_detailed_data.csv",
)
XRT_FLARES = DataSource(
    SWIFT_ARCHIVE.repository,
    SWIFT_ARCHIVE.commit,
    "25b45abd5507ab0e7940460c98fe5c8a9a2704acc54dc588e990d4e5bd886b09",
    "dataset/Data/GRBtable.csv",
)
NARENDRA = DataSource(
    "gammarayapp/GRB-Web-App",
    "b27b9d32156d292808cf0be3828984e056d65aac",
    "07e6ed8e38cdcdccbdcc126a26a8089e2ab3c179eba98aeb79e6fa56ab3e3116",
    "combined_data_with_redshift.csv",
)
BURST_CLASSES = DataSource(
    NARENDRA.repository,
    NARENDRA.commit,
    "1415dfa56b569fdadfa7e5c00198ddad9e5f23a710b395e2c452101e0b167dba",
    "Extras/GRB_data/SORTED_FINAL_X-Ray_DATA.csv",
)
BAT_REDSHIFTS = DataSource(
    "KenethGarcia/ClassiPyGRB",
    "a8cb2317c1e481e061e4a45dc591625db30af53c",
    "c3734a43af918a9f9603f708f18f20c8ba981d0b490ce511038ab382f6d4b8e8",
    "src/ClassiPyGRB/summary_tables/GRBlist_redshift_BAT.txt",
)
BAT_GENERAL = DataSource(
    BAT_REDSHIFTS.repository,
    BAT_REDSHIFTS.commit,
    "a54be4b466258857a1c9ed0eebb870c95016c06e49f03d979131bd24eb5ebcc8",
    "src/ClassiPyGRB/summary_tables/summary_general.txt",
)
BAT_PEAK_POWER_LAW = DataSource(
    "ayfm/GRB-Classification",
    "fbc24172777eddcbb18ab79743c2f5f9413395b0",
    "cb63f5cdef685b055cccc1cac9d4f6f055b9c3232f7544a5ab7efe26e48e424b",
    "catalogs/swift_data/t1s_summary_pow_parameters.txt",
)
BAT_PEAK_CUTOFF = DataSource(
    BAT_PEAK_POWER_LAW.repository,
    BAT_PEAK_POWER_LAW.commit,
    "c85e15f9a042f8e2686f1cdf85be5609c9777a0be233bfab912af8b6783fefcf",
    "catalogs/swift_data/t1s_summary_cutpow_parameters.txt",
)
BAT_PEAK_MODEL = DataSource(
    BAT_PEAK_POWER_LAW.repository,
    BAT_PEAK_POWER_LAW.commit,
    "26a03f12e57fbd2f0794b661293b097931239e591024ecab542fd445735dc709",
    "catalogs/swift_data/t1s_best_model.txt",
)
BAT_FLUENCE = DataSource(
    BAT_PEAK_POWER_LAW.repository,
    BAT_PEAK_POWER_LAW.commit,
    "b144e35a5fd788575766794035414533ef9524366cfcb3c4c170a308585ef74d",
    "catalogs/swift_data/t100s_summary_pow_energy_fluence.txt",
)
PLATINUM = DataSource(
    "AkankshaVerma134/dainotti-relation-redshift-evolution",
    "0fbe589676b3352a475a66d1ff0993b69694f250",
    "d6330907d3ed0198688975bc978e5b659c7108ea5890d83796f37936b7fadbcd",
    "data/Platinum_sample.csv",
)
PANTHEON = DataSource(
    "PantheonPlusSH0ES/DataRelease",
    "c447f0fea703fcd0fff57de5000947b5ca81286b",
    "1cb0fc379ef066afdc2ffd1857681cc478024570d8a3eba284fb645775198cf8",
    "Pantheon+_Data/4_DISTANCES_AND_COVAR/Pantheon+SH0ES.dat",
)
PANTHEON_COVARIANCE = DataSource(
    PANTHEON.repository,
    PANTHEON.commit,
    "abf806d966485e64afdb359c87bffc0ecc00d05eff0a31ced66f247385df0fdc",
    "Pantheon+_Data/4_DISTANCES_AND_COVAR/Pantheon+SH0ES_STAT+SYS.cov",
)

DESI = DataSource(
    "CobayaSampler/bao_data",
    "bb0c1c9009dc76d1391300e169e8df38fd1096db",
    "9ac154ab583ce759c0f7eef3c978c7c70a6ead2d18774caceadf1a350a640585",
    "desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb_mean.txt",
)
DESI_COVARIANCE = DataSource(
    DESI.repository,
    DESI.commit,
    "252a143274c8a07c78694c119617d36594f6d7965d00319ca611c6ffb886e509",
    "desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb_cov.txt",
)
UNION3 = DataSource(
    "CobayaSampler/sn_data",
    "61d96434cafc2770928322c38e5a750e686368ae",
    "a840fe71c606bda11b869dbfcacc21c0199a5dc393f3790d10a7b58de97deae7",
    "Union3/lcparam_full.txt",
)
UNION3_COVARIANCE = DataSource(
    UNION3.repository,
    UNION3.commit,
    "64c79abd24bf5154bc1e38ad0c031e31dd6247cdcc5ca930829698169809a146",
    "Union3/mag_covmat.txt",
)

_SWIFT_TABLE_SOURCES = (
    XRT_CATALOG,
    BURST_CLASSES,
    BAT_REDSHIFTS,
    BAT_GENERAL,
    BAT_PEAK_POWER_LAW,
    BAT_PEAK_CUTOFF,
    BAT_PEAK_MODEL,
    BAT_FLUENCE,
)
DATA_SETS: dict[str, tuple[DataSource, ...]] = {
    "swift-545": (SWIFT_545, NARENDRA, *_SWIFT_TABLE_SOURCES),
    "swift-archive": (SWIFT_ARCHIVE, FLUX_FACTORS, *_SWIFT_TABLE_SOURCES),
    "swift": _SWIFT_TABLE_SOURCES,
    "narendra": (NARENDRA, BURST_CLASSES),
    "platinum": (PLATINUM, NARENDRA, BURST_CLASSES),
    "pantheon+": (PANTHEON, PANTHEON_COVARIANCE),
    "union3": (UNION3, UNION3_COVARIANCE),
    "desi-dr2": (DESI, DESI_COVARIANCE),
    "ohd": (),
}
"""The files that each data set needs. The H(z) table ``ohd`` is included in the package."""
