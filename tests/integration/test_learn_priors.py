from astropy.table import Table

import grbplateau as gp
from grbplateau.plateau.prior_files import read_priors


def test_fit_command_uses_priors_from_learn_priors_command(cli, make_curve):
    make_curve().to_table().write("curve.ecsv")
    assert cli("learn-priors curve.ecsv --rounds 1 --jobs 1 -o learned.json")[0] == 0
    assert cli("fit curve.ecsv --priors learned.json -o fit.ecsv")[0] == 0
    log_ta = Table.read("fit.ecsv")["log_ta"][0]
    curve = gp.read_lightcurve("curve.ecsv")
    assert log_ta == gp.fit_plateau(curve, priors=read_priors("learned.json")).log_ta.value
    assert abs(log_ta - gp.fit_plateau(curve).log_ta.value) > 0
