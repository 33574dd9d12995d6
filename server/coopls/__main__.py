"""`python -m coopls`."""

from coopls.cli import main

main()
