"""Search's I/O: GitHub, an LLM, Tavily, local directories and the disk cache."""
