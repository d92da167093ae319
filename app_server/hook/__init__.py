"""`workbench hook`. It must not import asyncio, pydantic or argparse."""
