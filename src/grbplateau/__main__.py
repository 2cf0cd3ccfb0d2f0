"""`python -m grbplateau`."""

from grbplateau.cli import main

if __name__ == "__main__":
    main()
