"""What a run tells its report about itself."""

from lookonce.evaluation.pages import REPORT_FILE
from lookonce.evaluation.record import Record, Training, short_name
from lookonce.evaluation.report import write_report
from lookonce.spec import ModelSpec
from lookonce.training.preparation import Setup
from lookonce.training.run import Progress, RunFolder
from lookonce.training.validation import Scored


def report_run(
    setup: Setup,
    progress: Progress,
    folder: RunFolder,
    spec: ModelSpec,
    val: Scored,
    test: Scored | None,
    warnings: list[str],
) -> None:
    """The report is on the test pictures, if any were scored."""
    splits, (scores, results) = setup.splits, test or val
    pictures = {"train": splits.train, "val": splits.val, "test": splits.test}
    training = Training(folder.path, pictures, progress.history, setup.options.given, chose_checkpoint=test is None)
    split = "test" if test else setup.options.val_split or "val"
    device = f"PyTorch, {setup.learner.hardware}"
    record = Record(short_name(folder.path), splits.dataset, split, device, setup.clock(), warnings, training)
    write_report(folder.path / REPORT_FILE, spec, results, scores, record)
