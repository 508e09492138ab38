"""Stands for the module that the build generates from the headers: see generate_abi.py."""

from typing import Any

def __getattr__(name: str) -> Any: ...
