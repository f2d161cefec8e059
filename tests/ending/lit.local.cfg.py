"""These test the machine's own tools."""

config.needs = {"!qemu-user"}
