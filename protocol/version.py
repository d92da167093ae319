# `workbench hook` imports this module, and `typing` would add a fifth to its time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final

PRODUCT_VERSION = "0.3.0"
PROTOCOL_VERSION: Final = "1.0"
