from acanet_core.cli.main import main

main()
