"""One module for each feature of the protocol. The server takes up every module that is here."""

from importlib import import_module
from pkgutil import iter_modules

from ptxbuild.lsp.feature import Feature

_MODULES = [import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__)]
FEATURES = [each for module in _MODULES for each in vars(module).values() if type(each) is Feature]
