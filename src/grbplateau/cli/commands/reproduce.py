"""The subcommands of `reproduce`."""

from grbplateau.cli.invocation import Invocation
from grbplateau.cli.options.arguments import OutputDirectory
from grbplateau.cli.options.groups import ExecutionFlags
from grbplateau.cli.printing import print_table
from grbplateau.pipeline.config import ExecutionOptions


def reproduce_light_curves(
    *,
    output: OutputDirectory,
    models: str | None = None,
    sample: int = 64,
    no_cross_validation: bool = False,
    sigma_cut: float | None = None,
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Reproduce Kaushal et al. (2026). All models take hours, and the command resumes.

    Parameters
    ----------
    models
        Names separated by commas. By default, all of the paper's.
    sample
        The number of bursts for the slowest models, and for the trained models' coverage and
        5-fold MSE.
    no_cross_validation
        Skip the 5-fold MSE.
    sigma_cut
        In Appendix B, drop bursts this many standard deviations from the mean; the paper tries 2.
    """
    from grbplateau.pipeline.reproduce import light_curves

    context = invocation.create_context(execution)
    table3 = light_curves.reproduce_light_curves(
        context,
        output,
        models=models,
        sample_size=sample,
        cross_validate=not no_cross_validation,
        sigma_cut=sigma_cut,
    )
    columns = ["model", "sample", "n", "log_ta_change", "log_fa_change", "alpha_change"]
    print_table(table3, [*columns, "published_log_ta_change", "log_ta_coverage"])
    return len(context.failures)


def reproduce_relations(
    *,
    output: OutputDirectory,
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Reproduce Aurpa, Habib and Rani."""
    from grbplateau.pipeline.reproduce import relations

    context = invocation.create_context(execution)
    table6 = relations.reproduce_relations(context, output)
    columns = ["sample", "distances", "method", "dim", "n"]
    for coefficient in ("a", "b", "c0", "sigma_int"):
        columns += [coefficient, f"published_{coefficient}"]
    print_table(table6, columns)
    return len(context.failures)
