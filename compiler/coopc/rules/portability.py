"""Where a kernel runs: a verdict for each target and device."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from coopc.analysis.facts import KernelFacts, kernel_facts
from coopc.devices.builtin import BUILTIN_PROFILES
from coopc.devices.profile import DeviceProfile
from coopc.ir.nodes import IrDatabase, Kernel
from coopc.queries import query
from coopc.rules.checking import device_diagnostics, diagnostic, launch_findings
from coopc.rules.engine import Found, static_findings
from coopc.rules.registry import BY_TARGET, EVERYWHERE, Group
from coopc.source.diagnostics import Diagnostic


class Verdict(NamedTuple):
    """`reason` is the first obstacle, what is not known, or, for a kernel that runs, a condition on which it does."""

    kind: Literal["target", "device"]
    name: str
    status: Literal["runs", "unknown", "no"]
    reason: Diagnostic | None = None

    @property
    def summary(self) -> str:
        """The status with its reason, on one line."""
        if self.reason is None:
            return self.status
        subject = f"{BY_TARGET[self.name].title}: " if self.kind == "target" else f"{self.name} "
        return f"{self.status}: {self.reason.message.removeprefix(subject).partition('; ')[0]}"


@query
def portability(db: IrDatabase, kernel: Kernel) -> tuple[Verdict, ...]:
    """Each target, then each built-in device."""
    groups = (EVERYWHERE, *BY_TARGET.values())
    found = static_findings(db, kernel, groups)
    facts = kernel_facts(db, kernel)
    if facts.vector_types:
        found = found + launch_findings(db, kernel, (BY_TARGET["optix"],))
    verdicts = {name: _target_verdict(group, found) for name, group in BY_TARGET.items()}
    devices = device_verdicts(facts)
    if (vulkan := verdicts["vulkan"]).status == "no":
        devices = [verdict._replace(status="no", reason=vulkan.reason) for verdict in devices]
    return (*verdicts.values(), *devices)


def _target_verdict(group: Group, findings: list[Found]) -> Verdict:
    first = {found.severity: found for found in reversed(findings) if found.group is group}
    mistakes = (found for found in findings if found.group is EVERYWHERE and found.severity == "error")
    # The other targets' warnings are about operations that slangc drops or changes.
    obstacle = next(mistakes, None) or first.get("error") or (first.get("warning") if group.name != "vulkan" else None)
    reason = obstacle or first.get("information")
    return Verdict("target", group.name, "no" if obstacle else "runs", reason and diagnostic(reason))


def device_verdicts(facts: KernelFacts, profiles: Iterable[DeviceProfile] | None = None) -> list[Verdict]:
    """For the built-in profiles, unless others are given. It serves SPIR-V binaries too."""
    return [_device_verdict(facts, profile) for profile in profiles or BUILTIN_PROFILES.values()]


def _device_verdict(facts: KernelFacts, profile: DeviceProfile) -> Verdict:
    first = {found.severity: found for found in reversed(device_diagnostics(facts, profile))}
    if "error" in first:
        return Verdict("device", profile.name, "no", first["error"])
    if "information" in first:
        return Verdict("device", profile.name, "unknown", first["information"])
    return Verdict("device", profile.name, "runs", first.get("warning"))
