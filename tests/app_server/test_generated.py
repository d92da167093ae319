import pytest
from jsonschema import Draft202012Validator

from app_server.generate.outputs import ROOT, render_generated_files
from tests.support.schema import DEFINITIONS

GENERATED = render_generated_files()


@pytest.mark.parametrize("name", GENERATED)
def test_generated_files_are_current(name):
    assert (ROOT / name).read_text("utf-8") == GENERATED[name], "Run `make generate`."


def test_the_schema_is_valid_and_names_every_method(shared_server):
    Draft202012Validator.check_schema({"$defs": DEFINITIONS})
    served = shared_server.call("initialize", protocolVersion="1.0", clientInfo={"name": "t", "version": "1"})
    assert served["capabilities"]["methods"] == list(DEFINITIONS["MethodParams"]["properties"])
