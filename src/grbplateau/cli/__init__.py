"""The `grbplateau` command: it parses arguments, calls the pipeline and prints the results."""

import io
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from grbplateau.cli.commands import curves, models, pipeline, reproduce, samples
from grbplateau.cli.invocation import Invocation
from grbplateau.cli.printing import format_message, log_to_stderr
from grbplateau.errors import GRBPlateauError
from grbplateau.version import __version__

_EXIT_SUCCESS = 0
_EXIT_SOME_FAILED = 1
_EXIT_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141

_COMMANDS = {
    "demo": pipeline.run_demo,
    "run": pipeline.run_pipeline,
    "fetch": curves.fetch_data,
    "show": curves.show_curves,
    "fit": curves.fit_curves,
    "reconstruct": curves.reconstruct_curves,
    "physics": curves.derive_physics,
    "predict": curves.predict_fluxes,
    "compare": models.compare_models,
    "tune": models.tune_model,
    "train": models.train_model,
    "learn-priors": models.learn_priors,
    "simulate": models.simulate_curves,
    "distances": samples.fit_distances,
    "relation": samples.fit_relation,
    "cosmology": samples.fit_cosmology,
    "forecast": samples.forecast_cosmology,
}


def _create_app() -> App:
    root = App(
        name="grbplateau",
        help="Fill the gaps in GRB afterglows, measure their plateaus, and fit the Dainotti relations.",
        help_format="markdown",
        version=__version__,
        default_parameter=Parameter(negative=()),
    )
    for position, (name, command) in enumerate(_COMMANDS.items()):
        root.command(command, name=name, sort_key=position)  # type: ignore[call-overload]
    papers = App(name="reproduce", help="Reproduce the tables and figures of a paper.")
    papers.command(reproduce.reproduce_light_curves, name="light-curves")
    papers.command(reproduce.reproduce_relations, name="relations")
    root.command(papers)
    return root


app = _create_app()


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run one command.

    Parameters
    ----------
    arguments
        The command line after the program's name. By default, that of this process.

    Returns
    -------
    int
        0 on success, 1 if some inputs failed, 2 if the command could not run, 130 if interrupted.
    """
    tokens = tuple(sys.argv[1:] if arguments is None else arguments)
    try:
        command, bound, unparsed = app.parse_args(tokens, exit_on_error=False, print_error=False)
        bound.apply_defaults()
        if "invocation" in unparsed:
            bound.arguments["invocation"] = Invocation(tokens, dict(bound.arguments))
        with log_to_stderr():
            failure_count = command(*bound.args, **bound.kwargs)
    except BrokenPipeError:  # The reader of standard output, such as `head`, has exited.
        return _EXIT_BROKEN_PIPE
    except (GRBPlateauError, CycloptsError, OSError) as error:
        print("error:", format_message(str(error)), file=sys.stderr)
        return _EXIT_ERROR
    except KeyboardInterrupt:
        print("interrupted; run the same command again to resume", file=sys.stderr)
        return _EXIT_INTERRUPTED
    return _EXIT_SOME_FAILED if failure_count else _EXIT_SUCCESS


def main() -> None:
    """Run the command line of this process, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A log file's encoding may have no ± or α.
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(execute())
