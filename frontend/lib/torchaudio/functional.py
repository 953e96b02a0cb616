from torch._transducer import rnnt_loss

__all__ = ["rnnt_loss"]
