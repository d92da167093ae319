"""What can go wrong with a provider."""

from protocol.search import FaultKind

# A quota or size limit was reached; the provider did not fail.
LIMIT_FAULT_KINDS: frozenset[FaultKind] = frozenset(
    ["rate_limit", "secondary_rate_limit", "request_budget", "incomplete_results", "too_large"]
)
# The same request may work later.
TRANSIENT_FAULT_KINDS: frozenset[FaultKind] = frozenset(
    [
        "rate_limit",
        "secondary_rate_limit",
        "incomplete_results",
        "timeout",
        "network",
        "server_error",
        "invalid_response",
    ]
)


class ProviderFault(Exception):
    def __init__(self, kind: FaultKind, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind: FaultKind = kind
        self.message = message
        self.retry_after = retry_after
