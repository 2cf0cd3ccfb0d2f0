"""The afterglow model and its reversible-jump MCMC sampler (Green 1995).

Everything that Numba compiles is in this package. Times and fluxes are log10 values throughout,
and widths and scatters are in dex. Log densities are natural logarithms.

The modules, in reading order:

- The model: `components`, `binned_data`, `likelihood`, `priors` and `phases`.
- Its posterior density: `linear_parameters` and `density`.
- The sampler: `chains`, `proposals`, `flare_break_proposals` and `state_rows`.
- The flux of finished draws: `flux_evaluation`.
- Compilation: `compiler`, `records`, `vector_math`, `component_cache`, `caching` and `cache_key`.

Compiled code allocates nothing, so callers pass in every buffer. It evaluates the model in single
precision, where an unwrapped Python constant would promote a whole loop to double precision: hence
``float32(1)`` in place of ``1``.
"""
