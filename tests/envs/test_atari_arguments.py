import pytest

from rlrun.errors import UserError
from tests.running import rlrun

pytest.importorskip("ale_py")


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("batch_size=2", "batch_size cannot be set"),
        ("life_loss_info=true", "cannot be set for Atari. Did you mean episodic_life"),
        ("autoreset_mode=SameStep", "autoreset_mode cannot be set"),
        ("continuous=true", "continuous cannot be set"),
        ("thread_affinity_offset=0", "thread_affinity_offset cannot be set"),
        ("img_height=0", "img_height must be a whole number from 1"),
        ("frameskip=[2,5]", "frameskip must be a whole number"),
        ("repeat_action_probability=2", "must be from 0 to 1"),
        ("maxpool=no", "maxpool must be true or false"),
    ],
)
def test_an_argument_that_would_hang_crash_or_change_the_scores_is_refused(argument, message):
    with pytest.raises(UserError, match=message):
        rlrun("env=atari", f"+env.kwargs.{argument}")
