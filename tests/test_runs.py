import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file
from torch import nn

from cogan_lib import Dataset, Recipe, load, load_data, recipes, train
from cogan_lib.course.lesson import recorded
from cogan_lib.methods import Dynamic, Gan, Simultaneous
from cogan_lib.training import devices, folders, store, trainer
from cogan_lib.training.batches import Batches
from cogan_lib.training.state import DivergedError, State


def assert_same_state(first, second):
    a, b = (load_file(folder / store.CHECKPOINT) for folder in (first, second))
    del a["history/seconds"], b["history/seconds"]
    torch.testing.assert_close(a, b, rtol=0, atol=0)


def own_recipe(outputs=2, **changes):
    return Recipe("mine", [lambda: nn.Linear(100, outputs)], lambda: nn.Linear(2, 1), **changes)


@pytest.fixture
def ring():
    return load_data("ring")


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [
        (recipes.matlab_cgan, {}),
        (recipes.cooperative, {}),
        (recipes.cooperative, {"schedule": Dynamic(3, 2)}),
    ],
)
def test_17_and_23_steps_equal_40(recipe, changes, images, tmp_path):
    chosen = recipe(images, **changes)
    train(chosen, images, out=tmp_path / "a", steps=17)
    torch.rand(5)
    train(chosen, images, out=tmp_path / "a", steps=40)
    train(chosen, images, out=tmp_path / "b", steps=40)
    assert_same_state(tmp_path / "a", tmp_path / "b")
    assert len((tmp_path / "a/history.csv").read_text().splitlines()) == 41
    assert json.loads((tmp_path / "a/run.json").read_text())["format"] == 1


def test_an_interrupt_in_mid_step_saves_a_whole_step(images, tmp_path, monkeypatch):
    recipe, step = recipes.matlab_cgan(images), Simultaneous.step
    handler = signal.getsignal(signal.SIGINT)  # in a background job it isn't Python's default

    def interrupted(self, game, *batch):
        if game.counts["g"] == 6:
            signal.raise_signal(signal.SIGINT)
        return step(self, game, *batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Simultaneous, "step", interrupted)
        train(recipe, images, out=tmp_path / "a")
    assert load(tmp_path / "a").step == 7
    assert signal.getsignal(signal.SIGINT) is handler
    for name in "ab":
        train(recipe, images, out=tmp_path / name)
    assert_same_state(tmp_path / "a", tmp_path / "b")


