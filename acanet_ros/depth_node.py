"""The executable `depth_node`."""

from acanet_ros.common.process import run_node


def main() -> None:
    run_node("acanet_ros.depth.node", "DepthNode")


if __name__ == "__main__":
    main()
