"""The gap model that a command's options select."""

from grbplateau.errors import InputError
from grbplateau.pipeline.config import FillOptions
from grbplateau.reconstruction import Model, get_model
from grbplateau.reconstruction.settings import read_settings
from grbplateau.utils.validation import to_path


def load_fill_model(options: FillOptions) -> Model:
    """Create the gap-filling model that the options describe.

    Parameters
    ----------
    options
        A model's name, a settings file, both or neither.

    Returns
    -------
    Model
        By default the population model.
    """
    if options.settings is None:
        return get_model(options.model or "population")
    model = read_settings(to_path(options.settings, "`settings`"))
    if options.model not in (None, str(model)):
        raise InputError(f"{options.settings}: is for the model {model}, not for {options.model}")
    return model
