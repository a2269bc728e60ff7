from agentfactory.app.cli.main import main

main()
