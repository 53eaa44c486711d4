"""`caromlab verify`."""

from pathlib import Path

from caromlab.services.cli.output import Json, print_fields, print_json

_SHOWN = (
    *("participant", "simulated", "gaze_source", "trials", "other_trials", "gaze_samples"),
    *("missing_samples", "predictions", "messages", "lost", "refused"),
)


def verify(file: Path, /, *, against: Path | None = None, json: Json = False) -> int:
    """Check that a recording is complete and undamaged.

    The exit code is 1 if messages are lost or damaged. It is 3 if the file is intact, but a
    finished trial lacks gaze samples or the gaze differs from the --against file.

    Parameters
    ----------
    file
        The recording.
    against
        The tracker's own ASC or EDF file. It is compared with the recording, sample by sample.
    """
    from caromlab.services.records.verify import verify_recording

    audit = verify_recording(file, against)
    if json:
        print_json(audit)
    else:
        print_fields({name: getattr(audit, name) for name in _SHOWN}, json=False)
        print()
        for count in audit.gaze_by_trial:
            if count.missing:
                print(f"Trial {count.trial}: {count.received} of {count.expected} samples arrived.")
        if audit.comparison and audit.comparison.ok:
            print(f"It agrees with {against}: {audit.comparison.summary}")
        for warning in audit.warnings:
            print(f"Warning: {warning}")
        print(*audit.problems or ["Nothing is lost or damaged."], sep="\n")
    return 0 if audit.ok else 3 if audit.intact else 1
