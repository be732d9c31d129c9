"""The machines that the lab boots when it is given none, and the tests for each."""

from guest import Machine

Plan = list[tuple[Machine, list[str]]]

SUITES = ["hardware", "conformance"]

CI: Plan = [
    (Machine("arm64"), SUITES),
]

EVERYTHING: Plan = CI
