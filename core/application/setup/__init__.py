"""A project's setup and run commands: their settings, and the execution of setup."""
