"""Text in; diagnostics, facts and SPIR-V out."""
