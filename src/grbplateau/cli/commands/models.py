"""The commands that score, tune and train models, and that simulate data for them."""

from typing import Literal

from grbplateau.cli.invocation import Invocation
from grbplateau.cli.options.arguments import Inputs, Only, OutputDirectory, OutputFile, Seed
from grbplateau.cli.options.groups import ExecutionFlags, ReadFlags
from grbplateau.cli.printing import print_table
from grbplateau.io.readers.options import ReadOptions
from grbplateau.pipeline.config import ExecutionOptions


def compare_models(
    inputs: Inputs,
    /,
    *,
    output: OutputDirectory,
    models: str = "population,qss,polynomial,isotonic,gp",
    recipe: Literal["default", "published"] = "default",
    gaps: int = 2,
    simulations: int = 64,
    start: float = 0.0,
    include_trained: bool = False,
    only: Only = None,
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Score gap-filling models on hidden gaps and on simulations.

    Parameters
    ----------
    models
        Names, or files from tune or train, separated by commas.
    recipe
        published uses the paper's settings, each model's own credible band, and on simulations the
        paper's grid and noise.
    gaps
        The number of gaps to hide in each light curve.
    simulations
        The number of simulated bursts, for the true error and coverage of the plateau fit.
    start
        Ignore rows before this time, in seconds.
    include_trained
        Also score the bursts that population was trained on, which biases its scores.
    """
    from grbplateau.pipeline.workflows.compare import run_compare

    context = invocation.create_context(execution)
    table = run_compare(
        context,
        inputs,
        output,
        reading=reading,
        only=only,
        model_names=models,
        recipe=recipe,
        gaps_per_curve=gaps,
        simulation_count=simulations,
        start_time=start,
        include_trained=include_trained,
    )
    if table:
        columns = ["model", "n_gaps", "crps", "excess_crps", "excess_crps_err", "rmse"]
        columns += ["coverage_68", "coverage_95", "log_ta_miss", "log_ta_coverage", "cpu_seconds"]
        print_table(table, columns)
    return len(context.failures)


def tune_model(
    inputs: Inputs,
    /,
    *,
    model: str,
    output: OutputFile,
    objective: Literal["mse", "gap"] = "mse",
    trials: int = 30,
    only: Only = None,
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Search a gap-filling model's hyperparameters on 16 bursts, four of each class.

    Parameters
    ----------
    model
        The model to tune.
    objective
        The paper's 5-fold MSE, or the excess CRPS on hidden gaps.
    trials
        The number of settings to try.
    """
    from grbplateau.pipeline.workflows.training import run_tune

    context = invocation.create_context(execution)
    table = run_tune(
        context,
        inputs,
        output,
        reading=reading,
        only=only,
        model_name=model,
        objective=objective,
        trial_count=trials,
    )
    print_table(table, max_rows=10)
    return len(context.failures)


def train_model(
    inputs: Inputs | None = None,
    /,
    *,
    output: OutputFile,
    steps: int = 1400,
    only: Only = None,
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Train the population model, on your light curves or on those of the default weights.

    Parameters
    ----------
    steps
        The number of training steps of each network.
    """
    from grbplateau.pipeline.workflows.training import run_train

    context = invocation.create_context(execution)
    run_train(context, inputs, output, reading=reading, only=only, step_count=steps)
    print(output)
    return len(context.failures)


def learn_priors(
    inputs: Inputs | None = None,
    /,
    *,
    output: OutputFile,
    rounds: int = 14,
    only: Only = None,
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Learn the fit's priors, from your untrimmed light curves or from those of the default priors.

    Parameters
    ----------
    rounds
        The number of times that the light curves are fitted and the priors updated.
    """
    from grbplateau.pipeline.workflows.training import run_learn_priors

    context = invocation.create_context(execution)
    run_learn_priors(context, inputs, output, reading=reading, only=only, round_count=rounds)
    print(output)
    return len(context.failures)


def simulate_curves(
    *,
    output: OutputDirectory,
    n: int = 100,
    truths: Literal["w07", "ukssdc", "drops"] = "w07",
    cadences: str | None = None,
    classes: str = "",
    gap_after_ta: float = 0.0,
    trimmed: bool = False,
    seed: Seed = 0,
    invocation: Invocation,
) -> int:
    """Write simulated light curves, their true parameters, and for W07 truths a burst table.

    Parameters
    ----------
    n
        The number of bursts.
    truths
        W07 plateaus; the UKSSDC's fits of real bursts; or plateaus that end in a drop. The last
        two use the cadences of swift-archive by default, and none of the options below.
    cadences
        Real light curves whose time bins and errors are used, such as swift-archive.
    classes
        The classes to draw from, separated by commas. By default good, flares, break and
        flares+break.
    gap_after_ta
        The width in dex of a gap just after Ta.
    trimmed
        Omit the early steep decay.
    """
    from grbplateau.pipeline.workflows.simulate import run_simulate

    context = invocation.create_context(ExecutionOptions(seed=seed))
    run_simulate(
        context,
        output,
        burst_count=n,
        truths=truths,
        cadence_source=cadences,
        classes=classes,
        gap_after_ta=gap_after_ta,
        trimmed=trimmed,
    )
    print(f"{n} light curves in {output / 'curves'}, and their truth in {output / 'truth.ecsv'}")
    return len(context.failures)
