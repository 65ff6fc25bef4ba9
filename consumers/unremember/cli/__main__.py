from unremember.cli.main import main

main()
