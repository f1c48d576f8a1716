"""The bridge between thinc and torch. Importing it registers the architectures and AdaGrad."""

from . import adagrad, architectures

__all__ = ["adagrad", "architectures"]
