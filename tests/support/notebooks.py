"""Jupyter notebooks for tests of the nbstripout filter."""

import json


def make_notebook(source, output=None):
    outputs = [{"name": "stdout", "output_type": "stream", "text": [output]}] if output else []
    cell = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": outputs,
        "source": [source],
    }
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1) + "\n"
