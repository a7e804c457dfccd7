"""The executable `player_node`."""

from acanet_ros.common.process import run_node


def main() -> None:
    run_node("acanet_ros.player.node", "PlayerNode")


if __name__ == "__main__":
    main()
