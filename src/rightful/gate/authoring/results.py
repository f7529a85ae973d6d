"""What came of a policy's tests."""

from dataclasses import dataclass

from rightful.core.display import counted
from rightful.gate.authoring.parts import PolicyPart


@dataclass(frozen=True)
class FailedTest:
    """A test, and the step at which it went wrong. The steps after that one were not run.

    Attributes:
        name: The test's name.
        line: The step's line.
        step: The step in a few words, such as `call refund`.
        expected: What the step expects, such as `deny because delivered`.
        got: What came instead, in the same form.
        reasons: What the policy said of the call, with the values that its rules read.
    """

    name: str
    line: int
    step: str
    expected: str
    got: str
    reasons: list[str]


@dataclass(frozen=True)
class PolicyTestReport:
    """What came of a policy's tests.

    Attributes:
        policy: The policy's file.
        passed: The names of the tests that passed.
        failed: The tests that did not.
        untested: The rules, limits, `show` and `accept` that no test made fail.
    """

    policy: str
    passed: list[str]
    failed: list[FailedTest]
    untested: list[PolicyPart]

    def lines(self) -> list[str]:
        """Put the report into words.

        Returns:
            The lines that `rightful gate test` prints.
        """
        lines = []
        for test in self.failed:
            lines.append(f"FAILED {test.name}")
            lines.append(f"  {self.policy}, line {test.line}: {test.step}")
            lines.append(f"  expected: {test.expected}")
            lines.append(f"  got:      {test.got}")
            lines += [f"    {reason}" for reason in test.reasons]
        if self.untested:
            lines.append("No test makes these fail:")
            lines += [f"  line {part.line}: {part}" if part.line else f"  {part}" for part in self.untested]
        total = len(self.passed) + len(self.failed)
        if total:
            lines.append(f"{counted(total, 'test')}: {len(self.passed):,} passed, {len(self.failed):,} failed")
        else:
            lines.append(f"{self.policy} has no tests. Write them under the key `tests`.")
        return lines
