"""`caromlab doctor`."""

from pathlib import Path

from caromlab.services.cli.output import Flag, Json, print_json
from caromlab.services.cli.session_options import StudyName


def doctor(
    rig: Path,
    *,
    study: StudyName = None,
    participant: str | None = None,
    photodiode: str | None = None,
    headless: Flag = False,
    json: Json = False,
) -> int:
    """Check that a rig is ready for a session.

    It tries the stimuli or the study, the texts, the disk, the models, the window, the tracker
    and LSL, and exits with 1 if a check fails. It takes over the tracker, so do not run it during
    a session.

    Parameters
    ----------
    rig
        The rig file.
    participant
        Also check that this id is unused.
    photodiode
        Also measure the display's lag. Give the name of the photodiode's LSL stream, or "key"
        for a photodiode box that types a key.
    headless
        Skip the checks that need a window.
    """
    from caromlab.services.live.doctor import check_rig
    from caromlab.services.rig.file import load_rig

    checks = []
    for check in check_rig(load_rig(rig), participant, headless, photodiode, study):
        checks.append(check)
        if not json:
            print(f"{'ok' if check.ok else 'FAIL':<5} {check.name:<18} {check.detail}", flush=True)
    failed = sum(not check.ok for check in checks)
    if json:
        print_json({"ok": not failed, "checks": [check._asdict() for check in checks]})
    else:
        print(f"{failed} of {len(checks)} checks failed." if failed else "The rig is ready.")
    return 1 if failed else 0
