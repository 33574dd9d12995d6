#!/usr/bin/env python3
"""Regenerates docs/rules.md from the rules' docstrings."""

from pathlib import Path

from coopc.rules.manual import manual

(Path(__file__).resolve().parent.parent / "docs" / "rules.md").write_text(manual(), encoding="utf-8")
