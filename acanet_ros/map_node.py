"""The executable `map_node`."""

from acanet_ros.common.process import run_node


def main() -> None:
    run_node("acanet_ros.mapping.node", "MapNode", exit_within_s=None)


if __name__ == "__main__":
    main()
