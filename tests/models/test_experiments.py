import pytest

from spotting.cli.jobs import compose_job


@pytest.mark.parametrize(
    ("dataset", "radius", "epochs", "small", "large"),
    [
        ("e2e", 2, 50, (2, 9, 4), (2, 9, 4)),
        ("tennis", 1, 50, (3, 11, 2), (3, 11, 4)),
        ("fs_comp", 1, 50, (3, 5, 4), (2, 9, 4)),
        ("fs_perf", 1, 50, (3, 9, 2), (3, 9, 4)),
        ("finediving", 2, 50, (2, 7, 4), (3, 7, 4)),
        ("finegym", 0, 100, (3, 11, 4), (3, 9, 4)),
        ("soccernet", 3, 100, (3, 9, 4), (3, 11, 4)),
        ("soccernet_ball", 4, 35, (2, 9, 4), (2, 9, 4)),
    ],
)
def test_t_deed_has_each_data_sets_settings(dataset, radius, epochs, small, large):
    sizes = {"t_deed": ("regnety_002", small), "t_deed_large": ("regnety_008", large)}
    for name, (backbone, head) in sizes.items():
        job = compose_job(f"experiment={name}", f"dataset={dataset}")
        model = job.model
        assert (model.backbone, model.shift, model.shift_stages) == (backbone, "gsf", (3, 4))
        assert tuple(model.head.values()) == ("spotting.models.SGPMixer", *head)
        assert (model.displacement, job.task.displacement, job.task.dilate) == (radius, radius, 0)
        assert job.train.epochs == epochs
        assert job.optim.lr == (4e-4 if (name, dataset) == ("t_deed_large", "fs_perf") else 8e-4)


@pytest.mark.parametrize(
    ("dataset", "dilate", "small", "large"),
    [("fs_comp", 1, 50, 50), ("finegym", 0, 100, 150), ("soccernet", 0, 100, 150)],
)
def test_e2e_spot_has_each_data_sets_settings(dataset, dilate, small, large):
    sizes = {"e2e_spot": ("regnety_002", small), "e2e_spot_large": ("regnety_008", large)}
    for name, expected in sizes.items():
        job = compose_job(f"experiment={name}", f"dataset={dataset}")
        assert (job.model.backbone, job.train.epochs) == expected
        assert (job.model.shift, job.task.dilate, job.train.map_epochs) == ("gsm", dilate, 20)


def test_the_command_line_wins_over_an_experiment():
    job = compose_job("experiment=t_deed", "dataset=e2e", "model=resnet18", "model/head=gru")
    assert (job.model.backbone, job.model.shift) == ("resnet18", "gsf")
    assert job.model.head == {"_target_": "spotting.models.GRU", "layers": 1, "most_hidden": 768}


@pytest.mark.parametrize("dataset", ["csv", "e2e", "osl"])
def test_own_data_gets_the_best_recipe_unless_another_is_chosen(dataset):
    chosen = {
        name: compose_job(f"dataset={dataset}", f"experiment={name}")
        for name in ("best", "e2e_spot", "t_deed")
    }
    assert compose_job(f"dataset={dataset}") == chosen["best"]
    assert [job.model.stagger for job in chosen.values()] == [True, False, False]


def test_a_public_data_set_keeps_its_own_recipe_and_its_needs_under_the_best():
    plain, best = (compose_job("dataset=soccernet", *more) for more in ([], ["experiment=best"]))
    assert (plain.model.stagger, best.model.stagger) == (False, True)
    assert (best.score.metric, best.events.nms, best.events.window) == ("tight", "soft", 2)


def test_t_deeds_settings_for_its_head_reach_no_other():
    job = compose_job("experiment=t_deed_large", "dataset=soccernet", "model/head=linear")
    assert job.model.head == {"_target_": "spotting.models.Linear"} and job.task.displacement == 3


@pytest.mark.parametrize("name", ["best", "t_deed"])
def test_a_model_that_never_saw_a_mirror_image_is_shown_none(name):
    jobs = (compose_job("dataset=csv", f"experiment={name}", f"augment.flip={p}") for p in (0, 0.5))
    assert [job.windows.flip for job in jobs] == [False, True]


@pytest.mark.parametrize(("name", "size"), [("e2e_spot", (256, None)), ("t_deed", (224, 224))])
def test_finediving_has_each_methods_size(name, size):
    dataset = compose_job("dataset=finediving", f"experiment={name}").dataset
    assert (dataset.height, dataset.width, dataset.crop) == (*size, 224)
