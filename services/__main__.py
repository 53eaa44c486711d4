"""`python -m caromlab.services` is the `caromlab` command."""

from caromlab.services.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
