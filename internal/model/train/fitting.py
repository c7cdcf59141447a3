"""The training loop that both models share."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

WARM_UP = 100  # Steps.
COOLING = 0.6  # The share of the steps over which the learning rate falls to nothing.
SAVE_EVERY = 250  # Steps.


def fit(model: nn.Module, losses: Iterator[Tensor], steps: int, decay: float, checkpoint: Path, judge: Callable[[], str]) -> None:
    """Minimises the losses, and goes on from the checkpoint if there is one. decay is the matrices' weight decay."""
    hidden = {name: p for name, p in model.named_parameters() if p.ndim == 2 and not name.startswith("head")}
    others = [p for name, p in model.named_parameters() if name not in hidden]
    rate = 4e-3
    optimisers = [
        torch.optim.Muon(hidden.values(), rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, weight_decay=0.01, fused=True),
    ]
    done, total, began = 0, 0.0, time.process_time()
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        model.load_state_dict(saved["model"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
    torch.manual_seed(done)
    for step in range(done + 1, steps + 1):
        model.train()
        model.zero_grad()
        loss = next(losses)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(model.parameters(), 3)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(1, step / WARM_UP, (steps + 1 - step) / (COOLING * steps))
            optimiser.step()
        total += loss.item()
        if step % SAVE_EVERY == 0 or step == steps:
            state = {"step": step, "model": model.state_dict(), "optimisers": [o.state_dict() for o in optimisers]}
            torch.save(state, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            model.eval()
            with torch.no_grad():
                cpu = time.process_time() - began
                print(f"step {step}, {cpu:.0f} s of CPU: loss {total / SAVE_EVERY:.3f}, {judge()}", flush=True)
            total = 0
    model.eval()
