"""Times the search gate on the first 10 MB of a directory: python -m tests.evaluation.gate_speed DIRECTORY"""

import argparse
import time
from pathlib import Path

from core.domain.search.gate import Feature, ProjectContent, get_readable_kind, judge_features
from tests.evaluation.gate import read_checkout

SIZE = 10_000_000
# Common words, so that most files have hits.
FEATURES = [
    Feature("full-text search", ("fts", "search")),
    Feature("retry failed requests", ("retry", "retries")),
    Feature("file upload", ("upload", "file")),
    Feature("configuration file", ("config", "configuration")),
    Feature("plugin system", ("plugin", "extension")),
    Feature("TLS", ("ssl", "https")),
]


def main():
    parser = argparse.ArgumentParser(description="Time the search gate on the first 10 MB of a directory.")
    parser.add_argument("directory", type=Path, help="a repository, or a directory of them")
    files = sorted(read_checkout(parser.parse_args().directory, "someone/project").texts.items())
    for kinds in (("readme", "docs", "source"), ("readme", "docs"), ("source",)):
        texts, size = {}, 0
        for path, data in files:
            if size < SIZE and get_readable_kind(path, len(data)) in kinds:
                texts[path] = data
                size += len(data)
        started = time.perf_counter()
        judge_features(ProjectContent(("project",), list(texts), texts), FEATURES)
        print(f"{', '.join(kinds)}: {size / 1e6:.1f} MB in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
