from axdup.cli import main

main()
