from rightful.cli import main

main()
