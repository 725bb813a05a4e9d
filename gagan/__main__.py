from gagan.cli import main

main()
