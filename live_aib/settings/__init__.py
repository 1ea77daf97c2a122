"""Every setting, one module for each table of `config.toml`."""
