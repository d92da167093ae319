"""Reading, writing, moving, listing, searching and watching files."""
