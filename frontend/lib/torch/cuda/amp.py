"""The older home of autocast."""

from ..amp import autocast as autocast
