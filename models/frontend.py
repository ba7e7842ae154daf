"""The log-mel front end in torchaudio. `edge.frontend` computes the same in NumPy."""

from torch import Tensor, nn
from torchaudio.transforms import AmplitudeToDB, MelSpectrogram

from edge.frontend import FrontEnd


class TorchLogMel(nn.Module):
    def __init__(self, settings: FrontEnd) -> None:
        super().__init__()
        self.mel = MelSpectrogram(
            settings.sample_rate,
            n_fft=settings.fft_samples,
            win_length=settings.window_samples,
            hop_length=settings.hop_samples,
            f_min=settings.low_hz,
            f_max=settings.high_hz,
            n_mels=settings.bands,
            power=settings.power,
            mel_scale=settings.scale,
            norm="slaney" if settings.scale == "slaney" else None,
        )
        self.decibels = AmplitudeToDB("power")  # 10·log10 whatever the power, as in SE-Trans

    def forward(self, samples: Tensor) -> Tensor:
        """From (..., samples) to (..., frames, bands)."""
        return self.decibels(self.mel(samples)).mT
