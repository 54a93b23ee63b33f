"""`python -m pargym`."""

from pargym.scripts.main import main

if __name__ == "__main__":
    raise SystemExit(main())
