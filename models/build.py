"""From settings to a network."""

import torch

from edge.embedder import WINDOW_SECONDS
from edge.frontend import FrontEnd
from models.cnn10 import Cnn10
from models.motion import MotionNet
from models.network import Network
from models.se_trans import SeTrans
from models.settings import Cnn10Settings, NetworkSettings, SeTransSettings

WIDE_CHANNELS = 64  # from here on, a CPU finds weight gradients slower with channels last


def build_network(
    settings: NetworkSettings, frontend: FrontEnd, scenes: int, cities: int = 0
) -> Network:
    sizes = (frontend.bands, frontend.frames(WINDOW_SECONDS), scenes)
    network: Network
    if isinstance(settings, Cnn10Settings):
        network = Cnn10(settings, *sizes)
    elif isinstance(settings, SeTransSettings):
        network = SeTrans(settings, *sizes, cities)
    else:
        network = MotionNet(settings, *sizes)
    if torch.cuda.is_available() or settings.channels[0] < WIDE_CHANNELS:
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
