"""A rule's level comes from the settings, and a comment silences it on one line."""

from dataclasses import replace

import pytest

from support.mistakes import PATH, kernel, opened, options, reports

SHORT_STRIDE = "MatC(1.0).Store<ROWS>(floats, 0, 8);"


def severities(body, code, level, **settings):
    found = opened(kernel(body)).check(PATH, replace(options(**settings), rule_levels=((code, level),)))
    return {report.severity for report in found if report.code == code}


@pytest.mark.parametrize("level", ["error", "warning", "information", "off"])
def test_a_level_can_be_changed(level):
    assert severities(SHORT_STRIDE, "stride-too-small", level) == {level} - {"off"}
    assert severities(SHORT_STRIDE, "metal-shape", level, targets=["metal"]) == {level} - {"off"}


def test_what_would_make_an_invalid_module_stays_an_error():
    assert severities("let b = MatA(1.0h).Transpose();", "needs-accumulator", "off") == {"error"}


def test_a_comment_silences_its_own_rule_on_its_own_line():
    lines = [f"{SHORT_STRIDE} // coopls: ignore {code}" for code in ("stride-too-small", "missing-barrier")]
    source = kernel("\n".join(lines))
    assert [source.splitlines()[report.line - 1] for report in reports(source)] == lines[1:]
