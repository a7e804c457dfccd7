"""The executable `map_node`."""

from acanet_ros.process import run_node


def main() -> None:
    run_node("acanet_ros.nodes.map", "MapNode", exit_within_s=None)


if __name__ == "__main__":
    main()
