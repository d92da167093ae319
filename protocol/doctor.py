from protocol.base import WireModel


class Check(WireModel):
    name: str
    ok: bool
    detail: str


class DoctorResult(WireModel):
    checks: list[Check]
