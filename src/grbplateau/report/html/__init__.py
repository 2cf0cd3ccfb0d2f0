"""report.html: one self-contained file, with its data, scripts and plotting library embedded."""
