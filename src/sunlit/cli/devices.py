"""`sunlit devices`."""

import click

from sunlit.devices import open_device, resolve_auto


@click.command("devices")
def devices_command() -> None:
    """List what --device can name."""
    from sunlit.devices.opencl_runtime import NO_PLATFORM, describe, find_devices, is_gpu

    click.echo(f"cpu       {open_device('cpu', None).name.removeprefix('cpu: ')}")
    devices = find_devices()
    for index, device in enumerate(devices):
        kind = f"{'GPU' if is_gpu(device) else 'not a GPU'}, {device.global_mem_size >> 20:,} MiB"
        click.echo(f"opencl:{index}  {describe(device)}, {kind}")
    if not devices:
        click.echo(f"opencl    {NO_PLATFORM}")
    click.echo(f"auto      {resolve_auto()}")
