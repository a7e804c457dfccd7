"""`acanet train` as a module, which is the form that torchrun takes."""

import argparse

from .command import add_run_arguments, run


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.train", description=__doc__)
    parser.add_argument("recipe", help="A shipped recipe's name, or a YAML file")
    add_run_arguments(parser)
    run(parser.parse_intermixed_args())


if __name__ == "__main__":
    main()
