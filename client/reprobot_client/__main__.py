from reprobot_client.cli import main

main()
