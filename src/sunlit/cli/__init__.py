"""The `sunlit` command."""

import click

from sunlit.cli.batch import batch_command
from sunlit.cli.compare import compare_command
from sunlit.cli.devices import devices_command
from sunlit.cli.merge import merge_command
from sunlit.cli.messages import plain_messages
from sunlit.cli.render import render_command
from sunlit.cli.view import view_command


@click.group(
    commands=[
        render_command,
        view_command,
        batch_command,
        merge_command,
        devices_command,
        compare_command,
    ]
)
@click.version_option(package_name="sunlit")
@click.pass_context
def main(context: click.Context) -> None:
    """Sunlit, a physically based path tracer."""
    context.with_resource(plain_messages())
