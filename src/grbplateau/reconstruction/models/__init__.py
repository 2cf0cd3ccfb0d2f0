"""One module for each gap model. `grbplateau.reconstruction.registry` lists them."""
