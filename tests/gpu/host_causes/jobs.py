"""jobs.py NAME SECONDS: a job with one planted cause on the host. Prints "result MICROSECONDS" for a step.

The line that is to blame ends in a comment with the job's name."""
import os
import sys
import tempfile
import time


def timed(step, seconds):
    for number in range(3):
        step(number)
    began, steps = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        step(steps)
        steps += 1
    elapsed = time.perf_counter() - began
    print("result", elapsed / steps * 1e6)


def trainer():
    import torch

    model = torch.nn.Sequential(*[torch.nn.Linear(4096, 4096) for _ in range(4)]).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def train(batch):
        loss = model(batch).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    return model, train


def data_loader():
    import torch

    _, train = trainer()
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.randn(8192, 4096)), 512, shuffle=True)

    def step(_):
        for (batch,) in loader:  # data_loader
            train(batch.cuda())
            torch.cuda.synchronize()

    return step


def hidden_item():
    import torch

    weights = [torch.randn(1024, 1024, device="cuda") for _ in range(40)]

    def gradient_norm():
        return sum(weight.norm().item() for weight in weights)  # hidden_item

    def step(_):
        for weight in weights[:8]:
            weight @ weight
        gradient_norm()

    return step


def checkpoint():
    import torch

    model, train = trainer()
    batch = torch.randn(1024, 4096, device="cuda")
    folder = tempfile.TemporaryDirectory()

    def step(number):
        train(batch)
        if number % 50 == 49:
            torch.save(model.state_dict(), os.path.join(folder.name, "model.pt"))  # checkpoint

    return step


def recompile():
    import jax

    weight = jax.numpy.ones((4096, 4096))
    shapes = iter(range(1, 10**6))

    @jax.jit
    def layer(values):
        return jax.numpy.tanh(values @ weight)

    @jax.jit
    def score(values):
        return jax.nn.logsumexp(values)

    def step(number):
        values = layer(weight)
        if number % 100 == 99:
            score(values[0, : next(shapes)])  # recompile
        values.block_until_ready()

    return step


timed(globals()[sys.argv[1]](), float(sys.argv[2]))
