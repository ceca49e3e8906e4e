"""`python -m corrviz`, for when the `corrviz` command is not on the path."""

from corrviz.cli import main

if __name__ == "__main__":
    main(prog_name="corrviz")
