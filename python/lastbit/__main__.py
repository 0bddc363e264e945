"""`python -m lastbit` is the command `lastbit`."""

from ._engine import main

main()
