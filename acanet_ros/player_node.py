"""The executable `player_node`."""

from acanet_ros.process import run_node


def main() -> None:
    run_node("acanet_ros.nodes.player", "PlayerNode")


if __name__ == "__main__":
    main()
