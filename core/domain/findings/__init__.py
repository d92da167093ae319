"""Pure detectors of what a reviewer should see in a change. `registry.py` lists them."""
