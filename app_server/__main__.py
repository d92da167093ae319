import sys

from app_server.cli.main import main

sys.exit(main())