def test_a_killed_run_resumes_and_training_needs_no_jupyter(ring, tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(["IPython", "ipywidgets", "papermill", "matplotlib"]))
from cogan_lib import load_data, recipes, train
from cogan_lib.training import trainer
trainer.SAVE_SECONDS, ring = 0, load_data("ring")
train(recipes.dcgan(ring), ring, out=sys.argv[1], steps=10**6, show="nothing")
"""
    folder = tmp_path / "a"
    with subprocess.Popen([sys.executable, "-c", script, folder]) as process:
        try:
            while not ((folder / "run.json").exists() and load(folder).step > 5):
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    steps = load(folder).step + 5
    for name in "ab":
        train(recipes.dcgan(ring), ring, out=tmp_path / name, steps=steps)
    assert_same_state(folder, tmp_path / "b")


def test_a_failed_save_keeps_the_checkpoint(ring, tmp_path, monkeypatch):
    train(recipes.dcgan(ring), ring, out=tmp_path / "a", steps=2)

    def disk_full(_, path, __):
        path.write_bytes(b"half")
        raise OSError("disk full")

    monkeypatch.setattr(store, "save_file", disk_full)
    with pytest.raises(OSError, match="disk full"):
        train(recipes.dcgan(ring), ring, out=tmp_path / "a", steps=4)
    assert load(tmp_path / "a").step == 2


def test_a_different_run_is_refused_by_name(images, tmp_path):
    out, recipe = tmp_path / "a", recipes.matlab_cgan(images, steps=1)
    train(recipe, images, out=out)
    before = (out / store.CHECKPOINT).read_bytes()
    edited = Dataset(images.data.clone(), images.labels, images.classes)
    edited.data[7, 1, 2, 3] ^= 1
    for named, arguments, options in [
        ("method.flip was 0.5 and is now 0.1", (recipes.matlab_cgan(images, flip=0.1), images), {}),
        ("generators.0.width was 4", (recipes.matlab_cgan(images, width=2), images), {}),
        ("data.sha256", (recipe, edited), {}),
        ("seed was 0 and is now 1", (recipe, images), {"seed": 1}),
    ]:
        with pytest.raises(ValueError, match=named):
            train(*arguments, out=out, **options)
    assert (out / store.CHECKPOINT).read_bytes() == before


def test_after_a_library_edit_a_run_resumes_only_on_request(ring, tmp_path, monkeypatch):
    train(recipes.dcgan(ring), ring, out=tmp_path / "a", steps=2)
    monkeypatch.setattr(folders, "_code_on_disk", lambda: "edited")
    with pytest.raises(ValueError, match="library code that has changed"):
        train(recipes.dcgan(ring), ring, out=tmp_path / "a", steps=2)
    assert train(recipes.dcgan(ring), ring, out=tmp_path / "a", steps=3, resume=True).step == 3


def test_resuming_own_code_finds_the_run_with_the_same_layers(ring):
    relu, tanh = (
        own_recipe().replace(generators=[nn.Sequential(kind(), nn.Linear(100, 2))], steps=1)
        for kind in (nn.ReLU, nn.Tanh)
    )
    first, _ = train(relu, ring), train(tanh, ring)
    assert train(relu, ring, resume=True).folder == first.folder


def test_without_a_folder_each_change_gets_its_own(ring, monkeypatch):
    recipe = recipes.dcgan(ring, steps=6)
    first = train(recipe, ring)
    assert train(recipe, ring).history.equals(first.history)  # even the seconds: nothing trained
    others = [train(recipe.replace(lr_g=0.01), ring), train(recipe, ring, seed=1)]
    shorter, longer = train(recipe, ring, steps=3), train(recipe, ring, steps=9)
    assert longer.history[:6].equals(first.history)
    monkeypatch.setattr(folders, "_code_on_disk", lambda: "edited")
    runs = [first, *others, shorter, longer, train(recipe, ring)]
    assert len({run.folder for run in runs}) == 6
    assert [load(run.folder).step for run in runs] == [6, 6, 6, 3, 9, 6]


def test_own_code_resumes_only_on_request_and_is_never_rebuilt(ring, tmp_path):
    first, second = train(own_recipe(), ring, steps=2), train(own_recipe(), ring, steps=2)
    assert first.folder != second.folder
    resumed = train(own_recipe(), ring, steps=4, resume=True)
    assert (resumed.folder, resumed.step) == (second.folder, 4)
    with pytest.raises(ValueError, match="resume=True"):
        train(own_recipe(), ring, out=first.folder)
    with pytest.raises(ValueError, match="Pass it in"):
        load(first.folder).sample(1)
    assert torch.equal(load(first.folder, nn.Linear(100, 2)).sample(5), first.sample(5))
    with pytest.raises(ValueError, match="don't match"):
        load(first.folder, nn.Linear(100, 3)).sample(1)


def test_a_lookalike_class_and_a_subclassed_loss_are_own_code(ring):
    class MlpGenerator(nn.Module): ...

    class Mine(Gan): ...

    assert not recipes.dcgan(ring).has_own_code
    assert recipes.dcgan(ring, generators=[MlpGenerator]).has_own_code
    assert recipes.dcgan(ring, method=Mine()).has_own_code


def test_a_method_replaced_from_a_cell_is_own_code(ring, monkeypatch):
    def generator_loss(self, play):
        return play.fake_logits.mean()

    generator_loss.__module__ = "__main__"
    monkeypatch.setattr(Gan, "generator_loss", generator_loss)
    assert recipes.dcgan(ring).has_own_code


def test_lazy_layers_and_spectral_norm_train(ring):
    discriminator = nn.utils.parametrizations.spectral_norm(nn.Linear(2, 1))
    recipe = Recipe("lazy", [nn.Sequential(nn.LazyLinear(2))], discriminator)
    train(recipe, ring, steps=2)
    assert train(recipe, ring, steps=3, resume=True).sample(4).shape == (4, 2)


def test_training_leaves_the_callers_module_and_random_state_alone(ring):
    module = nn.Linear(100, 2)
    weight, state = module.weight.clone(), torch.get_rng_state()
    run = train(own_recipe().replace(generators=[module]), ring, steps=2)
    run.sample(3)
    assert torch.equal(module.weight, weight)
    assert not torch.equal(run.generators[0].weight, weight)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_file_cannot_name_code_to_run(ring, tmp_path):
    card, _ = store.read(train(recipes.dcgan(ring), ring, steps=1).folder / store.CHECKPOINT)
    card["settings"]["generators"] = [{"class": "__import__", "arguments": ["this"]}]
    store.write(tmp_path / "odd", card, {"generators/x": torch.zeros(1)})
    with pytest.raises(ValueError, match="hold no code"):
        load(tmp_path / "odd").sample(1)
    torch.save({"a": 1}, tmp_path / "pickle")
    with pytest.raises(ValueError, match="wasn't saved by cogan_lib"):
        load(tmp_path / "pickle")


def test_nan_stops_and_keeps_the_last_good_checkpoint(ring, tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class Breaks(Gan):
        def generator_loss(self, play):
            return super().generator_loss(play) * (torch.nan if play.turn == 5 else 1)

    monkeypatch.setattr(trainer, "SAVE_SECONDS", 0)
    with pytest.raises(DivergedError, match=r"at step 5.*of step 4"):
        train(recipes.dcgan(ring, method=Breaks()), ring, out=tmp_path / "a")
    assert load(tmp_path / "a").sample(9).isfinite().all()


def test_numbers_are_fetched_only_for_previews_and_saves(ring, monkeypatch):
    fetched, collect = set(), State.collect
    monkeypatch.setattr(State, "collect", lambda state: (fetched.add(state.step), collect(state)))
    train(recipes.dcgan(ring, preview_every=10), ring, steps=25)
    assert fetched == {0, 1, 10, 20, 25}


def test_folders_with_other_files_or_another_writer_are_refused(ring, tmp_path, write_tree):
    write_tree(tmp_path, {"mine/history.csv": b"precious", "busy/.lock": b""})
    with pytest.raises(FileExistsError):
        train(recipes.dcgan(ring), ring, out=tmp_path / "mine")
    with FileLock(tmp_path / "busy/.lock"), pytest.raises(ValueError, match="Another process"):
        train(recipes.dcgan(ring), ring, out=tmp_path / "busy")


def test_wrong_shapes_are_explained_before_anything_is_written(ring, tmp_path):
    with pytest.raises(ValueError, match=r"into N×2.*gave 2×3"):
        train(own_recipe(outputs=3), ring, out=tmp_path / "a")
    with pytest.raises(ValueError, match="one logit"):
        train(own_recipe().replace(discriminator=nn.Linear(2, 4)), ring, out=tmp_path / "a")
    with pytest.raises(ValueError, match="closing Sigmoid"):
        train(
            own_recipe().replace(discriminator=nn.Sequential(nn.Linear(2, 1), nn.Sigmoid())), ring
        )
    assert not (tmp_path / "a").exists()


def test_samples_do_not_depend_on_their_companions(images):
    run = train(recipes.cooperative(images, conditional=True), images, steps=3)
    many = run.sample(200, "b", seed=4)
    assert all(torch.equal(run.sample(n, "b", seed=4), many[:n]) for n in (1, 17, 171))
    assert torch.equal(run.sample(3, ["a", "b", "c"], seed=4)[1], many[1])
    from_first = (many == run.sample(200, "b", seed=4, generator=0)).flatten(1).all(1)
    assert 75 < from_first.sum() < 125
    with pytest.raises(ValueError, match="classes are: a, b, c"):
        run.sample(1, "d")


def test_snapshots_exports_and_minutes(images, tmp_path):
    recipe = recipes.dcgan(images, snapshots=[2])
    run = train(recipe, images, steps=5)
    short = train(recipe, images, out=tmp_path / "short", steps=2)
    assert torch.equal(run.at(2).sample(4), short.sample(4))
    assert torch.equal(load(run.export(tmp_path / "g")).sample(4), run.sample(4))
    with pytest.raises(FileExistsError):
        short.export(tmp_path / "g")
    assert train(recipe, images, minutes=1e-9, seed=1).step == 1


@pytest.mark.parametrize(
    ("count", "drop_last", "sizes"),
    [(20, True, [8, 8]), (20, False, [8, 8, 4]), (9, False, [8]), (3, True, [3])],
)
def test_epochs(count, drop_last, sizes):
    batches = Batches(Dataset(torch.arange(count)[:, None]), 8, drop_last=drop_last)
    epoch = [batches[i][0] for i in range(batches.per_epoch)]
    assert [len(batch) for batch in epoch] == sizes
    assert len(torch.cat(epoch).unique()) == sum(sizes)
    assert count == 3 or not torch.equal(batches[batches.per_epoch][0], epoch[0])


def test_half_of_a_batch_is_mirrored():
    data = torch.zeros(400, 1, 2, 2, dtype=torch.uint8)
    data[..., 0] = 255
    real, _ = Batches(Dataset(data), 400, mirror=True)[0]
    assert 160 < (real[:, 0, 0, 0] == -1).sum() < 240
    assert not real.sum(dim=3).any()


def test_an_unusable_nvidia_card_is_reported(monkeypatch):
    monkeypatch.delenv("COGAN_DEVICE")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(devices, "_nvidia_card", lambda: "NVIDIA GeForce RTX 3060 Ti")
    with pytest.warns(UserWarning, match=r"(?s)RTX 3060 Ti.*pytorch.org"):
        assert devices.pick_device().type == "cpu"


def test_a_run_saved_in_format_1_opens_and_resumes(tmp_path):
    """The fixture is never regenerated: every later release has to open it."""
    saved = Path(__file__).parent / "saved" / "format-1"
    run, expected = load(saved / "run"), load_file(saved / "expected.safetensors")
    torch.testing.assert_close(run.generate(run.noise(4)), expected["outputs"], atol=1e-4, rtol=0)
    assert (len(run.history), run.preview_steps, run.at(2).step) == (3, [1, 2, 3], 2)
    data = Dataset(expected["data"], expected["labels"], ["a", "b"])
    recipe = recipes.matlab_cgan(data, "smoke", width=1, latent_dim=4, snapshots=[2])
    assert (
        train(
            recipe, data, out=shutil.copytree(saved / "run", tmp_path / "a"), steps=5, resume=True
        ).step
        == 5
    )


@pytest.mark.parametrize("name", ["matlab", "fast"])
def test_the_shipped_generators_obey_their_labels(name):
    model = recorded(f"flowers/{name}")
    yellow, pink = {}, {}
    for label in ("daisy", "roses", "sunflowers"):
        red, green, blue = model.sample(100, label).float().unbind(dim=1)
        yellow[label] = (torch.minimum(red, green) - blue > 80).float().mean()
        pink[label] = (torch.minimum(red - 60, blue + 40) > green).float().mean()
    assert yellow["sunflowers"] > 2 * max(yellow["daisy"], yellow["roses"])
    assert pink["roses"] > 2 * max(pink["daisy"], pink["sunflowers"])
