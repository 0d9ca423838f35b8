"""Find, describe and invoke API tools under a spending cap."""

from .agent import agent_tools
from .client import AsyncToolbooth, Toolbooth
from .errors import ToolboothError
from .exact import dumps, loads

__all__ = ["AsyncToolbooth", "Toolbooth", "ToolboothError", "agent_tools", "dumps", "loads"]
