"""`python -m live_aib` is the `live-aib` command."""

import sys

from live_aib.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
