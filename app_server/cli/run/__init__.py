"""The parts of `workbench run`."""
