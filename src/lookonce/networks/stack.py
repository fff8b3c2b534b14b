"""A list of layers that is written top to bottom, like a table in a paper."""

from lookonce.layers import Activation, Attention, Conv, Layer, Shortcut


class Stack(list[Layer]):
    def __init__(self, activation: Activation = "leaky") -> None:
        super().__init__()
        self._activation = activation

    def add(self, layer: Layer) -> int:
        """Append a layer and return its index, for a later route or shortcut."""
        self.append(layer)
        return len(self) - 1

    def conv(self, filters: int, size: int, stride: int = 1, *, batch_norm: bool = True) -> int:
        """The basic unit: a padded convolution, batch norm, and the activation."""
        return self.add(Conv(filters, size, stride, size // 2, batch_normalize=batch_norm, activation=self._activation))

    def residuals(self, width: int, count: int) -> int:
        """3×3 units that each add to their input."""
        for _ in range(count):
            self.add(Shortcut(self.conv(width, 3) - 1))
        return len(self) - 1

    def attention(self, width: int) -> int:
        """Adds to each cell what it gathers from the whole map."""
        start = self.add(Conv(3 * width, batch_normalize=True, activation="linear")) - 1
        self.add(Attention())
        self.conv(width, 1)
        return self.add(Shortcut(start))
