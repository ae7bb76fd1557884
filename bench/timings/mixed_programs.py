"""Programs of which transforms are a small part, with makers like those of programs.py."""

import torch
import torch.nn.functional as F
from torch import fft


def weights(*shape):
    return torch.randn(shape) / shape[-1] ** 0.5


def perceptron(x, up, down):
    return x + F.linear(F.gelu(F.linear(F.layer_norm(x, x.shape[-1:]), up)), down)


def fourier_mixer(small):
    """A transformer's block with a 2D transform in the place of attention, in training."""
    batch, tokens, width = (2, 8, 16) if small else (32, 512, 768)

    def program(x, up, down):
        x = x + fft.fft2(F.layer_norm(x, x.shape[-1:]), norm="ortho").real
        return perceptron(x, up, down).square().mean()

    inputs = torch.randn(batch, tokens, width), weights(4 * width, width), weights(width, 4 * width)
    return program, inputs, (0, 1, 2)


def global_filter(small):
    """A vision block that filters 14x14 patches, with the channels last."""
    batch, side, width = (2, 6, 8) if small else (128, 14, 384)

    def program(x, gains, up, down):
        spectrum = fft.rfft2(x, dim=(1, 2), norm="ortho") * torch.view_as_complex(gains)
        return perceptron(fft.irfft2(spectrum, (side, side), (1, 2), "ortho"), up, down)

    x, gains = torch.randn(batch, side, side, width), torch.randn(side, side // 2 + 1, width, 2)
    return program, (x, gains, weights(4 * width, width), weights(width, 4 * width)), ()


def keyword_spotter(small):
    """A spectrogram, and a small convolutional network on it."""
    batch, length, n, width = (2, 200, 16, 4) if small else (64, 16000, 400, 64)

    def program(clips, window, first, second):
        x = torch.stft(clips, n, n // 2, window=window, return_complex=True).abs().log1p()
        x = F.conv2d(F.relu(F.conv2d(x[:, None], first, padding=1)), second, stride=2)
        return F.relu(x).mean((2, 3)).log_softmax(-1)

    layers = weights(width, 1, 3, 3), weights(width, width, 3, 3) / width
    return program, (torch.randn(batch, length), torch.hann_window(n), *layers), ()


def frequency_loss(small):
    """A denoiser in training, with a part of its loss on the spectrum of its error."""
    batch, side, width = (2, 8, 4) if small else (16, 256, 32)

    def program(noisy, clean, first, second):
        error = F.conv2d(F.silu(F.conv2d(noisy, first, padding=1)), second, padding=1) - clean
        return error.square().mean() + fft.rfft2(error, norm="ortho").abs().mean()

    images = torch.randn(batch, 3, side, side), torch.randn(batch, 3, side, side)
    return program, (*images, weights(width, 3, 3, 3), weights(3, width, 3, 3) / width), (2, 3)


def rotary_attention(small):
    """Attention with positions as complex rotations, and no transform at all."""
    batch, tokens, heads, width = (2, 6, 2, 8) if small else (8, 1024, 16, 64)

    def program(q, k, v, turns):
        def turned(x):
            pairs = torch.view_as_complex(x.reshape(batch, heads, tokens, -1, 2))
            return torch.view_as_real(pairs * turns).flatten(3)

        return F.scaled_dot_product_attention(turned(q), turned(k), v)

    inputs = [torch.randn(batch, heads, tokens, width) for _ in range(3)]
    return program, (*inputs, torch.exp(1j * torch.randn(tokens, width // 2))), ()


def forecaster(small):
    """A time series' strongest periods, and a linear forecast beside them."""
    batch, series, length = (2, 3, 24) if small else (256, 321, 720)

    def program(x, linear):
        x = (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True)
        strengths = fft.rfft(x).abs().mean((0, 1))
        return F.linear(x, linear), strengths.topk(3).values

    return program, (torch.randn(batch, series, length), weights(length, length)), ()


def beamformer(small):
    """Spectra of antennas, and their covariances by a large complex product."""
    antennas, spectra, n = (4, 6, 8) if small else (128, 1024, 256)

    def program(x, gains):
        channels = (fft.fft(x) * gains).permute(2, 0, 1)
        return channels @ channels.mH

    x = torch.randn(antennas, spectra, n, dtype=torch.cfloat)
    return program, (x, torch.randn(antennas, 1, n, dtype=torch.cfloat)), ()


MAKERS = [fourier_mixer, global_filter, keyword_spotter, frequency_loss, rotary_attention]
MAKERS += [forecaster, beamformer]
