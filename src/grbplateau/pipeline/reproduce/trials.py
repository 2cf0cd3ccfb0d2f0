"""The light curves on which the published recipe is measured, and the measurements themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import numpy as np

from grbplateau.batch import Batch, Failure
from grbplateau.core.burst_names import find_burst_indices
from grbplateau.io.datasets.catalog_sets import load_platinum
from grbplateau.io.datasets.curve_sets import load_published_plateaus, load_swift_545
from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction import LogPoints, get_model
from grbplateau.reconstruction.refit import Refit, Trial, refit_with_added_points
from grbplateau.reconstruction.scores import compute_cross_validated_mse
from grbplateau.simulation import Afterglow, SimulatedBurst, simulate_bursts
from grbplateau.utils.random import create_rng

RefittedTrials = list[tuple[Trial, Refit]]


@dataclass(frozen=True)
class TrialRunner:
    """Runs the published recipe on the 545 bursts, and on simulations with their cadences."""

    batch: Batch
    seed: int

    @cached_property
    def real_trials(self) -> list[Trial]:
        """The 545 bursts with their published fits, shuffled so that any prefix is a random sample."""
        trials = [
            Trial(
                curve,
                np.array([row[name] for name in W07.parameters]),
                np.array([row[f"{name}_err"] for name in W07.parameters]),
            )
            for curve, row in zip(load_swift_545(), load_published_plateaus(), strict=True)
        ]
        return [trials[i] for i in create_rng(self.seed, "sample").permutation(len(trials))]

    def select_platinum(self) -> list[Trial]:
        """Select the real bursts that are in the Platinum sample.

        Returns
        -------
        list of Trial
            In the order of `real_trials`.
        """
        names = [trial.curve.name for trial in self.real_trials]
        indices = find_burst_indices(names, load_platinum(as_tabulated=True).name)
        return list(compress(self.real_trials, indices >= 0))

    def simulate(
        self, burst_count: int, gap_after_ta: float = 0.0
    ) -> list[SimulatedBurst[Afterglow]]:
        """Simulate trimmed W07 light curves of the class good, on the real cadences.

        Parameters
        ----------
        burst_count
            The number of bursts.
        gap_after_ta
            The width in dex of a gap just after Ta.

        Returns
        -------
        list of SimulatedBurst
            The light curves and their true parameters.
        """
        return simulate_bursts(
            burst_count,
            seed=self.seed,
            cadences=[trial.curve for trial in self.real_trials],
            classes=["good"],
            steep_decay=False,
            gap_after_ta=gap_after_ta,
        )

    def refit(self, model_name: str, trials: Sequence[Trial], label: str) -> RefittedTrials:
        """Add a model's points to each light curve, and fit W07 again.

        Parameters
        ----------
        model_name
            The model, which runs with its published settings.
        trials
            The light curves with their original fits.
        label
            Describes them in the progress messages.

        Returns
        -------
        list of tuple
            Each trial that the model could reconstruct, with its refit.
        """
        model = get_model(model_name).with_published_settings()
        task = partial(refit_with_added_points, model, self.seed)
        refits = self.batch.map_groups(
            task, trials, f"{model_name}: {label}", size=model.group_size
        )
        return [
            (trial, refit)
            for trial, refit in zip(trials, refits, strict=True)
            if not isinstance(refit, Failure)
        ]

    def cross_validate(self, model_name: str, burst_count: int) -> list[float]:
        """Compute the paper's 5-fold MSE on the first real bursts.

        Parameters
        ----------
        model_name
            The model, which runs with its published settings.
        burst_count
            The number of bursts.

        Returns
        -------
        list of float
            The MSE in dex^2 of each burst that is long enough.
        """
        model = get_model(model_name).with_published_settings()
        task = partial(compute_cross_validated_mse, model, self.seed)
        bursts = [
            LogPoints.from_lightcurve(trial.curve) for trial in self.real_trials[:burst_count]
        ]
        results = self.batch.map(task, bursts, f"{model_name}: 5-fold MSE")
        return [result for result in results if not isinstance(result, Failure)]
