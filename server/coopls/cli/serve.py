"""`coopls serve`."""

import click


@click.command("serve")
@click.option("--stdio", is_flag=True, expose_value=False, help="Accepted because editors pass it; always the case.")
def command() -> None:
    """Start the language server, on standard input and output."""
    from coopls.lsp.server import serve

    serve()
