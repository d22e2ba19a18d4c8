"""The component's export. Importing this module is what builds the snapshot."""

import wit_world
from wit_world.imports.system import Command

from cell import program, snapshot


class WitWorld(wit_world.WitWorld):
    """componentize-py finds the implementation of the world by this name."""

    def run(self, command: Command) -> int:
        return program.run(command)


snapshot.prepare()
