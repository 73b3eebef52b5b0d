"""`python -m owed_cli` is the same as `owed`."""

from owed_cli.main import main

main()
