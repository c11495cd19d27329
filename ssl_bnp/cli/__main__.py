"""`python -m ssl_bnp.cli` is `ssl-bnp`."""

import sys

from ssl_bnp.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
