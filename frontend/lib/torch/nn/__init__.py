"""Modules, parameters and their functions."""

from . import functional, init, modules, parameter, utils
from .modules import *
from .parameter import Buffer, Parameter
